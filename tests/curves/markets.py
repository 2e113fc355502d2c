"""Small curves from a two-factor law, with a volatility that a test may change."""

import numpy as np
import pandas as pd

from zoo.market import Curves

LAW = {"short_volatility": 0.45, "long_volatility": 0.2, "speed": 1.6, "rho": 0.3}


def two_factor_table(days, months=8, *, seed=0, asset="NG", scale=1.0, own=0.0):
    """`own` is the daily deviation of each contract's own noise, by its month of delivery."""
    random, dates = np.random.default_rng(seed), pd.bdate_range("2001-01-01", periods=days)
    delivery = pd.period_range("2001-02", periods=days // 21 + months + 2, freq="M")
    expiry = delivery.start_time - pd.offsets.BDay(3)
    left = np.busday_count(dates.to_numpy("M8[D]")[:, None], expiry.to_numpy("M8[D]"))
    short, long, speed, rho = LAW.values()
    first, second = random.multivariate_normal([0, 0], [[1, rho], [rho, 1]], days).T[..., None]
    moves = (short * np.exp(-speed * left.clip(0) / 252) * first + long * second) / 252**0.5
    moves += np.broadcast_to(own, 12)[delivery.month - 1] * random.standard_normal(moves.shape)
    listed = (left >= 0) & (np.cumsum(left >= 0, axis=1) <= months)
    prices = 3 * np.exp(np.cumsum(moves * np.reshape(scale, (-1, 1)) * listed, axis=0))
    rows, columns = np.nonzero(listed)
    return pd.DataFrame(
        {
            "date": dates[rows],
            "asset": asset,
            "delivery": delivery[columns],
            "price": prices[rows, columns],
            "expiry": expiry[columns],
        }
    )


def curves_of(*tables):
    return Curves.from_table(pd.concat(tables), simulated=True)
