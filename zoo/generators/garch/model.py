"""Filtered historical simulation on a GARCH(1,1) for each asset."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.base import Generator
from zoo.generators.filtering.filter import YEAR
from zoo.generators.garch.config import GarchConfig
from zoo.generators.residuals import ResidualPool
from zoo.stats.volatility import fit_garch, garch_variance
from zoo.training.monitor import Monitor
from zoo.training.recurrence import State, scan

# Steps in one turn of the loop, whose own cost is that of several steps.
_UNROLLED = 10


@keras.saving.register_keras_serializable(package="zoo")
class Garch(Generator[GarchConfig]):
    """Zero-mean GARCH(1,1), fitted as normal and driven by resampled whole days of residuals.

    Along a path the variance stays below the highest seen in training, or today's if that is
    higher. Fits to energy prices are often integrated, and a few paths would explode.
    """

    config_class = GarchConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        self.lags = min(YEAR, self.rows // 2)
        self.omega = self.fixed("omega", assets, 1)
        self.alpha = self.fixed("alpha", assets, 1)
        self.beta = self.fixed("beta", assets, 1)
        self.ceiling = self.fixed("ceiling", assets, 1)
        self.pool = ResidualPool(self.rows - 1, assets)

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        fitted = fit_garch(moves.astype(float))
        for weight, value in zip((self.omega, self.alpha, self.beta), fitted, strict=True):
            weight.assign(value[:, None])
        variance = garch_variance(moves, fitted, initial=1.0)[:-1]
        self.ceiling.assign(variance.max(axis=0)[:, None])
        self.pool.fill(moves / np.sqrt(variance), self.seed)

    def condition(self, past: tf.Tensor) -> tf.Tensor:
        days = self.lags
        ages = tf.range(days - 1, -1, -1, tf.float32)[:, None, None]
        shocks = (self.omega + self.alpha * tf.square(past)) * self.beta.value**ages
        return tf.reduce_sum(shocks, axis=0, keepdims=True) + self.beta.value**days

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        paths, assets = tf.shape(state)[2], len(self.assets)
        days = self.pool.draw((steps + _UNROLLED - 1) // _UNROLLED * _UNROLLED, paths, seed)
        floor = self.omega + tf.zeros_like(state[0])
        ceiling = tf.maximum(state[0], self.ceiling)

        def run(days: tf.Tensor, carried: State) -> tuple[tf.Tensor, State]:
            shocks, variances = tf.transpose(days, [0, 2, 1]), [*carried]
            for growth in tf.unstack(self.alpha * tf.square(shocks) + self.beta, _UNROLLED):
                variances.append(tf.minimum(floor + growth * variances[-1], ceiling))
            return tf.sqrt(tf.stack(variances[:-1])) * shocks, variances[-1:]

        moves = scan(run, tf.reshape(days, [-1, _UNROLLED, paths, assets]), [state[0]])
        return tf.reshape(moves, [-1, assets, paths])[:steps]


MODEL = Garch
