"""TSGAN's losses, on `[steps, features, paths]`."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

# The slope of a square root is infinite at zero.
_FLOOR = 1e-8
_LAGS = 3


def root_mean_square(gap: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_mean(tf.square(gap)) + _FLOOR)


def supervised_gap(latent: tf.Tensor, predicted: tf.Tensor) -> tf.Tensor:
    """Returns `H[t + 1] - s(H)[t]`. Against `H[t]`, the supervisor would learn the identity."""
    return latent[1:] - predicted[:-1]


def path_features(moves: tf.Tensor) -> tf.Tensor:
    """Joins scaled moves `[steps, d, paths]` to their running total, as `[steps, 2d, paths]`.

    A loss on moves alone misses the width of the fan, and one on levels alone misses the daily
    variance. The total is scaled so that on a random walk the two weigh the same.
    """
    steps = moves.shape[0]
    summing = np.tri(steps, dtype=np.float32) * (2 / (steps + 1)) ** 0.5
    return tf.concat([moves, tf.tensordot(summing, moves, 1)], axis=1)


class Moments(NamedTuple):
    """Over paths, at each date."""

    mean: tf.Tensor
    deviation: tf.Tensor
    correlation: tf.Tensor
    # Of the values in units of their deviation, over all dates: tails, skew and memory.
    mean_size: tf.Tensor
    upside: tf.Tensor
    autocorrelation: tf.Tensor

    @classmethod
    def of(cls, x: tf.Tensor) -> "Moments":
        mean = tf.reduce_mean(x, axis=2, keepdims=True)
        deviation = tf.sqrt(tf.reduce_mean(tf.square(x - mean), axis=2, keepdims=True) + _FLOOR)
        unit = (x - mean) / deviation
        products = tf.reduce_mean(tf.matmul(unit, unit, transpose_b=True), axis=0)
        mean_size = tf.reduce_mean(tf.abs(unit), axis=[0, 2])
        upside = tf.reduce_mean(tf.square(tf.nn.relu(unit)), axis=[0, 2])
        lags = range(1, min(_LAGS + 1, x.shape[0]))
        memory = tf.stack([tf.reduce_mean(unit[lag:] * unit[:-lag], axis=[0, 2]) for lag in lags])
        return cls(mean, deviation, products / x.shape[2], mean_size, upside, memory)


def moment_loss(generated: Moments, real: Moments) -> tf.Tensor:
    """Returns the authors' `V`, the mean gaps in mean and deviation, plus those in shape."""
    return tf.add_n([tf.reduce_mean(tf.abs(a - b)) for a, b in zip(generated, real, strict=True)])


def fooling_loss(fake_logits: tf.Tensor) -> tf.Tensor:
    """Returns `BCE(1, D(G)) + BCE(1, D(E))`, from the two batches side by side."""
    return 2 * tf.reduce_mean(tf.nn.softplus(-fake_logits))


def discriminator_loss(real_logits: tf.Tensor, fake_logits: tf.Tensor) -> tf.Tensor:
    """Returns `BCE(1, D(H)) + BCE(0, D(G)) + BCE(0, D(E))`, the last two side by side."""
    real = tf.reduce_mean(tf.nn.softplus(-real_logits))
    return real + 2 * tf.reduce_mean(tf.nn.softplus(fake_logits))
