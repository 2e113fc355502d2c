"""TSGAN's losses, on `[steps, features, paths]`."""

from typing import NamedTuple

import tensorflow as tf

# The slope of a square root is infinite at zero.
_FLOOR = 1e-8


def root_mean_square(gap: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_mean(tf.square(gap)) + _FLOOR)


def supervised_gap(latent: tf.Tensor, predicted: tf.Tensor) -> tf.Tensor:
    """Returns `H[t + 1] - s(H)[t]`. Against `H[t]`, the supervisor would learn the identity."""
    return latent[1:] - predicted[:-1]


class Moments(NamedTuple):
    """Over paths, at each date."""

    mean: tf.Tensor
    deviation: tf.Tensor
    correlation: tf.Tensor
    # Of the values in units of their deviation: these two stand for tails and skew.
    mean_size: tf.Tensor
    upside: tf.Tensor

    @classmethod
    def of(cls, x: tf.Tensor) -> "Moments":
        mean = tf.reduce_mean(x, axis=2, keepdims=True)
        deviation = tf.sqrt(tf.reduce_mean(tf.square(x - mean), axis=2, keepdims=True) + _FLOOR)
        unit = (x - mean) / deviation
        products = tf.reduce_mean(tf.matmul(unit, unit, transpose_b=True), axis=0)
        mean_size = tf.reduce_mean(tf.abs(unit), axis=[0, 2])
        upside = tf.reduce_mean(tf.square(tf.nn.relu(unit)), axis=[0, 2])
        return cls(mean, deviation, products / x.shape[2], mean_size, upside)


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
