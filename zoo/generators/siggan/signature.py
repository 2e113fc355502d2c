"""The signature of piecewise linear paths, to any depth, in differentiable TensorFlow ops."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import keras
import tensorflow as tf

# Up to this many terms, XLA runs a sum several times faster when it is written out.
_FEW_ROWS = 8


def signature_size(channels: int, depth: int) -> int:
    return sum(channels**level for level in range(1, depth + 1))


def signature(paths: tf.Tensor, depth: int) -> tf.Tensor:
    """Returns the iterated integrals of levels 1 to `depth`, in lexicographic order.

    Args:
        paths: `[batch, points, channels]`.

    Returns:
        `[batch, signature_size(channels, depth)]`.

    >>> signature(tf.constant([[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]]]), 2).numpy()
    array([[1. , 1. , 0.5, 1. , 0. , 0.5]], dtype=float32)
    """
    return mean_signature(paths[:, None], depth)


def mean_signature(paths: tf.Tensor, depth: int) -> tf.Tensor:
    """Averages signatures over the second axis of `[batch, group, points, channels]`.

    All levels come from one matrix product over group and time. So the top one, which is most of
    a signature, is never formed for each path.
    """
    _, group, points, _ = paths.shape
    moves = paths[:, :, 1:] - paths[:, :, :-1]
    # running[k - 1] is level k of the path up to the start of each move.
    running = [paths[:, :, :-1] - paths[:, :, :1]]
    factors = [tf.ones_like(moves[..., :1])]
    for level in range(2, depth + 1):
        # By Chen's identity and Horner's rule, a move adds `factor` (x) `move` to this level.
        factor = running[0] + moves / level
        for lower in range(2, level):
            factor = running[lower - 1] + _outer(factor, moves / (level - lower + 1))
        factors.append(factor)
        if level < depth:
            running.append(_before(_outer(factor, moves)))
    sides = tf.concat(factors, axis=-1), moves / group
    return _summed_outer(*(_merge(side, group * (points - 1)) for side in sides))


def _merge(x: tf.Tensor, rows: int) -> tf.Tensor:
    return tf.reshape(x, [-1, rows, x.shape[-1]])


def _outer(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    product = _summed_outer(_merge(left, 1), _merge(right, 1))
    return tf.reshape(product, [-1, *left.shape[1:-1], product.shape[-1]])


def _before(increments: tf.Tensor) -> tf.Tensor:
    """Returns the exclusive running sum over `[batch, group, moves, terms]`."""
    steps = tf.unstack(increments, axis=2)
    if len(steps) > _FEW_ROWS:
        return tf.cumsum(increments, axis=2, exclusive=True)
    return tf.stack(list(accumulate(steps[:-1], initial=tf.zeros_like(steps[0]))), axis=2)


@tf.custom_gradient
def _summed_outer(left: tf.Tensor, right: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
    """Sums the outer products of the rows of `[batch, rows, m]` and `[batch, rows, n]`, flat."""
    (_, rows, m), n = left.shape, right.shape[-1]
    if rows > _FEW_ROWS or m > 2 * n:
        total = tf.matmul(left, right, transpose_a=True)
    else:
        total = tf.add_n([left[:, row, :, None] * right[:, row, None] for row in range(rows)])

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        upstream = tf.reshape(upstream, [-1, m, n])
        return tf.matmul(right, upstream, transpose_b=True), tf.matmul(left, upstream)

    return tf.reshape(total, [-1, m * n]), gradient


@keras.saving.register_keras_serializable(package="zoo")
class Signature(keras.layers.Layer):
    """`signature` as a layer: `[batch, points, channels]` to `[batch, terms]`."""

    def __init__(self, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.depth = depth

    def call(self, paths: tf.Tensor) -> tf.Tensor:
        return signature(paths, self.depth)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "depth": self.depth}
