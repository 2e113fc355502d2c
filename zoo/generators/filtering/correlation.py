"""Gives shocks the correlations of the recent market: one over a day, one over the horizon.

Thin markets follow liquid ones with a lag, so assets agree more over a month than over a day.
"""

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.filtering.market import decay
from zoo.generators.matrices import correlation, matrix_power, second_moment
from zoo.generators.windows import overlapping

_HALF_LIFE = 120.0
# The recent market's share in the daily correlation, and in that over the horizon.
_RECENT = np.array([0.5, 0.7])[:, None, None]
# A year holds too few horizons, so moves over this many days stand in for them.
_SPAN = 10
# Bands are widened for lasting errors, which assets share. Raising the correlation matrix to this
# power keeps that widening out of the spreads.
_SHARPENING = 1.1


class Correlation(keras.layers.Layer):
    """Maps the mean shock of each window, and the shocks around that mean, apart and linearly.

    Each correlation lies between the training period's and the recent market's.

    Attributes:
        widening: The deviation of a window's total, over that of independent shocks.
    """

    def __init__(self, assets: int, horizon: int) -> None:
        super().__init__()
        self.assets, self.horizon = assets, horizon
        self.trained, self.whitening = (
            self.add_weight((2, assets, assets), "zeros", trainable=False) for _ in range(2)
        )
        self.mean = self.add_weight((assets, 1), "zeros", trainable=False)
        self.widening = self.add_weight((assets, 1), "ones", trainable=False)
        self.built = True

    def fit(self, generated: np.ndarray, surprises: np.ndarray) -> None:
        """Takes windows `[horizon, assets, paths]`, and the real market's `[days, assets]`."""
        mean = generated.mean(axis=(0, 2), dtype=float)[:, None]
        middle = generated.mean(axis=0)
        parts = np.hstack(list(generated - middle)), self.horizon**0.5 * (middle - mean)
        self.mean.assign(mean)
        self.whitening.assign([matrix_power(second_moment(part.T), -0.5) for part in parts])
        daily = correlation(surprises)
        lasting = correlation(overlapping(surprises, self.horizon).sum(axis=1))
        windows = len(surprises) / self.horizon
        trust = windows / (windows + self.assets)
        self.trained.assign([daily, daily + trust * (lasting - daily)])

    def condition(self, surprises: tf.Tensor) -> tf.Tensor:
        """From `[days, assets, B]`, returns the columns of both maps, `[2 assets, assets, B]`."""
        span = min(_SPAN, self.horizon)
        running = tf.cumsum(tf.pad(surprises, [[span, 0], [0, 0], [0, 0]]))
        both = tf.transpose(tf.stack([surprises, running[span:] - running[:-span]]), [3, 0, 2, 1])
        both = tf.cast(both, tf.float64)
        weights = decay(_HALF_LIFE) ** np.arange(surprises.shape[0])[::-1]
        # The ridge makes an asset that has stood still uncorrelated with the others.
        ridge = 1e-6 * np.eye(self.assets)
        products = tf.matmul(both * weights, both, transpose_b=True) + ridge
        unit = tf.math.rsqrt(tf.linalg.diag_part(products))
        recent = products * unit[..., None] * unit[..., None, :]
        trained = tf.cast(self.trained.value, tf.float64)
        values, vectors = tf.linalg.eigh(trained + _RECENT * (recent - trained))
        values = tf.maximum(values, 1e-6) ** np.array([[0.5], [_SHARPENING / 2]])
        roots = tf.matmul(vectors * values[..., None, :], vectors, transpose_b=True)
        maps = tf.cast(tf.math.l2_normalize(roots, axis=3), tf.float32) @ self.whitening.value
        return tf.reshape(tf.transpose(maps, [1, 3, 2, 0]), [2 * self.assets, self.assets, -1])

    def call(self, windows: tf.Tensor, maps: tf.Tensor) -> tf.Tensor:
        """Takes `[windows, horizon, assets, paths]`, and returns shocks of mean 0, variance 1."""
        daily, lasting = tf.split(maps, 2)
        middle = tf.reduce_mean(windows, axis=1, keepdims=True)
        # The wider the total, the less of each day's variance is left for the rest.
        rest = tf.sqrt(tf.maximum(1 - tf.square(self.widening.value) / self.horizon, 0.25))
        around = tf.einsum("wtjp,jap->wtap", windows - middle, daily * rest)
        return around + tf.einsum("wtjp,jap->wtap", middle - self.mean, lasting * self.widening)
