"""CEGEN's generator and training step."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.cegen.config import CegenConfig
from zoo.generators.cegen.losses import Cells, conditional_loss
from zoo.generators.cegen.networks import EulerScheme
from zoo.generators.deep import WindowGenerator
from zoo.generators.fitting import train
from zoo.generators.matrices import cholesky, second_moment
from zoo.training.data import Examples, TrainingData
from zoo.training.loop import Loop, Losses
from zoo.training.monitor import Monitor
from zoo.training.noise import choose, substream
from zoo.training.optimizer import Adam


@keras.saving.register_keras_serializable(package="zoo")
class Cegen(WindowGenerator[CegenConfig]):
    """An Euler scheme fitted to conditional laws, after Remlinger, Mikael and Elie (2022)."""

    config_class = CegenConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        super().create(assets, seeds)
        config = self.settings
        self.noise_size = assets
        self.scheme = EulerScheme(assets, config.horizon, config.width, config.layers, seeds)

    def window(self, noise: tf.Tensor) -> tf.Tensor:
        return self.scheme(noise)

    def learn_windows(self, windows: np.ndarray, monitor: Monitor) -> None:
        config, (count, _, assets) = self.settings, windows.shape
        factor = cholesky(second_moment(windows.reshape(-1, assets)))
        self.scheme.volatility.bias.assign(factor.reshape(-1, 1))
        # A covariance needs more windows than there are assets, so short data gets fewer cells.
        cells = max(1, min(config.cells, count // (4 * assets)))
        real = Cells.of(windows.transpose(1, 2, 0), cells)
        train(self, phases, Examples([], real), monitor)


def phases(model: Cegen, data: TrainingData) -> list[Loop]:
    config, scheme = model.settings, model.scheme
    steps, assets = config.horizon, len(model.assets)
    table = data.normal_table([steps, assets, config.batch_size])
    days = np.repeat(np.arange(steps, dtype=np.float32), config.batch_size)[None]
    earlier = np.tri(steps, k=-1, dtype=np.float32)
    optimizer = Adam(scheme.weights, config.learning_rate, decay_steps=config.steps)

    def step(index: tf.Tensor, seed: tf.Tensor) -> Losses:
        levels = tf.tensordot(earlier, scheme(table.draw(seed)), 1)
        states = tf.reshape(tf.transpose(levels, [1, 0, 2]), [assets, -1])
        with tf.GradientTape() as tape:
            drift, volatility = scheme.coefficients(states, days)
            loss = conditional_loss(
                data.facts,
                choose(1, assets, substream(seed, 1))[0],
                levels,
                tf.transpose(tf.reshape(drift, [assets, steps, -1]), [1, 0, 2]),
                tf.transpose(tf.reshape(volatility, [assets, assets, steps, -1]), [2, 0, 1, 3]),
            )
        optimizer.minimise(loss, tape)
        return {"wasserstein": loss}

    return [Loop("cegen", step, losses=["wasserstein"], state=optimizer.state)]


MODEL = Cegen
