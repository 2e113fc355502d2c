"""One day of neural_garch: tomorrow's mean and volatility, and how a move updates them.

Every input is a ratio of sizes of moves, so a market several times wilder than the training
data gives the network nothing new.
"""

from collections.abc import Iterator
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from zoo.training.layers import Affine

# Days over which the fast, medium and slow sizes of moves, and the trend, lose half their weight.
_HALF_LIVES = (3.0, 12.0, 48.0)
_TREND_HALF_LIFE = 30.0
# Of the training data's daily volatility. A price that has stood still will move again.
_CALMEST = 0.1
_LARGEST_SURPRISE = 3.0


class Market(NamedTuple):
    """What the model remembers, each `[assets, paths]`, in scaled moves."""

    fast: tf.Tensor
    medium: tf.Tensor
    slow: tf.Tensor
    year: tf.Tensor
    usual: tf.Tensor
    trend: tf.Tensor
    surprise: tf.Tensor


def _decay(half_life: float) -> float:
    return 0.5 ** (1 / half_life)


def _surprise(move: tf.Tensor, medium: tf.Tensor, year: tf.Tensor) -> tf.Tensor:
    """Returns a move in units of the recent size, which counts that move too."""
    return tf.clip_by_value(move / (medium + 0.2 * year), -_LARGEST_SURPRISE, _LARGEST_SURPRISE)


def remember(past: tf.Tensor) -> tuple[Market, tf.Tensor]:
    """Returns the state after moves `[days, assets, B]`, and the surprise of each day."""
    days = past.shape[0]
    ages = np.arange(days)[::-1]
    year = tf.maximum(tf.sqrt(tf.reduce_mean(tf.square(past), axis=0)), _CALMEST)
    sizes = tf.abs(past)

    def average(values: tf.Tensor, half_life: float) -> tf.Tensor:
        weights = _decay(half_life) ** ages
        return tf.tensordot((weights / weights.sum()).astype(np.float32), values, 1)

    day = tf.range(days, dtype=tf.float32)
    kernel = tf.linalg.band_part(_decay(_HALF_LIVES[1]) ** tf.abs(day[:, None] - day), -1, 0)
    mediums = tf.tensordot(kernel / tf.reduce_sum(kernel, axis=1, keepdims=True), sizes, 1)
    surprises = _surprise(past, mediums, year)
    fast, medium, slow = (average(sizes, half_life) for half_life in _HALF_LIVES)
    trend = average(surprises, _TREND_HALF_LIFE)
    # The training period's volatility, which is 1, gives way to the year's where they differ much.
    distance = tf.math.log(year)
    usual = year * tf.exp(-distance * tf.exp(-2 * tf.square(distance)))
    return Market(fast, medium, slow, year, usual, trend, surprises[-1]), surprises


def advance(market: Market, move: tf.Tensor) -> Market:
    """Takes in one move. The year's volatility stays, and pulls a long path back to it."""
    size = tf.abs(move)
    fast, medium, slow = (
        size + _decay(half_life) * (old - size)
        for old, half_life in zip(market[:3], _HALF_LIVES, strict=True)
    )
    surprise = _surprise(move, medium, market.year)
    trend = surprise + _decay(_TREND_HALF_LIFE) * (market.trend - surprise)
    return Market(fast, medium, slow, market.year, market.usual, trend, surprise)


class Forecaster(keras.layers.Layer):
    """Gives tomorrow's expected move, in units of volatility, and that volatility.

    The volatility is a weighted mean of the remembered sizes, corrected by a small network that
    all assets share. The expected move is linear in the trends and the last surprises, of the
    asset itself and of those that it is correlated with.
    """

    def __init__(self, assets: int, width: int, seeds: Iterator[int]) -> None:
        super().__init__()
        self.hidden = Affine(6, width, seeds)
        self.correction = Affine(width, 1, seeds, gain=0.0)
        self.blend = self.add_weight(name="blend", shape=(5,), initializer="zeros")
        self.level = self.add_weight(name="level", shape=(assets, 1), initializer="zeros")
        self.follows = self.add_weight(name="follows", shape=(4,), initializer="zeros")
        self.own = self.add_weight(name="own", shape=(2, assets, 1), initializer="zeros")
        self.peers = self.add_weight(
            name="peers", shape=(assets, assets), initializer="zeros", trainable=False
        )
        self.built = True

    def volatility(self, market: Market) -> tf.Tensor:
        sizes = tf.stack(market[:5])
        blended = tf.tensordot(tf.nn.softmax(self.blend.value), sizes, 1)
        ratios = sizes[:3] / blended - 1
        others = tf.matmul(tf.abs(self.peers.value), ratios[1])
        inputs = tf.concat([ratios, [others, 3 * market.trend, 3 * tf.abs(market.trend)]], axis=0)
        hidden = tf.tanh(self.hidden.call(tf.reshape(inputs, [6, -1])))
        correction = tf.reshape(tf.tanh(self.correction.call(hidden)), tf.shape(blended))
        return blended * tf.exp(self.level + 0.5 * correction)

    def expected_move(self, market: Market) -> tf.Tensor:
        # Bounded, so that a trend cannot feed on itself.
        own_trend, own_lag = tf.unstack(
            0.5 * tf.tanh(2 * (self.follows[:2, None, None] + self.own))
        )
        peer_trend, peer_lag = tf.unstack(0.3 * tf.tanh(self.follows[2:] / 0.3))
        own = own_trend * market.trend + own_lag * market.surprise
        return own + tf.matmul(self.peers, peer_trend * market.trend + peer_lag * market.surprise)

    def penalty(self) -> tf.Tensor:
        """Sums the squares of the weights, each over the size that is plausible for it."""
        network = [self.hidden.kernel, self.hidden.bias, self.correction.kernel]
        parts = [
            *(0.3 * w for w in network),
            0.1 * self.blend,
            self.follows,
            2 * self.own[0],
            5 * self.own[1],
        ]
        return tf.add_n([tf.reduce_sum(tf.square(part)) for part in parts])
