"""Layers on `[features, paths]`, the layout that `base.py` explains."""

from collections.abc import Iterator

import keras
import tensorflow as tf

from zoo.training.recurrence import State, differentiable_scan, scan


class Affine(keras.layers.Layer):
    """`kernel @ x + bias`. `gain` scales Glorot's initial weights."""

    def __init__(self, inputs: int, units: int, seeds: Iterator[int], *, gain: float = 1.0) -> None:
        super().__init__()
        bound = gain * (6 / (inputs + units)) ** 0.5
        initializer = keras.initializers.RandomUniform(-bound, bound, seed=next(seeds))
        self.kernel = self.add_weight(name="kernel", shape=(units, inputs), initializer=initializer)
        self.bias = self.add_weight(name="bias", shape=(units, 1), initializer="zeros")
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.matmul(self.kernel, x) + self.bias


class Recurrent(keras.layers.Layer):
    """A network that reads `[steps, features, paths]` one step at a time, from states of zero."""

    state_sizes: tuple[int, ...]

    def step(self, x: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
        raise NotImplementedError

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        paths = inputs.shape[2] or tf.shape(inputs)[2]
        state = [tf.zeros([size, paths]) for size in self.state_sizes]
        if training:
            return differentiable_scan(self.step, inputs, state, self.weights)
        return scan(self.step, inputs, state)
