"""The Q-networks of an ensemble, stacked along a leading axis."""

import itertools
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from zoo.training.layers import Affine, Store, adopt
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
        sizes = itertools.pairwise([width, *hidden, ACTIONS + duelling])
        self.dense = [Affine(*size, stack=[members], features_last=True) for size in sizes]
        self.built = True

    def load_own_variables(self, store: Store) -> None:
        adopt(self.dense, store)

    def initialise(self, seed: int) -> None:
        """Draws each member's weights from a stream of its own."""
        streams = [np.random.default_rng(derive_seed(seed, m)) for m in range(self.members)]
        for layer in self.dense:
            shape = layer.kernel.shape[1:]
            bound = 0.3 * shape[0] ** -0.5
            layer.kernel.assign(np.stack([s.uniform(-bound, bound, shape) for s in streams]))
            # With small weights and positive biases every unit starts switched on. Otherwise the
            # penalty can silence a whole network for good before the data has shaped it.
            layer.bias.assign(np.full(layer.bias.shape, 0.0 if layer is self.dense[-1] else 0.1))

    def call(self, features: tf.Tensor) -> tf.Tensor:
        """Maps `[members, B, width]`, or `[B, width]` for all, to `[members, B, actions]`."""
        *hidden, head = self.dense
        for layer in hidden:
            features = tf.nn.relu(layer.call(features))
        if self.duelling:
            kernel, bias = (tf.matmul(weight, _DUELLING) for weight in head.weights)
            return tf.matmul(features, kernel) + bias
        return head.call(features)

    def path_norm(self) -> tf.Tensor:
        """Sums, over members and paths from input to output, the product of absolute weights.

        For a network that is linear this is the lasso penalty on its coefficients.
        """
        reach = tf.reduce_sum(tf.abs(self.dense[0].kernel), axis=1)
        for layer in self.dense[1:]:
            reach = tf.reduce_sum(reach[:, :, None] * tf.abs(layer.kernel), axis=1)
        return tf.reduce_sum(reach)
