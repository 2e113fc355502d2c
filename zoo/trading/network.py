"""The Q-networks of an ensemble, stacked along a leading axis."""

import itertools
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from zoo.training.seeds import derive_seed

ACTIONS = 3
# Maps a duelling head's value and three advantages to value + advantage - mean advantage.
_DUELLING = np.vstack([np.ones(ACTIONS), np.eye(ACTIONS) - 1 / ACTIONS]).astype(np.float32)


class StackedNetwork(keras.layers.Layer):
    """One ReLU network a member. Members share no weight, so they learn independently.

    It gives the value of each action before the cost of getting there. That cost is known, and
    is the only way in which the position held matters, so callers subtract it exactly.
    """

    def __init__(self, *, members: int, width: int, hidden: Sequence[int], duelling: bool) -> None:
        super().__init__(name="network")
        self.members, self.duelling = members, duelling
        self.kernels, self.biases = [], []
        sizes = itertools.pairwise([width, *hidden, ACTIONS + duelling])
        for index, (inputs, units) in enumerate(sizes):
            self.kernels.append(self._zeros(f"kernel_{index}", inputs, units))
            self.biases.append(self._zeros(f"bias_{index}", 1, units))
        self.built = True

    def _zeros(self, name: str, rows: int, columns: int) -> keras.Variable:
        return self.add_weight(shape=(self.members, rows, columns), initializer="zeros", name=name)

    def initialise(self, seed: int) -> None:
        """Draws each member's weights from a stream of its own."""
        streams = [np.random.default_rng(derive_seed(seed, m)) for m in range(self.members)]
        for kernel in self.kernels:
            bound = 0.3 * kernel.shape[1] ** -0.5
            kernel.assign(np.stack([s.uniform(-bound, bound, kernel.shape[1:]) for s in streams]))
        # With small weights and positive biases every unit starts switched on. Otherwise the
        # penalty can silence a whole network for good before the data has shaped it.
        for bias in self.biases:
            bias.assign(np.full(bias.shape, 0.0 if bias is self.biases[-1] else 0.1))

    def call(self, features: tf.Tensor) -> tf.Tensor:
        """Maps `[members, B, width]`, or `[B, width]` for all, to `[members, B, actions]`."""
        values = features
        for kernel, bias in zip(self.kernels[:-1], self.biases[:-1], strict=True):
            values = tf.nn.relu(tf.matmul(values, kernel) + bias)
        kernel, bias = self.kernels[-1], self.biases[-1]
        if self.duelling:
            kernel, bias = tf.matmul(kernel, _DUELLING), tf.matmul(bias, _DUELLING)
        return tf.matmul(values, kernel) + bias

    def path_norm(self) -> tf.Tensor:
        """Sums, over members and paths from input to output, the product of absolute weights.

        For a network that is linear this is the lasso penalty on its coefficients.
        """
        reach = tf.reduce_sum(tf.abs(self.kernels[0]), axis=1)
        for kernel in self.kernels[1:]:
            reach = tf.reduce_sum(reach[:, :, None] * tf.abs(kernel), axis=1)
        return tf.reduce_sum(reach)
