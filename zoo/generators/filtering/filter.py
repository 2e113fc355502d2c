"""The filter: from moves to shocks that a generator can learn, and back from today's market."""

from collections.abc import Callable
from statistics import NormalDist

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.filtering.correlation import Correlation
from zoo.generators.filtering.market import LARGEST_SHOCK, Market
from zoo.generators.filtering.tails import Tails
from zoo.generators.filtering.volatility import MEMORY, Forecaster, apply_volatility, remember
from zoo.generators.noise import normals
from zoo.generators.windows import overlapping

YEAR = 252
VOLATILITY_OF_VOLATILITY = 0.2
_PULL = 0.3
_CALIBRATION_ORIGINS = 250
_CALIBRATION_PATHS = 64


def memory(rows: int) -> int:
    """Returns how many moves the filter looks back on: a year, or less on a short history."""
    return min(YEAR, rows // 3)


class VolatilityFilter(keras.layers.Layer):
    """Divides moves by the volatility known the day before, and multiplies it back along a path.

    Args:
        forecaster: Gives that volatility.
        days: Moves that it looks back on.
        drift: Whether the shocks keep their mean.
        recolour: Whether the shocks get today's correlations, and bands that cover.
        reshape: Whether they first get the real tails.
        volatility_of_volatility: Deviation of each path's own error in log volatility.
    """

    def __init__(
        self,
        forecaster: Forecaster,
        *,
        assets: int,
        days: int,
        horizon: int,
        drift: bool,
        recolour: bool = True,
        reshape: bool = False,
        volatility_of_volatility: float = VOLATILITY_OF_VOLATILITY,
    ) -> None:
        super().__init__()
        self.forecaster, self.assets, self.days, self.horizon = forecaster, assets, days, horizon
        self.drift, self.volatility_of_volatility = drift, volatility_of_volatility
        self.tails = Tails(assets, horizon) if reshape else None
        self.correlation = Correlation(assets, horizon) if recolour else None
        # Training's mean absolute move, its shocks' size and its paths' excess of log volatility.
        self.unit, self.shock_size, self.bias = (
            self.add_weight((assets, 1), start, trainable=False)
            for start in ("ones", "ones", "zeros")
        )
        self.built = True

    def fit(
        self,
        moves: np.ndarray,
        *,
        coverage: float,
        learn_forecaster: Callable[[Market, np.ndarray], None],
        learn_shocks: Callable[[np.ndarray, int], np.ndarray],
        seed: tf.Tensor,
    ) -> None:
        """Fits itself, and the generator inside it, to moves `[days, assets]`.

        Args:
            coverage: Share of training windows that the 90% band at the horizon should cover.
            learn_forecaster: Takes each day's `Market` and the next moves, `[assets, days]`.
            learn_shocks: Trains on shocks `[days, assets]`, and draws that many windows of them,
                `[horizon, assets, paths]`.
        """
        self.unit.assign(np.abs(moves).mean(axis=0)[:, None])
        pasts = overlapping(moves[:-1], self.days).transpose(1, 2, 0)
        # In pieces, since the overlapping years of a long, wide table would fill the memory.
        pieces = np.array_split(pasts, 1 + pasts.size // 2**22, axis=2)
        states = [tf.stack(remember(tf.constant(piece) / self.unit)[0]) for piece in pieces]
        market = Market(*tf.unstack(tf.concat(states, 2))).lifted(keras.ops)
        following = moves[self.days :]
        in_units = following.T / self.unit.numpy()
        learn_forecaster(market, in_units)

        residuals = self._residuals(market, in_units).numpy()
        limit = LARGEST_SHOCK * _size(residuals)
        self.shock_size.assign(_size(residuals.clip(-limit, limit)))
        shocks = (residuals.clip(-limit, limit) / self.shock_size.numpy()).T
        futures = overlapping(following, self.horizon).transpose(1, 2, 0)
        rows = np.arange(futures.shape[2])[:: -(-futures.shape[2] // _CALIBRATION_ORIGINS)]
        drawn = learn_shocks(shocks, _CALIBRATION_ORIGINS * _CALIBRATION_PATHS)
        if self.tails:
            self.tails.fit(drawn, shocks)
        if self.correlation:
            shaped = self.tails(drawn).numpy() if self.tails else drawn
            self.correlation.fit(shaped, market.surprise.numpy().T)
        self._calibrate(pasts[..., rows], futures[..., rows], drawn, coverage, seed)

    def condition(self, past: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns a state `[k, assets, B]`, and the shocks of the moves past the first `days`."""
        market, surprises = remember(past[: self.days] / self.unit)
        shocks = [past[:0]]
        for move in tf.unstack(past[self.days :] / self.unit):
            shocks.append(self._residuals(market.lifted(keras.ops), move)[None] / self.shock_size)
            market = self.forecaster.advance(market, move)
        maps = [self.correlation.condition(surprises)] if self.correlation else []
        return tf.concat([tf.stack(market), *maps], axis=0), tf.concat(shocks, axis=0)

    def call(
        self, shocks: tf.Tensor, state: tf.Tensor, *, steps: tf.Tensor, seed: tf.Tensor
    ) -> tf.Tensor:
        """Turns whole windows of shocks, `[days, assets, paths]`, into the first `steps` moves."""
        today, paths = Market(*tf.unstack(state[:MEMORY], MEMORY)), tf.shape(state)[2]
        windows = tf.reshape(shocks, [-1, self.horizon, self.assets, paths])
        if self.tails:
            windows = self.tails.call(windows)
        if self.correlation:
            windows = self.correlation.call(windows, state[MEMORY:])
            windows = windows + self.correlation.mean if self.drift else windows
        lifted = today.lifted(keras.ops)
        return self.unit * apply_volatility(
            self.forecaster,
            lifted,
            tf.reshape(windows, [-1, self.assets, paths])[:steps] * self.shock_size,
            # One error for all assets: an error each would widen the spreads of close ones.
            error=self.volatility_of_volatility * normals([1, paths], seed, 1),
            bias=self.bias.value,
            lasting=self.forecaster.call(lifted.at_rest()),
            long_run=self.forecaster.call(today.at_rest()),
            pull=_PULL,
            horizon=self.horizon,
        )

    def _residuals(self, market: Market, moves: tf.Tensor) -> tf.Tensor:
        mean = self.forecaster.expected_move(market)
        return moves / self.forecaster.call(market) - (0.0 if mean is None else mean)

    def _calibrate(
        self,
        pasts: np.ndarray,
        real: np.ndarray,
        drawn: np.ndarray,
        coverage: float,
        seed: tf.Tensor,
    ) -> None:
        """Matches paths to the moves `[horizon, assets, dates]` that followed some training dates.

        First their volatility, which runs high when a daily model is iterated. Then the least
        widening at which the 90% band covers enough.
        """
        each = drawn.shape[2] // real.shape[2]
        state = tf.repeat(self.condition(tf.constant(pasts))[0], each, axis=2)
        shocks = tf.constant(drawn[..., : state.shape[2]])

        def paths() -> np.ndarray:
            moves = self.call(shocks, state, steps=self.horizon, seed=seed)
            return moves.numpy().reshape(*real.shape, each)

        realised, forecast = (np.sqrt(np.square(x).mean(axis=0)) for x in (real, paths()))
        bias = np.log(forecast.mean(axis=(1, 2)) / np.maximum(realised.mean(axis=1), 1e-3))
        # The error grows over the horizon and feeds back, which together pass it on about once.
        self.bias.assign(np.clip(bias, -0.3, 0.3)[:, None])
        if not self.correlation:
            return
        totals = paths().sum(axis=0)
        # One date's few paths give its deviation; all dates together give the band's shape.
        middle, deviation = totals.mean(axis=2), np.maximum(totals.std(axis=2), 1e-6)
        standard = np.abs(totals - middle[..., None]) / deviation[..., None]
        half_width = deviation * np.quantile(standard, 0.9, axis=(1, 2))[:, None]
        misses = np.abs(real.sum(axis=0) - self.drift * middle) / np.maximum(half_width, 1e-6)
        # Each asset has few independent windows, so it goes half-way to the common figure.
        needed = (np.quantile(misses, coverage, axis=1) + np.quantile(misses, coverage)) / 2
        # Tame training years are no promise, so it is at least what normal outcomes would need.
        least = max(1, NormalDist().inv_cdf((1 + coverage) / 2) / NormalDist().inv_cdf(0.95))
        self.correlation.widening.assign(np.clip(needed, least, 2)[:, None])


def _size(values: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.mean(np.square(values), axis=1, keepdims=True)), 1e-3)
