"""Shocks that are whole days of the training period's standardised residuals."""

import hashlib

import keras
import numpy as np
import tensorflow as tf

from zoo.training.seeds import derive_seed


class ResidualPool(keras.layers.Layer):
    """Resampling whole days keeps the skew, the joint jumps and the days with no quote."""

    def __init__(self, days: int, assets: int) -> None:
        super().__init__()
        self.days = self.add_weight(shape=(days, assets), initializer="zeros", trainable=False)
        self.built = True

    def fill(self, residuals: np.ndarray, seed: int) -> None:
        """Keeps `[days, assets]`, with a mean of 0 and a variance of 1."""
        unit = (residuals - residuals.mean(axis=0)) / np.maximum(residuals.std(axis=0), 1e-6)
        # In date order, or shuffled by the card's seed alone, they would let anyone with the
        # export rebuild the user's prices.
        secret = hashlib.sha256(unit.tobytes()).hexdigest()
        self.days.assign(np.random.default_rng(derive_seed(seed, secret)).permutation(unit))

    def draw(self, steps: tf.Tensor, paths: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """Returns `[steps, paths, assets]`."""
        picks = tf.random.stateless_uniform([steps, paths], seed, 0, self.days.shape[0], tf.int32)
        return tf.gather_nd(self.days.value, picks[..., None])
