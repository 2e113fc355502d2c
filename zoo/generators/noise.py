"""Stateless random draws for sampling."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from scipy.special import ndtri

from zoo.errors import TrainingDiverged
from zoo.training.seeds import derive_seed


def substream(seed: tf.Tensor, stream: int) -> tf.Tensor:
    """Each `stream` is independent of the others. The filter and the curve layer take 1 and 2."""
    return seed + tf.constant([0, stream], seed.dtype)


def normals(shape: Sequence[int | tf.Tensor], seed: tf.Tensor, stream: int = 0) -> tf.Tensor:
    return tf.random.stateless_normal(shape, substream(seed, stream))


def quick_normals(shape: Sequence[int | tf.Tensor], seed: tf.Tensor) -> tf.Tensor:
    """Three times as fast, from 65,536 quantiles that reach 4.3 deviations either way."""
    count, quantiles = tf.reduce_prod(shape), np.float32(ndtri((np.arange(2**16) + 0.5) / 2**16))
    bits = tf.random.stateless_uniform([count // 2 + 1], seed, None, None, tf.uint32)
    picks = tf.cast(tf.reshape(tf.bitcast(bits, tf.uint16), [-1])[:count], tf.int32)
    return tf.reshape(tf.gather_nd(quantiles, picks[:, None]), shape)


def stateless_seed(seed: int) -> tf.Tensor:
    return tf.constant([derive_seed(seed, "draw once"), 0], tf.int64)


def draw_once(draw: Callable[[tf.Tensor], tf.Tensor], seed: int) -> np.ndarray:
    """Runs a function of a stateless seed as a graph, which is faster than eagerly."""
    traced = tf.function(draw, autograph=False).get_concrete_function(stateless_seed(seed))
    drawn = traced(stateless_seed(seed)).numpy()
    if not np.isfinite(drawn).all():
        raise TrainingDiverged("The trained model's paths are not finite. Lower `learning_rate`.")
    return drawn
