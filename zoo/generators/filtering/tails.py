"""Gives a network's shocks the tails and skew of the real ones."""

import keras
import numpy as np
import tensorflow as tf

# The table runs over this many deviations either way, in this many steps a deviation.
_REACH, _RESOLUTION = 6, 64
_GRID = np.arange(-_REACH * _RESOLUTION, _REACH * _RESOLUTION + 1) / _RESOLUTION


class Tails(keras.layers.Layer):
    """Replaces each shock by the real one of the same rank, asset by asset.

    The networks' losses hardly see the 1% quantile, on which a one-day VaR rests.
    """

    def __init__(self, assets: int, horizon: int) -> None:
        super().__init__()
        self.gain, self.offset = (
            self.add_weight((horizon, assets, 1), "zeros", trainable=False) for _ in range(2)
        )
        self.table = self.add_weight((2, assets, len(_GRID)), "zeros", trainable=False)
        # Each step's place in the flat table. The first step, the one-day VaR's, has its own part.
        part = np.minimum(np.arange(horizon), 1)[:, None, None] * assets
        self._starts = (len(_GRID) * (part + np.arange(assets)[:, None])).astype(np.int32)
        self.built = True

    def fit(self, generated: np.ndarray, real: np.ndarray) -> None:
        """Takes windows `[horizon, assets, paths]`, and real shocks `[days, assets]`."""
        # Step by step, since a recurrent network's first steps differ from its later ones.
        mean = generated.mean(axis=2, keepdims=True)
        deviation = np.maximum(generated.std(axis=2, keepdims=True), 1e-6)
        self.gain.assign(_RESOLUTION / deviation)
        self.offset.assign(len(_GRID) / 2 - _RESOLUTION * mean / deviation)
        standard = (generated - mean) / deviation
        parts = np.sort(standard[0]), np.sort(np.hstack(list(standard[1:])))
        self.table.assign([list(map(_by_rank, part, real.T)) for part in parts])

    def call(self, windows: tf.Tensor) -> tf.Tensor:
        """Takes `[..., horizon, assets, paths]`."""
        places = tf.clip_by_value(windows * self.gain + self.offset, 0, len(_GRID) - 1)
        return tf.gather(
            tf.reshape(self.table.value, [-1]), tf.cast(places, tf.int32) + self._starts
        )


def _by_rank(ordered: np.ndarray, real: np.ndarray) -> np.ndarray:
    ranks = ordered.searchsorted(_GRID.astype(ordered.dtype)) / len(ordered)
    return np.quantile(real, ranks, method="weibull")
