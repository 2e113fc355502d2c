"""What the hedger reads in the price history, before it knows the strike."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.contract import Contract
from zoo.hedging.deliveries import pace, paced_steps
from zoo.hedging.forecast import (
    LIFT,
    SPREAD_LIFT,
    Forecast,
    fading_weights,
    moving_sums,
    pooled_forecast,
)
from zoo.pricing.formulas import TINY, basket_volatility
from zoo.signature import Tensors

# Bounds, in multiples of the generator's volatility, on a move and on a forecast.
LARGEST_MOVE = 1000.0
SMALLEST_FORECAST = 0.02
_CORRELATION_HALF_LIVES = (11.0, 46.0, np.inf)
# Bounds on a spread's `base`, in notionals. At the upper one it is as good as normal.
_BASES = (0.5, 30.0)


class Covariances(keras.layers.Layer):
    """How the generator's assets move together, and what follows from that at given prices.

    Attributes:
        covariance: Of its daily moves.
        regression: Each asset's move on the instruments' moves, `[assets, instruments]`.
        mixture: Weights of the volatility forecast, which a subclass gives their meaning.
    """

    def __init__(self, contract: Contract, lags: int, horizon: int, mixture: tuple) -> None:
        super().__init__(name="market_state")
        self._contract, self._lags, self._horizon = contract, lags, horizon
        assets, instruments = len(contract.assets), len(contract.instruments)
        self.covariance = self._fixed("covariance", assets, assets)
        self.mixture = self._fixed("mixture", *mixture)
        self.regression = self._fixed("regression", assets, instruments)
        self.built = True

    def standard_moves(self, prices: tf.Tensor) -> tf.Tensor:
        """Returns moves over the generator's volatility: `[series, paths, rows - 1]`.

        The first series is the underlying's. For a proxy hedge the instruments' follow.
        """
        contract = self._contract
        units, moves = contract.move_units(prices[:, :-1], ops), prices[:, 1:] - prices[:, :-1]
        series = (contract.option().level(moves, ops) / self._in_money(units))[None]
        if contract.is_proxy:
            each = contract.of_instruments(moves / (units * self.volatilities() + TINY), ops)
            series = tf.concat([series, tf.transpose(each, [2, 0, 1])], 0)
        return tf.clip_by_value(series, -LARGEST_MOVE, LARGEST_MOVE)

    def volatilities(self) -> tf.Tensor:
        return tf.sqrt(tf.linalg.diag_part(self.covariance.value))

    def _in_money(self, units: tf.Tensor) -> tf.Tensor:
        """Returns the underlying's daily deviation under the generator."""
        return basket_volatility(units * self._contract.legs, self.covariance.value, ops)

    def _life(self, days_left: tf.Tensor) -> tf.Tensor:
        return 2 * tf.sqrt(tf.cast(days_left, tf.float32) / self._horizon) - 1

    def _betas(self, units: tf.Tensor, volatility_ratios: tf.Tensor) -> Tensors:
        """Returns each instrument's `beta`, and `beta_unit`, that at a correlation of 1."""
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

    def _fixed(self, name: str, *shape: int) -> keras.Variable:
        return self.add_weight(shape, "zeros", name=name, trainable=False)


class MarketState(Covariances):
    """Forecasts the underlying's volatility, and describes the history in bounded, unitless inputs.

    Volatilities are in multiples of the generator's.

    Attributes:
        mixture: The weights of the pooled forecast and of a constant.
        usual: The size of each series' moves in the training period.
        steepness: How fast volatility rises as a contract nears its last day.
        trust: The weights of the forecast and of the implied volatility, where there is one.
    """

    def __init__(self, contract: Contract, history_length: int, horizon: int) -> None:
        super().__init__(contract, history_length - 1, horizon, mixture=(2,))
        self.usual = self._fixed("usual", 1 + len(contract.instruments) * contract.is_proxy, 1, 1)
        self.steepness, self.trust = self._fixed("steepness"), self._fixed("trust", 2)

    @staticmethod
    def feature_count(contract: Contract, history_length: int) -> int:
        each = (len(_CORRELATION_HALF_LIVES) + 1) * contract.is_proxy
        return 1 + (2 + each * len(contract.instruments)) * (history_length > 1)

    def call(
        self,
        prices: tf.Tensor,
        days_left: tf.Tensor,
        contract_days: tf.Tensor | None = None,
        implied_vol: tf.Tensor | None = None,
    ) -> Tensors:
        """Describes each date that has a whole history.

        Args:
            prices: `[paths, history_length + dates - 1, assets]`.
            days_left: int32, `[dates, paths]` or `[dates, 1]`.
            contract_days: Steps from the first date to the contracts' last, `[paths]`.
            implied_vol: `[paths]`, and 0 where there is none.

        Returns:
            The network's `features`, `[features, dates, paths]`, and tensors `[dates, paths, ...]`:
            `volatility`, the forecast over the life; `daily_move`, the same in money; `next_move`,
            that of the next step alone; the `notional`; and any `base` and betas.
        """
        contract, today = self._contract, tf.transpose(prices[:, self._lags :], [1, 0, 2])
        units, life = contract.move_units(today, ops), tf.cast(days_left, tf.float32)
        in_money, steps, speed = self._in_money(units), life, 1.0
        if contract_days is not None:
            left = tf.cast(contract_days, tf.float32) - tf.range(float(today.shape[0]))[:, None]
            steps, speed = (
                paced_steps(left, life, self.steepness.value),
                pace(left, self.steepness.value),
            )
        moves = self.paced_moves(prices, contract_days)
        forecasts = self._forecasts(moves, tf.zeros_like(in_money))
        forecast = Forecast(*(part[0] for part in forecasts))
        if implied_vol is not None:
            implied = implied_vol * tf.abs(contract.option().level(today, ops)) / (in_money * speed)
            own, other = tf.unstack(self.trust.value)
            forecast = forecast.scaled(tf.where(implied > 0, own, 1.0), other * implied)
        volatility = forecast.deviation(steps, ops) / tf.sqrt(life)
        features = [self._life(days_left) + tf.zeros_like(volatility)]
        if self._lags:
            features += [compare(volatility), compare(forecast.recent / forecast.lasting)]
        state = {
            "volatility": volatility,
            "daily_move": volatility * in_money,
            "next_move": forecast.recent * speed * in_money,
            "notional": contract.notional(today, ops),
        }
        if contract.is_lognormal:
            state["base"] = self._base(units * contract.legs)
        if contract.is_proxy:
            sizes = forecasts.deviation(self._horizon / 2, ops)
            ratios = tf.clip_by_value(sizes[0] / sizes[1:], 0.2, 5.0)
            state |= self._betas(units, tf.transpose(ratios, [1, 2, 0]))
            if self._lags:
                features += [*tf.unstack(compare(ratios)), *self._correlations(moves)]
        return {**state, "features": tf.stack(features)}

    def paced_moves(self, prices: tf.Tensor, contract_days: tf.Tensor | None) -> tf.Tensor:
        """Returns `standard_moves` without their rise towards the contracts' last day."""
        moves = self.standard_moves(prices)
        if contract_days is None:
            return moves
        ages = self._lags - tf.range(float(moves.shape[2]))
        return moves / pace(
            tf.cast(contract_days, tf.float32)[:, None] + ages, self.steepness.value
        )

    def pooled(self, moves: tf.Tensor) -> Forecast:
        """Forecasts from `paced_moves`, before the `mixture`: `[series, paths, dates]`."""
        markets = set(self._contract.commodities[: len(self._contract.underlying)])
        lift = SPREAD_LIFT if len(markets) > 1 else LIFT
        return pooled_forecast(moves, self._lags, self.usual.value, ops, lift)

    def _forecasts(self, moves: tf.Tensor, zeros: tf.Tensor) -> Forecast:
        """Gives `[series, dates, paths]`."""
        pooled = Forecast(*[zeros + tf.zeros_like(self.usual.value)] * 2)
        if self._lags:
            pooled = Forecast(*(tf.transpose(part, [0, 2, 1]) for part in self.pooled(moves)))
        mixed = pooled.scaled(*tf.unstack(self.mixture.value))
        return Forecast(*(tf.maximum(part, SMALLEST_FORECAST) for part in mixed))

    def _correlations(self, moves: tf.Tensor) -> list[tf.Tensor]:
        weights = fading_weights(_CORRELATION_HALF_LIVES, self._lags)
        sizes = tf.sqrt(moving_sums(tf.square(moves), weights, ops))
        products = moving_sums(moves[:1] * moves[1:], weights, ops)
        each = tf.transpose(products / (sizes[:1] * sizes[1:] + TINY), [0, 3, 2, 1])
        return [one for instrument in tf.unstack(each) for one in tf.unstack(instrument)]

    def _base(self, values: tf.Tensor) -> tf.Tensor:
        """Returns the lognormal price whose moves have the underlying's skew, negative if it
        leans the other way. For one leg, that is the leg itself."""
        if len(self._contract.underlying) == 1:
            return values[..., 0]
        notional = tf.reduce_max(tf.abs(values), -1) + TINY
        loadings = values / notional[..., None]
        pulls = tf.reduce_sum(self.covariance.value * loadings[..., None, :], -1)
        variance = tf.reduce_sum(loadings * pulls, -1, keepdims=True) + TINY
        skew = tf.reduce_sum(loadings * tf.square(pulls / variance), -1)
        size = tf.clip_by_value(1 / (tf.abs(skew) + TINY), *_BASES)
        return tf.where(skew < 0, -notional, notional) * size


def compare(ratio: tf.Tensor) -> tf.Tensor:
    """Is close to the log of a ratio near one, and stays within 2 of zero."""
    return 2 - 4 / (ratio + 1)
