"""What the paper's four generators share: recolouring, and chaining windows of fixed length."""

from collections.abc import Iterator
from typing import TypeVar

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.base import Generator
from zoo.generators.config import DeepConfig
from zoo.generators.matrices import transport_map
from zoo.generators.noise import draw_once, normals
from zoo.generators.windows import overlapping
from zoo.training.monitor import Monitor

Settings = TypeVar("Settings", bound=DeepConfig)

# Enough generated moves to know their covariance to about 1%.
RECOLOURING_MOVES = 500_000


class Recolouring(keras.layers.Layer):
    """A linear map of `[steps, assets, paths]` onto the mean and covariance of real values.

    Adversarial and transport losses leave errors of tens of per cent in the variance, which is
    what option prices and hedges depend on most. This removes them in closed form. The volatility
    filter does the like for itself.
    """

    def __init__(self, assets: int) -> None:
        super().__init__()
        shapes = {"identity": (assets, assets), "zeros": (assets, 1)}
        self.colour, self.shift = (
            self.add_weight(shape=shape, initializer=initializer, trainable=False)
            for initializer, shape in shapes.items()
        )
        self.built = True

    def call(self, values: tf.Tensor) -> tf.Tensor:
        return tf.matmul(self.colour, values) + self.shift

    def fit(self, generated: np.ndarray, real: np.ndarray) -> None:
        generated, real = (np.hstack(list(values)).astype(float) for values in (generated, real))
        colour = transport_map(np.atleast_2d(np.cov(generated)), np.atleast_2d(np.cov(real)))
        self.colour.assign(colour)
        self.shift.assign((real.mean(axis=1) - colour @ generated.mean(axis=1))[:, None])


class WindowGenerator(Generator[Settings]):
    """Turns noise into one window of `horizon` moves. Longer paths chain independent windows.

    A window's mean move and the moves around it are recoloured apart, so that the covariance is
    right both over a day and over the horizon.
    """

    noise_size: int

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        self.recolour_mean, self.recolour_rest = Recolouring(assets), Recolouring(assets)

    def window(self, noise: tf.Tensor) -> tf.Tensor:
        """Maps normals `[horizon, noise_size, paths]` to moves."""
        raise NotImplementedError

    def learn_windows(self, windows: np.ndarray, monitor: Monitor) -> None:
        """Trains on scaled moves, `[windows, horizon, assets]`."""
        raise NotImplementedError

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        horizon = self.settings.horizon
        windows = overlapping(moves, horizon)
        self.learn_windows(windows, monitor)
        if self.settings.recolour and not self.filter:
            shape = [horizon, self.noise_size, RECOLOURING_MOVES // horizon]
            generated = draw_once(lambda seed: self.window(normals(shape, seed)), self.seed)
            real = windows.transpose(1, 2, 0)
            means = [values.mean(axis=0, keepdims=True) for values in (generated, real)]
            self.recolour_mean.fit(*means)
            self.recolour_rest.fit(generated - means[0], real - means[1])

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        horizon, assets, paths = self.settings.horizon, len(self.assets), tf.shape(state)[2]
        count = (steps + horizon - 1) // horizon
        moves = self.window(normals([horizon, self.noise_size, count * paths], seed))
        if not self.filter:
            mean = tf.reduce_mean(moves, axis=0, keepdims=True)
            moves = self.recolour_mean(mean) + self.recolour_rest(moves - mean)
        chained = tf.transpose(tf.reshape(moves, [horizon, assets, count, paths]), [2, 0, 1, 3])
        return tf.reshape(chained, [-1, assets, paths])[:steps]
