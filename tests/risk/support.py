"""Small simulated curves of gas and oil, and books on them."""

import dataclasses

import numpy as np
import pandas as pd
from scipy.stats import norm

from zoo.instruments import read_book
from zoo.market import Curves
from zoo.risk import Assessment, BookConfig

TODAY = pd.Timestamp("2021-01-08")
DAILY = 0.02


def simulated(days=400, months=24, seed=0, last=TODAY):
    """Log moves of 2% a day, nearly the same for all months. The assets' correlation is 0.6."""
    dates, random = pd.bdate_range(end=last, periods=days), np.random.default_rng(seed)
    delivery = pd.period_range(dates[0].to_period("M") + 1, dates[-1].to_period("M") + months + 1)
    expiry = ((delivery - 1).start_time + pd.Timedelta(days=25) - pd.offsets.BDay()).to_numpy()
    common = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], days)
    is_live = dates.to_numpy()[:, None] <= expiry
    rows, columns = np.nonzero(is_live & (is_live.cumsum(1) <= months))
    tables = []
    for asset, level, shared in zip(("NG", "CL"), (3.0, 50.0), common.T, strict=True):
        moves = DAILY * (0.99 * shared[:, None] + 0.141 * random.standard_normal(is_live.shape))
        prices = level * np.exp(moves.cumsum(0) - moves.sum(0))
        terms = {"delivery": delivery[columns], "price": prices[rows, columns]}
        tables.append(
            pd.DataFrame({"date": dates[rows], "asset": asset, **terms, "expiry": expiry[columns]})
        )
    return Curves.from_table(pd.concat(tables, ignore_index=True))


# On the last date every month of gas is at 3, and of oil at 50.
CURVES = simulated()


def with_prices(curves, row, asset, rank, price):
    prices = curves.prices.copy()
    prices[row, curves.assets.index(asset), rank] = price
    return dataclasses.replace(curves, prices=prices, accept_data=True)


def book_of(curves=CURVES, date=None, fx=None, **columns):
    columns = {"asset": "NG", "delivery": "2021-03", "quantity": 1, **columns}
    count = max(len(value) if isinstance(value, list) else 1 for value in columns.values())
    return read_book(pd.DataFrame(columns, range(count)), curves, date=date, fx=fx)


def assess(curves=CURVES, config=None, sources=None, **columns):
    config = BookConfig(**{"horizon": (1,), **(config or {})})
    return Assessment(book_of(curves, **columns), curves, config, **(sources or {}))


def black(sign, forward, strike, volatility, days, rate=0.0):
    deviation = volatility * np.sqrt(days / 365)
    d1 = np.log(forward / strike) / deviation + deviation / 2
    price = sign * (forward * norm.cdf(sign * d1) - strike * norm.cdf(sign * (d1 - deviation)))
    return price * np.exp(-rate * days / 365)
