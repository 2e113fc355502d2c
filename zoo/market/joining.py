"""Several assets as one market: which are read, under which rule, and on which dates."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.limits import MAX_ASSETS
from zoo.market.notes import span
from zoo.tables.names import count, find, on_dates, pick

# No more weekdays than these pass while one market is shut and another trades.
_LONGEST_HOLIDAY = 3
_LONGEST_DAILY_STEP = pd.Timedelta(days=4)
# Shorter series are too short to call constant, or anything but daily.
ROWS_TO_JUDGE = 5


def choose(found: list[str], wanted: list[str], origin: str) -> dict[str, int]:
    """Returns each asset that is asked for, or else all, with its place among those `found`."""
    places = pick(wanted, found, f"{origin} has no asset named", "columns") or range(len(found))
    if len(places) > MAX_ASSETS:
        raise UserError(
            f"There are {len(places):,} assets in {origin}; the limit is {MAX_ASSETS}. "
            "Choose some with `columns`."
        )
    for name in wanted or found:
        if max(found.count(name), wanted.count(name)) > 1:
            raise UserError(
                f"Two assets of {origin} are named {name!r}. Rename one, and name each file and "
                "asset once."
            )
    return dict(zip(wanted or found, places, strict=True))


def rule_of_each(rules: dict[str, str], chosen: list[str], found: list[str]) -> dict[str, str]:
    """Returns the rule of each chosen asset. One may also be given for an asset that is not."""
    named = {asset: rule for asset, rule in rules.items() if asset}
    others = [name for name in found if find(name, chosen) is None]
    places = pick(named, [*chosen, *others], "There is no asset named", "rolls")
    own = dict(zip(places, named.values(), strict=True))
    return {asset: own.get(place, rules.get("", "")) for place, asset in enumerate(chosen)}


def check_daily(where: str, days: pd.DatetimeIndex) -> None:
    steps = days.to_series().diff().dropna()
    if len(days) >= ROWS_TO_JUDGE and steps.quantile(0.25) > _LONGEST_DAILY_STEP:
        raise UserError(
            f"{where}: the rows are about {steps.median().days} days apart, not daily. "
            "Give daily prices."
        )


def refuse_ended(name: str, last: pd.Timestamp, origin: str, latest: pd.Timestamp) -> None:
    """Refuses an asset whose prices stop early, since the last common date counts as today."""
    if np.busday_count(last.date(), latest.date()) > _LONGEST_HOLIDAY:
        raise UserError(
            f"{name!r} ends on {last:%Y-%m-%d}, but {origin} goes on to {latest:%Y-%m-%d}, so "
            "today would be set back. Update it or choose other `columns`, or set `accept_data` "
            "to end there."
        )


def common_dates(
    dates: Mapping[str, pd.DatetimeIndex], notes: list[str], fewest: int = 2
) -> pd.DatetimeIndex:
    indexes: Sequence[pd.Index] = list(dates.values())
    days = functools.reduce(pd.Index.intersection, indexes)
    if len(days) < fewest:
        spans = "; ".join(f"{name!r} has {span(own)}" for name, own in [*dates.items()][:6])
        raise UserError(
            f"Too few rows: the assets have {count(len(days), 'date')} in common ({spans}). "
            "Choose assets that overlap with `columns`."
        )
    if len(dropped := functools.reduce(pd.Index.union, indexes).difference(days)):
        shortest = min(dates, key=lambda name: len(dates[name]))
        notes.append(
            f"Dropped rows {on_dates(dropped)} where some asset has no price; {shortest!r} has "
            "the fewest."
        )
    return pd.DatetimeIndex(days, freq=None)
