"""The volatility that a history leaves behind, and its course along a path."""

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.filtering.market import (
    CALMEST,
    HALF_LIVES,
    TREND_HALF_LIFE,
    Market,
    decay,
    surprise,
    usual_size,
)
from zoo.training.recurrence import State, scan

# A path's volatility stays below this many times today's, or the long-run one if that is higher.
# Past the horizon that falls by half, or a few long paths would run away.
_CEILING = 3.0
MEMORY = len(Market._fields)


def remember(past: tf.Tensor, year: tf.Tensor | None = None) -> tuple[Market, tf.Tensor]:
    """Returns the state after moves `[days, assets, B]`, and the surprise of each day.

    `year` is the size of all those moves, by default their mean absolute value.
    """
    days, sizes = past.shape[0], tf.abs(past)

    def average(values: tf.Tensor, half_life: float) -> tf.Tensor:
        weights = decay(half_life) ** np.arange(days)[::-1]
        return tf.tensordot((weights / weights.sum()).astype(np.float32), values, 1)

    fast, medium, slow = (average(sizes, half_life) for half_life in HALF_LIVES)
    year = tf.maximum(tf.reduce_mean(sizes, axis=0) if year is None else year, CALMEST)
    day = tf.range(days, dtype=tf.float32)
    kernel = tf.linalg.band_part(decay(HALF_LIVES[1]) ** tf.abs(day[:, None] - day), -1, 0)
    mediums = tf.tensordot(kernel / tf.reduce_sum(kernel, axis=1, keepdims=True), sizes, 1)
    surprises = surprise(past, mediums, year, keras.ops)
    trend = average(surprises, TREND_HALF_LIFE)
    usual = usual_size(year, keras.ops)
    return Market(fast, medium, slow, year, usual, trend, surprises[-1]), surprises


class Forecaster(keras.layers.Layer):
    """Maps a `Market` to the size of tomorrow's move."""

    def call(self, market: Market) -> tf.Tensor:
        return market.forecast()

    def expected_move(self, market: Market) -> tf.Tensor | None:
        """Returns tomorrow's mean move, in volatilities, if there is one."""
        return None

    def advance(self, market: Market, move: tf.Tensor) -> Market:
        """Takes in one move. The year's size stays, and pulls a long path back to it."""
        size = tf.abs(move)
        fast, medium, slow = (
            size + decay(half_life) * (old - size)
            for old, half_life in zip(market[:3], HALF_LIVES, strict=True)
        )
        return market._replace(fast=fast, medium=medium, slow=slow)


def fading(age: tf.Tensor) -> tf.Tensor:
    """Is 1 for an age of up to one horizon, and then falls: nothing checks a forecast there."""
    return tf.exp(tf.minimum(1 - age, 0.0))


def apply_volatility(
    forecaster: Forecaster,
    today: Market,
    shocks: tf.Tensor,
    *,
    error: tf.Tensor,
    bias: tf.Tensor,
    lasting: tf.Tensor,
    long_run: tf.Tensor,
    pull: float,
    horizon: int,
) -> tf.Tensor:
    """Multiplies each of `shocks`, `[steps, assets, paths]`, by the volatility known by then.

    Args:
        error: Each path's own error in the log volatility at the horizon.
        bias: By how much that log volatility would otherwise run high.
        lasting: The volatility that paths are pulled to, up to the horizon.
        long_run: What takes its place after that.
        pull: Its say from the horizon on, since single days favour a short memory.
    """
    ceiling = _CEILING * tf.maximum(forecaster.call(today), long_run)

    def step(shock: tf.Tensor, carried: State) -> tuple[tf.Tensor, State]:
        market, age = Market(*carried[:MEMORY]), carried[MEMORY]
        fade, reach = fading(age), tf.minimum(age, 1.0)
        volatility = forecaster.call(market)
        volatility += pull * reach * (long_run + fade * (lasting - long_run) - volatility)
        # Tomorrow's volatility is known best, so the error in it grows over the horizon.
        volatility *= tf.exp(tf.sqrt(reach) * (fade * error - bias))
        mean = forecaster.expected_move(market)
        shock = shock if mean is None else shock + fade * mean
        move = tf.minimum(volatility, ceiling * ((1 + fade) / 2)) * shock
        return move, [*forecaster.advance(market, move), age + 1 / horizon]

    return scan(step, shocks, [*today, tf.constant(0.0)])
