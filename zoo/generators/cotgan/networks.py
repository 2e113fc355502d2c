"""COTGAN's generator and critics."""

from collections.abc import Iterator

import keras
import tensorflow as tf

from zoo.generators.recurrent import Recurrent
from zoo.training.layers import Affine
from zoo.training.recurrence import State

_KERNEL = 5


class LstmGenerator(Recurrent):
    """An LSTM and two dense layers, beside a linear path from the step's noise to its move.

    The linear path starts the model as a random walk, where the LSTM alone starts flat.
    """

    def __init__(self, noise: int, assets: int, width: int, seeds: Iterator[int]) -> None:
        super().__init__()
        self.state_sizes = (width, width)
        self.gates = Affine(2 * noise + width, 4 * width, seeds)
        self.hidden = Affine(width, width, seeds)
        self.dense = Affine(width, assets, seeds)
        self.direct = Affine(noise, assets, seeds)
        self.direct.kernel.assign(tf.eye(assets, noise))
        self.built = True

    def step(self, x: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
        h, memory = state
        admit, forget, new, emit = tf.split(self.gates.call(tf.concat([x, h], axis=0)), 4)
        memory = tf.sigmoid(forget + 1) * memory + tf.sigmoid(admit) * tf.tanh(new)
        h = tf.sigmoid(emit) * tf.tanh(memory)
        fresh, _ = tf.split(x, 2)
        move = self.dense.call(tf.nn.relu(self.hidden.call(h))) + self.direct.call(fresh)
        return move, [h, memory]


class CausalConvolutions(keras.layers.Layer):
    """Two of them, ReLU then tanh, on `[features, steps, paths]`."""

    def __init__(self, features: int, width: int, seeds: Iterator[int]) -> None:
        super().__init__()
        # Stored files know the two layers by these names.
        self.dense, self.dense_1 = (Affine(_KERNEL * n, width, seeds) for n in (features, width))
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        features, steps, paths = x.shape
        x = tf.reshape(x, [features, -1])
        for layer, activation in ((self.dense, tf.nn.relu), (self.dense_1, tf.tanh)):
            # Under XLA, shifted slices and a product train many times faster than Conv1D.
            padded = tf.pad(x, [[0, 0], [(_KERNEL - 1) * paths, 0]])
            lagged = [padded[:, lag * paths : (lag + steps) * paths] for lag in range(_KERNEL)]
            x = activation(layer.call(tf.concat(lagged, axis=0)))
        return tf.reshape(x, [-1, steps, paths])


class Critic(keras.layers.Layer):
    """It has no batch normalisation, which would let later dates reach earlier outputs."""

    def __init__(self, features: int, width: int, seeds: Iterator[int]) -> None:
        super().__init__()
        self.convolutions = CausalConvolutions(features, width, seeds)
        # Drawn in the order of a Keras Dense, so that a stored flagfile trains the same model.
        for layer in (self.convolutions.dense, self.convolutions.dense_1):
            layer.kernel.assign(tf.transpose(tf.reshape(layer.kernel, [-1, width])))
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return self.convolutions(x)
