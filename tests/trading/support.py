"""Small markets and settings. Tests that share a config and a width share one compilation."""

import dataclasses

import numpy as np
import pandas as pd

from zoo.market import Candles
from zoo.trading import TraderConfig

# The penalty is light, so that agents trained on a year or two still react to what they see.
DQN = TraderConfig(cost=0.1, members=3, steps=1000, penalty=0.4)
APEX = dataclasses.replace(DQN, agent="apex")


def candles_of(opens, closes, gaps):
    dates = pd.bdate_range("2020-01-01", periods=len(opens), name="date")
    bars = pd.DataFrame({"open": opens, "high": 0, "low": 0, "close": closes, "volume": 1}, dates)
    gaps = pd.Series(gaps, dates, dtype=float)
    return Candles(bars.astype(float), gaps, gaps != 0, pd.DataFrame(index=dates))


def every_day(candles):
    """Dates the same rows seven days a week."""
    dates = pd.date_range(candles.dates[0], periods=len(candles), name="date")
    tables = ("bars", "gaps", "rolls", "fundamentals")
    return dataclasses.replace(candles, **{k: getattr(candles, k).set_axis(dates) for k in tables})


def scrambled(candles, date):
    """Redraws all that is unknown at the open of `date`."""
    random, row = np.random.default_rng(1), candles.dates.get_loc(date)
    bars, gaps, rolls = candles.bars.copy(), candles.gaps.copy(), candles.rolls.copy()
    fundamentals, later = candles.fundamentals.copy(), len(candles) - row - 1
    bars.iloc[row, 1:] = random.uniform(1, 900, 4)
    bars.iloc[row + 1 :] = random.uniform(1, 900, (later, 5))
    rolls.iloc[row + 1 :] = random.random(later) < 0.2
    gaps.iloc[row + 1 :] = random.normal(0, 30, later) * rolls.iloc[row + 1 :]
    fundamentals.iloc[row + 1 :] = random.normal(0, 30, (later, fundamentals.shape[1]))
    return dataclasses.replace(
        candles, bars=bars, gaps=gaps, rolls=rolls, fundamentals=fundamentals, accept_data=True
    )
