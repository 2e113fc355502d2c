"""Random draws for compiled training steps."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from zoo.training.seeds import derive_seed


def substream(seed: tf.Tensor, index: int) -> tf.Tensor:
    """Returns the stateless seed of one of several draws in a step."""
    return seed + tf.constant([index, 0], seed.dtype)


def choose(count: int, among: int | tf.Variable, seed: tf.Tensor) -> tf.Tensor:
    """Draws `count` indices below `among`, with replacement."""
    return tf.random.stateless_uniform([count], seed, 0, among, tf.int32, alg="philox")


class NormalTable:
    """Normals drawn once and read from a random offset: XLA takes 20-70 ns to make each afresh.

    Args:
        shape: Of one draw.
        seed: Of the table.
    """

    def __init__(self, shape: Sequence[int], seed: int) -> None:
        self._shape, self._size = list(shape), math.prod(shape)
        self._offsets = max(2**21, 4 * self._size)
        self._table = tf.Variable(tf.zeros(self._offsets + self._size), trainable=False)
        self.fill(seed)

    def fill(self, seed: int) -> None:
        generator = np.random.default_rng(derive_seed(seed, "normal table"))
        self._table.assign(generator.standard_normal(self._table.shape, dtype=np.float32))

    def draw(self, seed: tf.Tensor) -> tf.Tensor:
        start = choose(1, self._offsets, seed)
        # tf.slice would make XLA compile again for each seed.
        return tf.reshape(tf.gather(self._table, start + tf.range(self._size)), self._shape)
