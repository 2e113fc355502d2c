"""SIGGAN's generator and training step."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.errors import UserError
from zoo.generators.base import Generator, normals
from zoo.generators.deep import RECOLOURING_MOVES, Recolouring, draw_once
from zoo.generators.recurrence import scan
from zoo.generators.siggan import losses
from zoo.generators.siggan.config import SigganConfig
from zoo.generators.siggan.networks import Autoregression
from zoo.generators.siggan.signature import Signature, mean_signature, signature_size
from zoo.generators.windows import overlapping
from zoo.training.loop import Loop, Losses
from zoo.training.monitor import Monitor
from zoo.training.noise import NormalTable, choose, substream
from zoo.training.optimizer import Descent

MAX_SIGNATURE_TERMS = 30_000


@keras.saving.register_keras_serializable(package="zoo")
class Siggan(Generator[SigganConfig]):
    """Matches the expected signature of the future given the past (Ni et al., 2020)."""

    config_class = SigganConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        config = self.settings
        terms = signature_size(assets * (8 if config.join_moves else 4), config.depth)
        if terms > MAX_SIGNATURE_TERMS:
            raise UserError(
                f"SIGGAN's signatures would have {terms:,} terms; the limit is "
                f"{MAX_SIGNATURE_TERMS:,}. Lower --depth, or pick fewer assets with --columns."
            )
        self.history_length = config.past_steps + 1
        self.network = Autoregression(assets, config.past_steps, config.width, config.layers, seeds)
        self.recolour = Recolouring(assets)

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        noise = normals([steps, len(self.assets), tf.shape(state)[2]], seed)
        lags = tf.unstack(state, self.settings.past_steps)
        return self.recolour(scan(self.network.step, noise, lags))

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        config = self.settings
        self._match_signatures(moves, monitor)
        if config.recolour:
            real = overlapping(moves, config.horizon).transpose(1, 2, 0)
            pasts = overlapping(moves, config.past_steps + config.horizon)[:, : config.past_steps]
            rows = np.linspace(0, len(pasts) - 1, RECOLOURING_MOVES // config.horizon).astype(int)
            state = tf.constant(pasts[rows].transpose(1, 2, 0))
            generated = draw_once(
                lambda seed: self.simulate(state, config.horizon, seed), self.seed
            )
            self.recolour.fit(generated, real)

    def _match_signatures(self, moves: np.ndarray, monitor: Monitor) -> None:
        config, assets = self.settings, len(self.assets)
        self.network.bound.assign(np.abs(moves).max(axis=0)[:, None])
        windows = overlapping(moves, config.past_steps + config.future_steps)
        past, future = np.split(windows, [config.past_steps], axis=1)
        sign = Signature(config.depth)
        signed = [sign(losses.augment(tf.constant(x), config.join_moves)) for x in (past, future)]
        targets = tf.Variable(losses.expected_signatures(*map(np.asarray, signed)), trainable=False)
        pasts = tf.Variable(past, trainable=False)
        group = config.futures // 2
        table = NormalTable([config.future_steps, assets, config.batch_size * 2 * group], self.seed)
        weights = self.network.trainable_weights
        descent = Descent(weights, config.learning_rate, decay_steps=config.steps, clip_norm=10)

        def step(index: tf.Tensor, seed: tf.Tensor) -> Losses:
            rows = choose(config.batch_size, len(past), seed)
            lags = tf.unstack(
                tf.repeat(tf.transpose(tf.gather(pasts, rows), [1, 2, 0]), 2 * group, 2)
            )
            drawn = []
            with tf.GradientTape() as tape:
                for noise in tf.unstack(table.draw(substream(seed, 1))):
                    move, lags = self.network.step(noise, lags)
                    drawn.append(move)
                futures = tf.reshape(
                    tf.transpose(drawn, [2, 0, 1]), [-1, group, len(drawn), assets]
                )
                means = mean_signature(losses.augment(futures, config.join_moves), config.depth)
                halves = tf.unstack(tf.reshape(means, [config.batch_size, 2, -1]), axis=1)
                loss = losses.signature_loss(tf.gather(targets, rows), *halves)
            descent.minimise(loss, tape)
            return {"signature": loss}

        loop = Loop("siggan", step, losses=["signature"], state=descent.state)
        loop.run(config.steps, seed=self.seed, monitor=monitor)


MODEL = Siggan
