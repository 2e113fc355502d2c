"""The exchanges' rules for the last trading day of a monthly contract."""

import functools
from collections.abc import Callable
from typing import Any

import holidays
import numpy as np

EXCHANGES = ("nymex_ng", "nymex_cl", "nymex_ho", "ice_brent", "ice_nbp", "ice_ttf")
# Where NYMEX counted business days unlike the stock exchange, as the nearby series of gas and the
# expiries of crude show: it traded through Hurricane Sandy, and left out some eves and, until
# 2012, the day after Thanksgiving.
_NYMEX_OPEN = np.array(["2012-10-29", "2012-10-30"], "M8[D]")
_NYMEX_SHUT = [
    *np.array(["1999-12-31", "2004-12-31", "2007-12-24", "2010-12-31"], "M8[D]"),
    *(np.busday_offset(f"{year}-11", 3, "forward", "Thu") + 1 for year in range(1990, 2013)),
]


def expiries(rule: str, deliveries: np.ndarray) -> np.ndarray:
    """Returns the last trading day of each delivery month, given as a period's ordinal or a date.

    >>> [str(expiries(rule, np.array(["2020-05"], "M8[M]"))[0]) for rule in EXCHANGES[:5]]
    ['2020-04-28', '2020-04-21', '2020-04-30', '2020-03-31', '2020-04-29']
    """
    months = deliveries.astype("M8[M]")
    first, last = (int(year) + 1970 for year in months.astype("M8[Y]").astype(int)[[0, -1]])
    shut = np.concatenate([_holidays(rule[:3], year) for year in range(first - 1, last + 1)])
    if rule in ("nymex_ng", "nymex_cl"):
        shut = np.append(shut, _NYMEX_SHUT)
    start, month_before = months.astype("M8[D]"), (months - 1).astype("M8[D]")
    step: Callable[..., Any] = functools.partial(np.busday_offset, holidays=shut)
    if rule == "nymex_cl":
        return step(month_before + 24, -3, "backward")
    if rule == "ice_brent":
        # Trading never ends on the last business day of the year.
        current = step(month_before, np.where(months.astype(int) % 12 == 1, -2, -1), "forward")
        former = step(start - 15, -1, "backward")
        return np.where(months < np.datetime64("2016-03"), former, current)
    if rule == "nymex_ng":
        earlier = [months < np.datetime64(month) for month in ("1996-02", "1997-06")]
        return step(start, np.select(earlier, [-6, -5], -3), "forward")
    return step(start, -1 if rule == "nymex_ho" else -2, "forward")


@functools.cache
def _holidays(exchange: str, year: int) -> np.ndarray:
    if exchange == "ice":
        return np.array(list(holidays.country_holidays("GB", subdiv="ENG", years=year)), "M8[D]")
    stocks = np.array(list(holidays.financial_holidays("XNYS", years=year)), "M8[D]")
    return np.setdiff1d(stocks, _NYMEX_OPEN)
