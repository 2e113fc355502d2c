"""The signature of piecewise linear paths, to any depth, in differentiable TensorFlow ops."""

from typing import Any

import keras
import tensorflow as tf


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

    The top level, which is most of a signature, is one matrix product over group and time, and
    is never formed for each path.
    """
    _, group, points, channels = paths.shape
    moves = paths[:, :, 1:] - paths[:, :, :-1]
    # running[k - 1] is level k of the path up to the start of each move.
    running = [paths[:, :, :-1] - paths[:, :, :1]]
    levels = [tf.reduce_sum(paths[:, :, -1] - paths[:, :, 0], axis=1)]
    for level in range(2, depth + 1):
        # By Chen's identity and Horner's rule, a move adds `factor` (x) `move` to this level.
        factor = running[0] + moves / level
        for lower in range(2, level):
            factor = running[lower - 1] + _outer(factor, moves / (level - lower + 1))
        left, right = (
            tf.reshape(x, [-1, group * (points - 1), x.shape[-1]]) for x in (factor, moves)
        )
        levels.append(tf.reshape(tf.matmul(left, right, transpose_a=True), [-1, channels**level]))
        if level < depth:
            running.append(tf.cumsum(_outer(factor, moves), axis=2, exclusive=True))
    return tf.concat(levels, axis=1) / group


def _outer(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    product = left[..., :, None] * right[..., None, :]
    return tf.reshape(product, [-1, *left.shape[1:-1], left.shape[-1] * right.shape[-1]])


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
