"""Geometric Brownian motion, or arithmetic for an asset whose moves are differences."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.base import Generator
from zoo.generators.gbm.config import GbmConfig
from zoo.generators.matrices import cholesky, second_moment
from zoo.generators.noise import normals, quick_normals
from zoo.training.monitor import Monitor


@keras.saving.register_keras_serializable(package="zoo")
class Gbm(Generator[GbmConfig]):
    """Independent normal moves with the maximum-likelihood covariance. Prices have no drift."""

    config_class = GbmConfig
    is_martingale = True

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        self.factor = self.fixed("factor", assets, assets)
        self.drift = self.fixed("drift", assets, 1)

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        self.factor.assign(cholesky(second_moment(moves)))
        # A log price must lose half its variance each day for the price to keep its mean.
        self.drift.assign(np.where(self.is_log, -self.scale.numpy() / 2, 0.0)[:, None])

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        draw = normals if self.legacy else quick_normals
        noise = draw([steps, len(self.assets), tf.shape(state)[2]], seed)
        return tf.matmul(self.factor, noise) + self.drift


MODEL = Gbm
