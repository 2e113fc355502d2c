"""What the hedger reads in the price history, before it knows the strike."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.contract import Contract
from zoo.pricing.formulas import TINY, basket_volatility
from zoo.signature import Tensors

# Of the moving averages: half-lives of 3, 11 and 46 days, and the plain mean of the history.
DECAYS = np.array([0.8, 0.94, 0.985, 1.0])
# A constant, then each average of absolute moves and the root of each average of squares.
ESTIMATES = 1 + 2 * len(DECAYS)
# Bounds, in multiples of the generator's volatility, on a move and on a forecast.
LARGEST_MOVE = 1000.0
SMALLEST_FORECAST = 0.02


def feature_count(contract: Contract, history_length: int) -> int:
    for_proxies = (len(DECAYS) + 1) * len(contract.instruments) if contract.is_proxy else 0
    return 1 + (ESTIMATES + len(DECAYS) + for_proxies if history_length > 1 else 0)


class MarketState(keras.layers.Layer):
    """Forecasts the underlying's volatility, and describes the history in bounded, unitless inputs.

    The forecast is a weighted sum of volatility estimates, so it keeps rising with them however
    wild the market gets. The network only corrects it by a factor.

    Attributes:
        covariance: Of the generator's daily moves.
        mixture: The weight of each estimate, for each number of days left.
        regression: Each asset's move on the instruments' moves, `[assets, instruments]`.
    """

    def __init__(self, contract: Contract, history_length: int, horizon: int) -> None:
        super().__init__(name="market_state")
        self._contract, self._lags, self._horizon = contract, history_length - 1, horizon
        assets, instruments = len(contract.assets), len(contract.instruments)
        fixed = {"initializer": "zeros", "trainable": False}
        self.covariance = self.add_weight((assets, assets), name="covariance", **fixed)
        self.mixture = self.add_weight((horizon, ESTIMATES), name="mixture", **fixed)
        self.regression = self.add_weight((assets, instruments), name="regression", **fixed)
        self.built = True

    def standard_moves(self, prices: tf.Tensor) -> tf.Tensor:
        """Returns moves over the generator's volatility: `[series, paths, rows - 1]`.

        The first series is the underlying's. For a proxy hedge the instruments' follow.
        """
        contract = self._contract
        units, moves = contract.move_units(prices[:, :-1], ops), prices[:, 1:] - prices[:, :-1]
        spread = basket_volatility(units * contract.legs, self.covariance.value, ops)
        series = (contract.option().level(moves, ops) / spread)[None]
        if contract.is_proxy:
            each = contract.of_instruments(moves / (units * self.volatilities() + TINY), ops)
            series = tf.concat([series, tf.transpose(each, [2, 0, 1])], 0)
        return tf.clip_by_value(series, -LARGEST_MOVE, LARGEST_MOVE)

    def estimates(self, moves: tf.Tensor) -> tf.Tensor:
        """Returns volatility estimates of standard moves: `[series, dates, paths, ESTIMATES]`."""
        absolute = self._averages(tf.abs(moves)) * (np.pi / 2) ** 0.5
        squares = tf.sqrt(self._averages(tf.square(moves)))
        return tf.concat([tf.ones_like(absolute[..., :1]), absolute, squares], -1)

    def call(self, prices: tf.Tensor, days_left: tf.Tensor) -> Tensors:
        """Describes each date that has a whole history.

        Args:
            prices: `[paths, history_length + dates - 1, assets]`.
            days_left: int32, `[dates, paths]` or `[dates, 1]`.

        Returns:
            The network's `features`, `[features, dates, paths]`, and tensors `[dates, paths, ...]`:
            `volatility`, the forecast over the generator's; `daily_move`, the same in money; and
            for a proxy hedge each instrument's `beta` and `beta_unit`, that at a correlation of 1.
        """
        contract, today = self._contract, tf.transpose(prices[:, self._lags :], [1, 0, 2])
        zeros, mixture = tf.zeros_like(today[..., 0]), tf.gather(self.mixture.value, days_left - 1)
        life = 2 * tf.sqrt(tf.cast(days_left, tf.float32) / self._horizon) - 1 + zeros
        if self._lags:
            forecast, ratios, features = self._recent(self.standard_moves(prices), mixture)
        else:
            forecast, ratios, features = mixture[..., 0] + zeros, 1.0, []
        units = contract.move_units(today, ops)
        volatility = basket_volatility(units * contract.legs, self.covariance.value, ops)
        return {
            "features": tf.transpose(tf.concat([life[..., None], *features], -1), [2, 0, 1]),
            "volatility": forecast,
            "daily_move": forecast * volatility,
            **(self._betas(units, ratios) if contract.is_proxy else {}),
        }

    def _recent(
        self, moves: tf.Tensor, mixture: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, list[tf.Tensor]]:
        """Returns the forecast, its ratio to each proxy instrument's own, and the features."""
        estimates = self.estimates(moves)
        forecasts = tf.maximum(tf.reduce_sum(estimates * mixture, -1), SMALLEST_FORECAST)
        forecast = forecasts[0]
        trends = self._averages(moves[:1])[0] / np.linalg.norm(self._kernel(1), axis=0)
        features = [
            _compare(estimates[0] / forecast[..., None]),
            tf.tanh(0.5 * trends / forecast[..., None]),
        ]
        ratios = tf.clip_by_value(forecast / forecasts[1:], 0.2, 5.0)
        if self._contract.is_proxy:
            sizes = estimates[..., -len(DECAYS) :]
            correlations = self._averages(moves[:1] * moves[1:]) / (sizes[:1] * sizes[1:] + TINY)
            features += tf.unstack(tf.concat([correlations, _compare(ratios)[..., None]], -1))
        return forecast, tf.transpose(ratios, [1, 2, 0]), features

    def _betas(self, units: tf.Tensor, volatility_ratios: tf.Tensor) -> Tensors:
        contract = self._contract
        untraded = units * (
            contract.legs * np.isin(contract.assets, contract.instruments, invert=True)
        )
        per_unit = volatility_ratios / contract.of_instruments(units, ops)
        exposure = tf.reduce_sum(untraded[..., None] * self.regression.value, -2)
        size = basket_volatility(untraded, self.covariance.value, ops)[..., None]
        return {
            "beta": per_unit * exposure,
            "beta_unit": per_unit * size / contract.of_instruments(self.volatilities(), ops),
        }

    def volatilities(self) -> tf.Tensor:
        return tf.sqrt(tf.linalg.diag_part(self.covariance.value))

    def _averages(self, values: tf.Tensor) -> tf.Tensor:
        """Turns `[series, paths, rows]` into `[series, dates, paths, decays]`, in one product."""
        series, _, rows = values.shape
        dates = rows - self._lags + 1
        averages = tf.matmul(values, self._kernel(dates).astype(np.float32))
        return tf.transpose(tf.reshape(averages, [series, -1, dates, len(DECAYS)]), [0, 2, 1, 3])

    def _kernel(self, dates: int) -> np.ndarray:
        weights = DECAYS ** np.arange(self._lags)[::-1, None]
        weights = weights / weights.sum(0)
        shifted = [np.pad(weights, [(date, dates - 1 - date), (0, 0)]) for date in range(dates)]
        return np.concatenate(shifted, 1)


def _compare(ratio: tf.Tensor) -> tf.Tensor:
    """Is close to the log of a ratio near one, and stays within 2 of zero."""
    return 2 - 4 / (ratio + 1)
