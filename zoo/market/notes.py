"""What a user should know about the data. Notes go on model cards, so they hold no prices."""

import numpy as np
import pandas as pd

from zoo.tables.names import count, on_dates

STALE_ROWS = 5
# No market shuts for longer than the second of these, so rows are missing there.
LONG_GAP_DAYS, HOLE_DAYS = 7, 21
# In units of the mean absolute move of the surrounding quarter.
SPIKE_SIZE = 5.0
_QUARTER = 63


def span(days: pd.DatetimeIndex) -> str:
    return f"{count(len(days), 'row')} from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}"


def after_gaps(days: pd.DatetimeIndex, longest: int) -> pd.DatetimeIndex:
    return days[days.to_series().diff().dt.days > longest]


def calendar_notes(days: pd.DatetimeIndex) -> list[str]:
    findings = {
        f"Gaps of more than {LONG_GAP_DAYS} days end": after_gaps(days, LONG_GAP_DAYS),
        "Kept weekend rows": days[days.day_of_week >= 5],
    }
    return [f"{finding} {on_dates(found)}." for finding, found in findings.items() if len(found)]


def move_sizes(moves: pd.Series) -> pd.Series:
    """Returns moves in units of the mean absolute move of the surrounding quarter."""
    # Clipped, so that a bad print does not raise the bar that it is measured against.
    typical = moves.abs().clip(upper=moves.abs().quantile(0.95))
    return moves / typical.rolling(_QUARTER, center=True, min_periods=1).mean().replace(0, np.nan)


def price_notes(name: str, close: pd.Series, previous: pd.Series) -> list[str]:
    """Reports stale quotes, spikes and prices below zero. It mends none."""
    moves = (close - previous).iloc[1:]
    flat = moves == 0
    stale = flat & (flat.groupby((~flat).cumsum()).transform("sum") >= STALE_ROWS - 1)
    size = move_sizes(moves)
    after = size.shift(-1)
    spikes = (size.abs() > SPIKE_SIZE) & ((size + after).abs() < size.abs() / 3)
    findings = {
        f"stale quotes ({STALE_ROWS} or more equal prices in a row)": stale,
        "one-day spikes": spikes,
        "prices of zero or below": close <= 0,
    }
    return [
        f"{name!r} has {finding} {on_dates(found.index[found])}; kept."
        for finding, found in findings.items()
        if found.any()
    ]
