"""On which days a market trades, judged from its own dates."""

import numpy as np
import pandas as pd

# The conventions for five and for seven days a week.
WEEKDAYS_A_YEAR, DAYS_A_YEAR = 252, 365


def days_a_year(dates: pd.DatetimeIndex) -> int:
    """Returns the rows in a year, by which to annualise. Holes in the data do not count.

    >>> [days_a_year(pd.date_range("2020", periods=99, freq=step)) for step in ("B", "D", "W")]
    [252, 365, 52]
    """
    steps = np.diff(dates.to_numpy()) / np.timedelta64(1, "D")
    if not len(steps):
        return WEEKDAYS_A_YEAR
    rate = DAYS_A_YEAR / steps[steps <= 6 * np.median(steps)].mean()
    # Holidays, and where in the week the dates begin, move the rate this far.
    return WEEKDAYS_A_YEAR if 220 <= rate <= 280 else DAYS_A_YEAR if rate >= 350 else round(rate)


def trading_week(dates: pd.DatetimeIndex) -> tuple[bool, ...]:
    """Marks the days from Monday on which the market has lately been open in most weeks."""
    counts = np.bincount(dates[-63:].day_of_week, minlength=7)
    # In under four weeks, one holiday would pass for a day that is always closed.
    week = 2 * counts > counts.max() if len(dates) >= 28 else (np.arange(7) < 5) | (counts > 1)
    return tuple(week.tolist())


def next_day(dates: pd.DatetimeIndex) -> pd.Timestamp:
    """Returns the trading day after the last date, were it no holiday.

    >>> [f"{next_day(pd.date_range(None, '2021-01-08', 30, step)):%a}" for step in ("B", "D")]
    ['Mon', 'Sat']
    """
    return dates[-1] + pd.offsets.CustomBusinessDay(weekmask=trading_week(dates))
