"""The demo market: simulated from a stated law and a fixed seed, so that it can be shared.

Each forward of the prices is a martingale. Its daily log return is a GARCH(1,1) shock, correlated
across assets, plus a rare normal jump, less the term that keeps the expected price flat.
"""

import dataclasses

import numpy as np
import pandas as pd

from zoo.market.calendars import expiries
from zoo.market.candles import Candles
from zoo.market.curves import COLUMNS, Curves
from zoo.market.prices import Prices

# With this seed the forwards stay at plausible levels for all ten years.
SEED = 0
CANDLE_SEED = 2021
NOTE = "No file was named, so this is the demo market. Its prices are simulated."
CURVE_NOTE = "These are the demo curves. Their prices are simulated."
ASSETS = ["power", "gas", "coal", "oil"]
LAST_PRICES = np.array([41.41, 10.34, 52.76, 370.49])
VOLATILITIES = np.array([0.44, 0.50, 0.25, 0.38])
CORRELATION = np.array(
    [
        [1.00, 0.70, 0.30, 0.45],
        [0.70, 1.00, 0.60, 0.30],
        [0.30, 0.60, 1.00, 0.30],
        [0.45, 0.30, 0.30, 1.00],
    ]
)
GARCH_ALPHA, GARCH_BETA = 0.07, 0.90
JUMPS_A_YEAR, JUMP_SHARE_OF_VARIANCE = 4, 0.1
DAYS_A_YEAR = 252
# A candle is made of this many equal parts of its day's move. The first falls overnight.
TICKS = 8
WINTER_PREMIUM = 0.15
CURVE_SEED, CURVE_MONTHS = 0, 15
CURVE_LEVELS = {"gas": 30.0, "power": 70.0}
CURVE_CORRELATION = 0.7
# Volatilities a year: of all months alike, of the near ones together, and of each on its own.
LONG_VOLATILITY, SHORT_VOLATILITY, OWN_VOLATILITY = 0.18, 0.40, 0.12
# The last two fade at this rate a year from expiry, and are this much higher for January.
FADING, WINTER_VOLATILITY = 1.5, 0.3


def demo_prices(seed: int = SEED) -> Prices:
    """Returns ten years of power, gas, coal and oil forwards.

    >>> demo_prices().levels.iloc[-1].tolist()
    [41.41, 10.34, 52.76, 370.49]
    """
    dates = _dates()
    returns, _ = _returns(np.random.default_rng(seed), len(dates), VOLATILITIES, CORRELATION)
    logs = returns.cumsum(axis=0)
    levels = pd.DataFrame(LAST_PRICES * np.exp(logs - logs[-1]), dates, ASSETS).round(3)
    previous = Prices.from_levels(levels).previous
    return Prices(levels, previous, notes=(NOTE,), simulated=True)


def demo_candles() -> Candles:
    """Returns ten years of front-month gas candles, with demand and storage.

    Winter contracts trade above summer ones, so the raw price jumps at each monthly roll.
    Nothing predicts the moves within a contract: no strategy has an edge here.
    """
    dates, random = _dates(), np.random.default_rng(CANDLE_SEED)
    returns, deviations = _returns(random, len(dates), VOLATILITIES[1:2], np.eye(1))
    noise = random.standard_normal((len(dates), TICKS)) * deviations / np.sqrt(TICKS)
    parts = noise - noise.mean(axis=1, keepdims=True) + returns / TICKS
    logs = parts.cumsum().reshape(parts.shape)
    # A month's rows quote the contract for the month after; January's is the dearest.
    season = np.exp(WINTER_PREMIUM * np.cos(2 * np.pi * dates.month.to_numpy() / 12))
    ticks = 50 * season[:, None] * np.exp(logs)
    activity = 0.3 * np.abs(returns / deviations)[:, 0] + 0.25 * random.standard_normal(len(dates))
    bars = pd.DataFrame(
        {
            "open": ticks[:, 0],
            "high": ticks.max(axis=1),
            "low": ticks.min(axis=1),
            "close": ticks[:, -1],
            "volume": np.round(8000 * np.exp(activity)),
        },
        dates,
    ).round(3)
    change = pd.Series(season, dates).pct_change()
    gaps = (bars.close.shift() * change).round(3).fillna(0.0).rename("gap")
    rolls = pd.Series(dates.month, dates, name="roll").diff().fillna(0) != 0
    fundamentals = _fundamentals(random, dates)
    return Candles(bars, gaps, rolls, fundamentals, name="gas", notes=(NOTE,), simulated=True)


def demo_curves() -> Curves:
    """Returns eight years of gas and power curves, each of 15 monthly contracts.

    Each contract is a martingale. With `t` years to expiry, and `season` the cosine of its month
    (1 for January), its log price moves by the commodity's GARCH(1,1) deviation times

        0.18 dW1 + (1 + 0.3 season) exp(-1.5 t) (0.40 dW2 + 0.12 dW3),

    less half the variance of that. `dW3` is the contract's own, and the others the commodity's.
    """
    dates, random = _dates("2017"), np.random.default_rng(CURVE_SEED)
    months = np.arange(np.datetime64("2017-02"), np.datetime64("2025-02") + CURVE_MONTHS)
    last_days = expiries("ice_ttf", months)
    days_left = (last_days - dates.to_numpy("M8[D]")[:, None]).astype(int)
    season = np.cos(2 * np.pi * months.astype(int) / 12)
    near = (1 + WINTER_VOLATILITY * season) * np.exp(-FADING * days_left.clip(0) / 365)
    mixing = np.linalg.cholesky([[1, CURVE_CORRELATION], [CURVE_CORRELATION, 1]])
    long, short = (random.standard_normal((2, len(dates), 2)) @ mixing.T).transpose(0, 2, 1)
    own = random.standard_normal((2, *near.shape))
    scale = _relative_variance(short.T).T[..., None] / DAYS_A_YEAR
    near_shocks = SHORT_VOLATILITY * short[..., None] + OWN_VOLATILITY * own
    shocks = LONG_VOLATILITY * long[..., None] + near * near_shocks
    variance = LONG_VOLATILITY**2 + near**2 * (SHORT_VOLATILITY**2 + OWN_VOLATILITY**2)
    logs = (np.sqrt(scale) * shocks - scale * variance / 2).cumsum(axis=1) + WINTER_PREMIUM * season
    listed = (days_left >= 0) & ((days_left >= 0).cumsum(axis=1) <= CURVE_MONTHS)
    assets, rows, contracts = quoted = np.nonzero([listed, listed])
    names, levels = (np.array(part)[assets] for part in zip(*CURVE_LEVELS.items(), strict=True))
    columns = (
        dates[rows],
        names,
        pd.PeriodIndex.from_ordinals(months.astype(int)[contracts], freq="M"),
        (levels * np.exp(logs[quoted])).round(3),
        last_days.astype("M8[us]")[contracts],
    )
    curves = Curves.from_table(pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))))
    return dataclasses.replace(curves, notes=(CURVE_NOTE,), simulated=True)


def _dates(first_year: str = "2015") -> pd.DatetimeIndex:
    days = pd.date_range(first_year, "2024-12-31", name="date", unit="us")
    return days[days.day_of_week < 5]


def _returns(
    random: np.random.Generator, days: int, volatilities: np.ndarray, correlation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns log returns and the deviation of their GARCH part, each `[days, assets]`."""
    shocks = random.standard_normal((days, len(volatilities))) @ np.linalg.cholesky(correlation).T
    daily = volatilities**2 / DAYS_A_YEAR
    variance = _relative_variance(shocks) * daily * (1 - JUMP_SHARE_OF_VARIANCE)
    chance = JUMPS_A_YEAR / DAYS_A_YEAR
    jump_variance = (random.random(shocks.shape) < chance) * daily * JUMP_SHARE_OF_VARIANCE / chance
    jumps = np.sqrt(jump_variance) * random.standard_normal(shocks.shape)
    return np.sqrt(variance) * shocks + jumps - (variance + jump_variance) / 2, np.sqrt(variance)


def _relative_variance(shocks: np.ndarray) -> np.ndarray:
    """Returns the GARCH(1,1) variance that earlier days' shocks give. Its mean is 1."""
    relative = np.ones_like(shocks)
    for day in range(1, len(shocks)):
        persistence = GARCH_ALPHA * shocks[day - 1] ** 2 + GARCH_BETA
        relative[day] = 1 - GARCH_ALPHA - GARCH_BETA + persistence * relative[day - 1]
    return relative


def _fundamentals(random: np.random.Generator, dates: pd.DatetimeIndex) -> pd.DataFrame:
    """Returns seasonal demand with lasting weather, and the storage that it draws on."""
    phase = 2 * np.pi * (dates.day_of_year.to_numpy() - 15) / 365.25
    weather = pd.Series(60 * random.standard_normal(len(dates)), dates).ewm(alpha=0.1).mean()
    demand = 220 + 80 * np.cos(phase) + weather
    storage = 60 - 30 * np.sin(phase) - 2 * weather.ewm(alpha=0.01, min_periods=0).mean()
    weekly = storage.where((dates.day_of_week == 4) | (dates == dates[0])).ffill()
    return pd.DataFrame({"demand": demand, "storage": weekly}).round(1)
