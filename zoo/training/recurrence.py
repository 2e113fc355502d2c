"""Runs a cell along time, in training and in exports alike."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

State = list[tf.Tensor]
Cell = Callable[[tf.Tensor, State], tuple[tf.Tensor, State]]


def scan(cell: Cell, inputs: tf.Tensor, state: State) -> tf.Tensor:
    """Applies `output, state = cell(inputs[t], state)` in turn, and stacks the outputs."""
    return _forward(cell, inputs, state, keep_states=False)[0]


def differentiable_scan(
    cell: Cell, inputs: tf.Tensor, state: State, weights: Sequence[keras.Variable]
) -> tf.Tensor:
    """As `scan`, with gradients for `inputs`, `state` and `weights`: all that `cell` reads.

    The backward pass recomputes each step from its state. Under XLA that is twice as fast as
    TensorFlow's own gradient of a loop, which stores every intermediate.
    """

    @tf.custom_gradient
    def run(*arguments: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
        # Otherwise the caller's tape would prepare its own gradient of the loop as well.
        inputs, *tensors = map(tf.stop_gradient, arguments)
        initial, values = tensors[: len(state)], tensors[len(state) :]

        def pure_cell(step: tf.Tensor, carried: State) -> tuple[tf.Tensor, State]:
            with keras.StatelessScope(list(zip(weights, values, strict=True))):
                return cell(step, carried)

        outputs, states = _forward(pure_cell, inputs, initial, keep_states=True)
        return outputs, lambda upstream: _backward(pure_cell, inputs, states, values, upstream)

    return run(inputs, *state, *(tf.convert_to_tensor(weight.value) for weight in weights))


def _forward(
    cell: Cell, inputs: tf.Tensor, state: State, *, keep_states: bool
) -> tuple[tf.Tensor, State]:
    steps = inputs.shape[0] or tf.shape(inputs)[0]

    def body(t: tf.Tensor, carried: State, arrays: list[tf.TensorArray]) -> tuple[Any, ...]:
        output, following = cell(inputs[t], carried)
        kept = [output, *carried] if keep_states else [output]
        following = [
            tf.ensure_shape(new, old.shape) for new, old in zip(following, carried, strict=True)
        ]
        return t + 1, following, [a.write(t, v) for a, v in zip(arrays, kept, strict=True)]

    kinds = [inputs, *state] if keep_states else [inputs]
    arrays = [tf.TensorArray(kind.dtype, steps) for kind in kinds]
    *_, arrays = tf.while_loop(lambda t, *_: t < steps, body, (0, state, arrays))
    outputs, *states = (array.stack() for array in arrays)
    return outputs, states


def _backward(
    cell: Cell, inputs: tf.Tensor, states: State, weights: State, upstream: tf.Tensor
) -> list[tf.Tensor]:
    def body(t: tf.Tensor, to_state: State, to_weights: State, to_inputs: tf.TensorArray) -> Any:
        step, carried = inputs[t], [state[t] for state in states]
        with tf.GradientTape() as tape:
            tape.watch([step, carried, weights])
            output, following = cell(step, carried)
        to_step, to_state, added = tape.gradient(
            [output, *following],
            [step, carried, weights],
            [upstream[t], *to_state],
            unconnected_gradients=tf.UnconnectedGradients.ZERO,
        )
        to_weights = [total + part for total, part in zip(to_weights, added, strict=True)]
        return t - 1, to_state, to_weights, to_inputs.write(t, to_step)

    steps = inputs.shape[0]
    initial = (
        steps - 1,
        [tf.zeros_like(state[0]) for state in states],
        [tf.zeros_like(weight) for weight in weights],
        tf.TensorArray(inputs.dtype, steps),
    )
    _, to_state, to_weights, to_inputs = tf.while_loop(lambda t, *_: t >= 0, body, initial)
    return [to_inputs.stack(), *to_state, *to_weights]
