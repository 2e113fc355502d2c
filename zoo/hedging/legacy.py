"""How hedgers stored by release 0.1 read a history and set a premium. Nothing here is trained."""

import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.contract import Contract
from zoo.hedging.features import within
from zoo.hedging.forecast import NORMAL, fading_weights, moving_sums
from zoo.hedging.market_state import SMALLEST_FORECAST, Covariances, compare
from zoo.hedging.quotes import Quotes
from zoo.pricing.formulas import TINY
from zoo.signature import Tensors

_HALF_LIVES = (*(np.log(0.5) / np.log([0.8, 0.94, 0.985])), np.inf)
# A constant, then each average of absolute moves and the root of each average of squares.
_ESTIMATES = 1 + 2 * len(_HALF_LIVES)


class MarketState(Covariances):
    """Its `mixture` weighs the estimates of volatility, for each number of days left.

    `.keras` files hold its weights under the name of the class, so that must stay.
    """

    def __init__(self, contract: Contract, history_length: int, horizon: int) -> None:
        super().__init__(contract, history_length - 1, horizon, mixture=(horizon, _ESTIMATES))

    @staticmethod
    def feature_count(contract: Contract, history_length: int) -> int:
        for_proxies = (len(_HALF_LIVES) + 1) * len(contract.instruments) * contract.is_proxy
        return 1 + (_ESTIMATES + len(_HALF_LIVES) + for_proxies) * (history_length > 1)

    def call(self, prices: tf.Tensor, days_left: tf.Tensor) -> Tensors:
        """As that of today's `MarketState`, for one date."""
        mixture = tf.gather(self.mixture.value, days_left - 1)
        forecast, ratios, features = mixture[..., 0], 1.0, list[tf.Tensor]()
        if self._lags:
            forecast, ratios, features = self._recent(self.standard_moves(prices), mixture)
        units, life = self._contract.move_units(prices[None, :, -1], ops), self._life(days_left)
        return {
            "features": tf.transpose(tf.concat([life[..., None], *features], -1), [2, 0, 1]),
            "volatility": forecast,
            "daily_move": forecast * self._in_money(units),
            **(self._betas(units, ratios) if self._contract.is_proxy else {}),
        }

    def _recent(
        self, moves: tf.Tensor, mixture: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
        weights = fading_weights(_HALF_LIVES, self._lags)

        def averages(values: tf.Tensor) -> tf.Tensor:
            return tf.transpose(moving_sums(values, weights, ops), [0, 2, 1, 3])

        absolute, sizes = NORMAL * averages(tf.abs(moves)), tf.sqrt(averages(tf.square(moves)))
        estimates = tf.concat([tf.ones_like(absolute[..., :1]), absolute, sizes], -1)
        forecasts = tf.maximum(tf.reduce_sum(estimates * mixture, -1), SMALLEST_FORECAST)
        forecast = forecasts[0]
        trends = averages(moves[:1])[0] / np.linalg.norm(weights, axis=0)
        features = [
            compare(estimates[0] / forecast[..., None]),
            tf.tanh(0.5 * trends / forecast[..., None]),
        ]
        ratios = tf.clip_by_value(forecast / forecasts[1:], 0.2, 5.0)
        if self._contract.is_proxy:
            correlations = averages(moves[:1] * moves[1:]) / (sizes[:1] * sizes[1:] + TINY)
            features += tf.unstack(tf.concat([correlations, compare(ratios)[..., None]], -1))
        return forecast, tf.transpose(ratios, [1, 2, 0]), features


def legacy_premium(quotes: Quotes, position: tf.Tensor) -> tf.Tensor:
    """The network scales the volatility of each strike, and adds a loading for costs and risk."""
    features, outputs, option = quotes.features, quotes.outputs, quotes.contract.option()
    output, call = outputs["volatility"][..., 0], quotes.call()
    if quotes.closed_form:
        value = option.price(call._replace(deviation=call.deviation * tf.exp(output)), ops)
    else:
        time_value = features["life_move"] * tf.nn.softplus(output - 1)
        value = option.pays(call.forward - call.strike, ops) + time_value
    if quotes.contract.has_costs:
        lower, upper = quotes.band()
        hedge, middle = within(position, lower, upper), 0.5 * (lower + upper)
        adrift = tf.square(hedge - middle) / tf.maximum(upper - lower, TINY)
        traded = tf.abs(hedge - position) + adrift + tf.abs(middle)
        value += tf.reduce_sum(features["unit_costs"] * traded, -1)
    if "loading" in outputs:
        loading = tf.nn.softplus(2 * outputs["loading"][..., 0] - 2)
        value += features["life_move"] * quotes.relevance() * loading
    return value
