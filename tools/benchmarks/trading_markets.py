"""Simulated markets whose best policy is known, to see what the agents can find."""

import dataclasses
import itertools

import numpy as np
import pandas as pd

from zoo.market.candles import Candles
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import POSITIONS

# NBP's daily move and the paper's cost, in p/therm.
VOLATILITY = 1.2
COST = 0.1
# Daily drift for each deviation of the signal, in volatilities: about a Sharpe ratio of 2 for
# the best policy, after costs and rolls.
STRENGTHS = {"return_1m": 0.235, "storage": 0.151, "martingale": 0.0}
FUNDAMENTALS = ("demand", "storage", "production", "imports")
_TICKS = 5
_MONTH = 21


@dataclasses.dataclass(frozen=True, eq=False)
class PlantedMarket:
    """`signal` is known at each day's open, and the next move's drift is proportional to it."""

    candles: Candles
    signal: np.ndarray

    def best_sharpe(self, rows: np.ndarray) -> float:
        """Trades the true signal, entering and leaving at the levels that turn out best here."""
        signal, held = self.signal[rows, None, None], np.array(POSITIONS)
        levels = itertools.combinations_with_replacement(np.linspace(-0.6, 1.4, 21), 2)
        leave, enter = np.array([pair for pair in levels if sum(pair) >= 0]).T[..., None]
        targets = np.where(np.abs(signal) > enter, np.sign(signal), held * (signal * held > leave))
        return float(Ledger.of(self.candles, rows, COST).sharpe(follow(targets)).max())


def planted_market(feature: str, days: int, seed: int) -> PlantedMarket:
    """Simulates monthly contracts in contango, with a drift set by one feature.

    Under `return_1m` the last month's return reverses. Under `storage` one of four persistent
    fundamentals leads the price. A `martingale` has the same fundamentals and no drift.
    """
    random = np.random.default_rng(seed)
    ticks = random.normal(0, VOLATILITY / _TICKS**0.5, (days, _TICKS))
    series = random.standard_normal((days, len(FUNDAMENTALS)))
    # A row runs from the day's open through its close, and then overnight to the next open.
    path, signal = np.zeros((days, _TICKS + 1)), np.zeros(days)
    for day in range(1, days):
        series[day] = 0.9 * series[day - 1] + (1 - 0.9**2) ** 0.5 * series[day]
        start = path[day - 1, -1]
        signal[day] = series[day, FUNDAMENTALS.index("storage")]
        if feature == "return_1m":
            signal[day] = (path[max(day - _MONTH, 0), -2] - start) / (VOLATILITY * _MONTH**0.5)
        steps = ticks[day] + STRENGTHS[feature] * VOLATILITY * signal[day] / _TICKS
        path[day] = start + np.concatenate([[0], steps.cumsum()])

    dates = pd.bdate_range("1950-01-02", periods=days, name="date")
    rolls = pd.Series(np.arange(1, days + 1) % _MONTH == 0, dates)
    gaps = rolls * random.normal(1.0, 2.0, days)
    session = 500 + path[:, :-1] + gaps.cumsum().to_numpy()[:, None]
    bars = {
        "open": session[:, 0],
        "high": session.max(axis=1),
        "low": session.min(axis=1),
        "close": session[:, -1],
        "volume": random.lognormal(8, 0.4, days).round(),
    }
    fundamentals = pd.DataFrame(series, dates, FUNDAMENTALS)
    if feature == "return_1m":
        fundamentals = fundamentals[[]]
    candles = Candles(pd.DataFrame(bars, dates), gaps, rolls, fundamentals, simulated=True)
    return PlantedMarket(candles, signal)
