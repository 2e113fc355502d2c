"""SIGGAN's generator and training step."""

import math
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.errors import UserError
from zoo.generators.base import Generator
from zoo.generators.deep import RECOLOURING_MOVES, Recolouring
from zoo.generators.fitting import train
from zoo.generators.noise import normals
from zoo.generators.siggan import losses
from zoo.generators.siggan.config import SigganConfig
from zoo.generators.siggan.networks import Autoregression
from zoo.generators.siggan.signature import Signature, mean_signature, signature_size
from zoo.generators.windows import overlapping
from zoo.training.data import Examples, TrainingData
from zoo.training.loop import Loop, Losses
from zoo.training.monitor import Monitor
from zoo.training.noise import substream
from zoo.training.optimizer import Adam

MAX_SIGNATURE_TERMS = 30_000
# Windows are thinned out evenly where their signatures would hold more values than this.
_MOST_VALUES = 64_000_000


@keras.saving.register_keras_serializable(package="zoo")
class Siggan(Generator[SigganConfig]):
    """Matches the expected signature of the future given the past (Ni et al., 2020)."""

    config_class = SigganConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        config = self.settings
        terms = self._terms()
        if terms > MAX_SIGNATURE_TERMS:
            raise UserError(
                f"SIGGAN's signatures would have {terms:,} terms; the limit is "
                f"{MAX_SIGNATURE_TERMS:,}. Lower `depth` or `signed_assets`."
            )
        self.lags = config.past_steps
        self.network = Autoregression(assets, config.past_steps, config.width, config.layers, seeds)
        self.recolour = Recolouring(assets)

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        noise = normals([steps, len(self.assets), tf.shape(state)[2]], seed)
        return self.recolour(self.network(noise, state))

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        config = self.settings
        self._match_signatures(moves, monitor)
        if config.recolour and not self.filter:
            generated = self.draw_windows(moves, RECOLOURING_MOVES // config.horizon)
            self.recolour.fit(generated, overlapping(moves, config.horizon).transpose(1, 2, 0))

    def groups(self) -> np.ndarray:
        """Returns the assets of each signature. The last group wraps round to be as large."""
        assets = len(self.assets)
        count = math.ceil(assets / self.settings.signed_assets)
        return np.resize(np.arange(assets), (count, math.ceil(assets / count)))

    def _terms(self) -> int:
        channels = self.groups().shape[1] * (8 if self.settings.join_moves else 4)
        return signature_size(channels, self.settings.depth)

    def _targets(self, past: np.ndarray, future: np.ndarray) -> np.ndarray:
        """Returns each past's expected signatures of the future, `[windows, groups, terms]`."""
        depth = self.settings.depth
        layer = Signature(depth)
        # Every term is a polynomial in the past's few moves, of a degree up to the depth.
        rank = math.comb(past.shape[1] * self.groups().shape[1] + depth, depth) - 1

        def sign(moves: np.ndarray) -> np.ndarray:
            return layer(losses.augment(tf.constant(moves), self.settings.join_moves)).numpy()

        targets = [
            losses.expected_signatures(sign(past[..., group]), sign(future[..., group]), rank)
            for group in self.groups()
        ]
        return np.stack(targets, axis=1)

    def _match_signatures(self, moves: np.ndarray, monitor: Monitor) -> None:
        config, groups = self.settings, self.groups()
        self.network.bound.assign(np.abs(moves).max(axis=0)[:, None])
        windows = overlapping(moves, config.past_steps + config.future_steps)
        stride = math.ceil(len(windows) * len(groups) * self._terms() / _MOST_VALUES)
        past, future = np.split(windows[::stride], [config.past_steps], axis=1)
        train(self, phases, Examples([past, self._targets(past, future)]), monitor)


def phases(model: Siggan, data: TrainingData) -> list[Loop]:
    config, assets, groups = model.settings, len(model.assets), model.groups()
    half = config.futures // 2
    table = data.normal_table([config.future_steps, assets, config.batch_size * 2 * half])
    weights = model.network.trainable_weights
    optimizer = Adam(weights, config.learning_rate, decay_steps=config.steps, clip_norm=10)

    def step(index: tf.Tensor, seed: tf.Tensor) -> Losses:
        pasts, targets = data.batch(config.batch_size, seed)
        chosen = tf.transpose(pasts, [1, 2, 0])
        lags, drawn = tf.unstack(tf.repeat(chosen, 2 * half, axis=2)), []
        with tf.GradientTape() as tape:
            for noise in tf.unstack(table.draw(substream(seed, 1))):
                move, lags = model.network.step(noise, lags)
                drawn.append(tf.gather(move, groups))
            shape = [-1, half, config.future_steps, groups.shape[1]]
            futures = tf.reshape(tf.transpose(drawn, [1, 3, 0, 2]), shape)
            means = mean_signature(losses.augment(futures, config.join_moves), config.depth)
            halves = tf.reshape(means, [len(groups), config.batch_size, 2, -1])
            expected = tf.transpose(targets, [1, 0, 2])
            loss = losses.signature_loss(expected, *tf.unstack(halves, axis=2))
        optimizer.minimise(loss, tape)
        return {"signature": loss}

    return [Loop("siggan", step, losses=["signature"], state=optimizer.state)]


MODEL = Siggan
