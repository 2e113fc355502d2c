"""What a user should know about the data. Notes go on model cards, so they hold no prices."""

import numpy as np
import pandas as pd

from zoo.tables.names import count, on_dates

STALE_ROWS = 5
LONG_GAP_DAYS = 7
# In units of the mean absolute move of the surrounding quarter.
SPIKE_SIZE = 5.0
_QUARTER = 63


def span(days: pd.DatetimeIndex) -> str:
    return f"{count(len(days), 'row')} from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}"


def calendar_notes(days: pd.DatetimeIndex) -> list[str]:
    """Reports long gaps and weekend rows."""
    notes = []
    steps = days.to_series().diff().dt.days
    if len(gaps := steps[steps > LONG_GAP_DAYS]):
        notes.append(
            f"Long gaps, of up to {gaps.max():.0f} days, end {on_dates(gaps.index)}. "
            "Each counts as one step."
        )
    if len(weekend := days[days.day_of_week >= 5]):
        shifted = len(weekend) > 1 and not (days.day_of_week == 4).any()
        doubt = " There are no Fridays: a time zone may have moved every date." if shifted else ""
        notes.append(f"Kept weekend rows {on_dates(weekend)}.{doubt}")
    return notes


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
