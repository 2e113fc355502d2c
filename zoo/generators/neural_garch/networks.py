"""neural_garch's network: tomorrow's volatility and, by choice, its expected move.

Every input is a ratio of sizes of moves, so a market several times wilder than the training
data gives the network nothing new.
"""

from collections.abc import Iterator

import keras
import tensorflow as tf

from zoo.generators.filtering.market import TREND_HALF_LIFE, Market, decay, surprise
from zoo.generators.filtering.volatility import Forecaster
from zoo.training.layers import Affine


class NeuralForecaster(Forecaster):
    """Corrects the filter's volatility by a small network that all assets share.

    The correction is bounded: on calm training years the network would learn to undo the filter,
    and then miss a crisis.

    Args:
        trend: Whether there is an expected move. It is linear in the trends and last surprises
            of the asset itself and of those that it is correlated with.
        legacy: As in release 0.1, which also learned the blend, and had a wider bound.
    """

    def __init__(
        self, assets: int, width: int, seeds: Iterator[int], trend: bool, *, legacy: bool
    ) -> None:
        super().__init__()
        self.has_trend, self.bound = trend, 0.5 if legacy else 0.1
        self.hidden = Affine(6, width, seeds)
        self.correction = Affine(width, 1, seeds, gain=0.0)
        self.blend = self.add_weight((5,), "zeros", name="blend") if legacy else None
        self.level = self.add_weight(name="level", shape=(assets, 1), initializer="zeros")
        self.follows = self.add_weight(name="follows", shape=(4,), initializer="zeros")
        self.own = self.add_weight(name="own", shape=(2, assets, 1), initializer="zeros")
        self.peers = self.add_weight(
            name="peers", shape=(assets, assets), initializer="zeros", trainable=False
        )
        self.built = True

    def call(self, market: Market) -> tf.Tensor:
        sizes = tf.stack(market[:5])
        if self.blend is None:
            blended = super().call(market)
        else:
            blended = tf.tensordot(tf.nn.softmax(self.blend.value), sizes, 1)
        ratios = sizes[:3] / blended - 1
        others = tf.matmul(tf.abs(self.peers.value), ratios[1])
        inputs = tf.concat([ratios, [others, 3 * market.trend, 3 * tf.abs(market.trend)]], axis=0)
        hidden = tf.tanh(self.hidden.call(tf.reshape(inputs, [6, -1])))
        correction = tf.reshape(tf.tanh(self.correction.call(hidden)), tf.shape(blended))
        return blended * tf.exp(self.level + self.bound * correction)

    def advance(self, market: Market, move: tf.Tensor) -> Market:
        market = super().advance(market, move)
        last = surprise(move, market.medium, market.year, keras.ops)
        trend = last + decay(TREND_HALF_LIFE) * (market.trend - last)
        return market._replace(trend=trend, surprise=last)

    def expected_move(self, market: Market) -> tf.Tensor | None:
        if not self.has_trend:
            return None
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
            self.follows,
            2 * self.own[0],
            5 * self.own[1],
        ]
        return tf.add_n([tf.reduce_sum(tf.square(part)) for part in parts])
