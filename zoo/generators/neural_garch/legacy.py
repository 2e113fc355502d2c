"""Samples from the weights that release 0.1 stored for neural_garch, exactly as it did."""

from collections.abc import Callable

import keras
import tensorflow as tf

from zoo.generators.filtering.market import Market
from zoo.generators.filtering.volatility import (
    MEMORY,
    Forecaster,
    apply_volatility,
    fading,
    remember,
)
from zoo.generators.neural_garch.config import NeuralGarchConfig
from zoo.generators.noise import normals
from zoo.training.recurrence import State, scan

_SPILLOVER_DECAY = 0.75


class LegacyFilter:
    """Stands where a `VolatilityFilter` does. `fixed` adds its weights to the model, as stored.

    Part of each shock spills over to the other assets in the following days, and each path draws
    a drift of its own.
    """

    def __init__(
        self,
        forecaster: Forecaster,
        fixed: Callable[..., keras.Variable],
        assets: int,
        days: int,
        config: NeuralGarchConfig,
    ) -> None:
        self.forecaster, self.assets, self.days, self.config = forecaster, assets, days, config
        self.correlation = fixed("correlation", assets, assets)
        self.shock_scale = fixed("shock_scale", assets, 1)
        self.lasting_factor = fixed("lasting_factor", assets, assets)
        self.spillover = fixed("spillover", assets, assets)
        self.bias = fixed("bias", assets, 1)
        self.drift_deviation = fixed("drift_deviation", assets, 1)

    def condition(self, past: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        market, surprises = remember(past, tf.sqrt(tf.reduce_mean(tf.square(past), axis=0)))
        by_history, ridge = tf.transpose(surprises, [2, 1, 0]), 1e-3 * tf.eye(self.assets)
        products = tf.matmul(by_history, by_history, transpose_b=True) + ridge
        unit = tf.math.rsqrt(tf.linalg.diag_part(products))
        correlation = (products * unit[:, None] * unit[..., None] + self.correlation) / 2
        factor = tf.transpose(tf.linalg.cholesky(correlation + ridge), [2, 1, 0])
        return tf.concat([tf.stack(market), factor], axis=0), past[:0]

    def call(
        self, shocks: tf.Tensor, state: tf.Tensor, *, steps: tf.Tensor, seed: tf.Tensor
    ) -> tf.Tensor:
        config, today = self.config, Market(*tf.unstack(state[:MEMORY], MEMORY))
        shocks = tf.einsum("tjp,jap->tap", shocks[:steps], state[MEMORY:]) * self.shock_scale
        noise = normals([2, self.assets, tf.shape(state)[2]], seed, 1)
        drift, error = tf.unstack(self.lasting_factor @ noise, 2)

        def step(shock: tf.Tensor, carried: State) -> tuple[tf.Tensor, State]:
            recent, age = carried
            total = shock + self.spillover @ recent + fading(age) * self.drift_deviation * drift
            return total, [shock + _SPILLOVER_DECAY * (recent - shock), age + 1 / config.horizon]

        return apply_volatility(
            self.forecaster,
            today,
            scan(step, shocks, [tf.zeros_like(today.year), tf.constant(0.0)]),
            error=config.volatility_doubt * error,
            bias=self.bias.value,
            lasting=today.year,
            long_run=today.year,
            pull=0.2,
            horizon=config.horizon,
        )
