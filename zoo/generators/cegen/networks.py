"""CEGEN's drift and volatility."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.training.layers import Affine
from zoo.training.recurrence import State, scan


class EulerScheme(keras.layers.Layer):
    """`Y[t + 1] = Y[t] + b(t, Y[t]) + sigma(t, Y[t]) Z[t]`, with `Y` the total move since today.

    The network ends in tanh units, so neither coefficient can grow with `Y`.
    """

    def __init__(
        self, assets: int, horizon: int, width: int, layers: int, seeds: Iterator[int]
    ) -> None:
        super().__init__()
        self.assets, self.horizon = assets, horizon
        self.hidden = [Affine(size, width, seeds) for size in (assets + 1, *[width] * (layers - 1))]
        self.drift = Affine(width, assets, seeds, gain=0.0)
        self.volatility = Affine(width, assets * assets, seeds, gain=0.0)
        self.built = True

    def coefficients(self, level: tf.Tensor, day: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Maps `[d, n]` and `[1, n]` to a drift `[d, n]` and a lower triangle `[d, d, n]`."""
        h = tf.concat([level * tf.math.rsqrt(day + 1), 2 * day / self.horizon - 1], axis=0)
        for layer in self.hidden:
            h = tf.tanh(layer.call(h))
        square = tf.reshape(self.volatility.call(h), [self.assets, self.assets, -1])
        return self.drift.call(h), square * np.tri(self.assets, dtype=np.float32)[..., None]

    def call(self, noise: tf.Tensor) -> tf.Tensor:
        """Maps normals `[steps, d, paths]` to moves."""

        def step(shock: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
            level, day = state
            drift, volatility = self.coefficients(level, day)
            move = drift + tf.reduce_sum(volatility * shock, axis=1)
            return move, [level + move, day + 1]

        return scan(step, noise, [tf.zeros_like(noise[0]), tf.zeros_like(noise[0, :1])])
