"""COTGAN's generator and critics."""

from collections.abc import Iterator

import keras
import tensorflow as tf

from zoo.generators.layers import Affine, Recurrent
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
        return self.dense.call(tf.nn.relu(self.hidden.call(h))) + self.direct.call(fresh), [
            h,
            memory,
        ]


class Critic(keras.layers.Layer):
    """Two causal convolutions on `[paths, steps, features]`, ReLU then tanh.

    There is no batch normalisation, which would let later dates reach earlier outputs.
    """

    def __init__(self, features: int, width: int, seeds: Iterator[int]) -> None:
        super().__init__()
        self.convolutions = []
        for inputs, activation in ((features, "relu"), (width, "tanh")):
            initializer = keras.initializers.GlorotUniform(next(seeds))
            layer = keras.layers.Dense(width, activation, kernel_initializer=initializer)
            layer.build((None, _KERNEL * inputs))
            self.convolutions.append(layer)
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        paths, steps, _ = x.shape
        for layer in self.convolutions:
            # Under XLA, shifted slices and a product train many times faster than Conv1D.
            padded = tf.pad(x, [[0, 0], [_KERNEL - 1, 0], [0, 0]])
            lagged = tf.concat([padded[:, lag : lag + steps] for lag in range(_KERNEL)], axis=2)
            x = tf.reshape(layer(tf.reshape(lagged, [paths * steps, -1])), [paths, steps, -1])
        return x
