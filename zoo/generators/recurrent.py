"""The base of recurrent networks, in the layout that `base.py` explains."""

import keras
import tensorflow as tf

from zoo.training.recurrence import State, differentiable_scan, scan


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
