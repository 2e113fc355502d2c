"""SIGGAN's autoregressive network."""

from collections.abc import Iterator

import keras
import tensorflow as tf

from zoo.training.layers import Affine
from zoo.training.recurrence import State, scan


class Autoregression(keras.layers.Layer):
    """Maps the last moves and fresh noise to the next move, through residual PReLU blocks.

    A linear path beside the blocks starts the model as a random walk. Moves are fed back clipped
    to the training range: training sees a few steps only, and a long path could feed on itself.
    """

    def __init__(
        self, assets: int, lags: int, width: int, blocks: int, seeds: Iterator[int]
    ) -> None:
        super().__init__()
        self.lags, inputs = lags, (lags + 1) * assets
        self.blocks = [Affine(size, width, seeds) for size in (inputs, *[width] * (blocks - 1))]
        quarter = keras.initializers.Constant(0.25)
        self.slopes = self.add_weight(name="slopes", shape=(blocks,), initializer=quarter)
        self.dense = Affine(width, assets, seeds, gain=0.1)
        self.direct = Affine(inputs, assets, seeds)
        self.direct.kernel.assign(tf.eye(assets, inputs))
        self.bound = self.add_weight(
            name="bound", shape=(assets, 1), initializer="ones", trainable=False
        )
        self.built = True

    def call(self, noise: tf.Tensor, past: tf.Tensor) -> tf.Tensor:
        """Maps normals `[steps, d, paths]` to the moves that follow `past`, `[lags, d, paths]`."""
        return scan(self.step, noise, tf.unstack(past, self.lags))

    def step(self, noise: tf.Tensor, lags: State) -> tuple[tf.Tensor, State]:
        seen = [tf.maximum(tf.minimum(lag, self.bound), -self.bound) for lag in lags]
        h = inputs = tf.concat([noise, *seen], axis=0)
        for index, block in enumerate(self.blocks):
            linear = block.call(h)
            change = linear + (1 - self.slopes[index]) * tf.nn.relu(-linear)
            h = h + change if index else change
        move = self.dense.call(h) + self.direct.call(inputs)
        return move, [*lags[1:], move]
