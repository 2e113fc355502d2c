"""One asset's numbers by date, with repeats and priceless rows dropped."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.candles import BAR_COLUMNS
from zoo.market.joining import ROWS_TO_JUDGE, check_daily
from zoo.market.layouts import Listing
from zoo.tables.names import on_dates

# A price that is this many ordinary moves above zero does not touch it for a day.
_MOVES_FROM_ZERO = 12


def read_quotes(listing: Listing, roles: Collection[str]) -> pd.DataFrame:
    """Returns the close and those of `roles` that the listing has: a row a date, oldest first."""
    table, rows = listing.table, listing.rows
    where = f"{table.label}, {listing.name!r}"
    values = {}
    for role, column in listing.columns.items():
        if role == "contract":
            values[role] = table.given(column, rows).str.upper().reindex(rows)
        elif role == "close" or role in roles:
            is_volume = role == "volume"
            values[role] = table.numbers(column, rows, suffixes=is_volume, counts=is_volume)
    quotes = pd.DataFrame(values).assign(date=table.days)
    if (quotes.filter(["close", "previous_close", "second"]) == 0).any(axis=None):
        quotes = _without_placeholders(listing, quotes)
    priced = quotes.dropna(subset="close")
    if len(priceless := pd.DatetimeIndex(quotes.date).difference(priced.date)):
        table.note(f"{listing.name!r} has no price {on_dates(priceless)}; dropped.")
    priced = table.drop_repeats(priced, ["date"], f"two prices for {listing.name!r}")
    quotes = priced.set_index("date").sort_index()
    if len(quotes) < 2:
        raise UserError(f"{where}: too few rows with a price ({len(quotes)}). Give more history.")
    if len(quotes) >= ROWS_TO_JUDGE and quotes.close.nunique() == 1:
        raise UserError(
            f"{where}: the column is constant, so it has no moves to learn from. Remove it, or "
            "choose others with `columns`."
        )
    check_daily(where, quotes.index)
    return quotes.loc[:, quotes.notna().any()]


def _without_placeholders(listing: Listing, quotes: pd.DataFrame) -> pd.DataFrame:
    """Replaces each 0 that stands for "no price". Power and spreads do reach zero."""
    table, last, zeros = listing.table, listing.columns.get("last"), quotes.close == 0
    if last is None and (quotes.close < 0).any():
        return quotes
    trades = np.nan if last is None else table.numbers(last, quotes.index[zeros]).replace(0, np.nan)
    close = quotes.close.mask(zeros, trades)[quotes.date.sort_values().index]
    nearest = np.fmin(close.ffill(), close.bfill())
    is_far = (nearest > _MOVES_FROM_ZERO * close.dropna().diff().abs().median())[quotes.index]
    if len(days := quotes.date[zeros & is_far]):
        instead = "no price" if last is None else f"{table.header[last]!r}"
        table.note(f"{listing.name!r} closes at 0 {on_dates(days)}; took {instead} for it.")
    others = quotes.filter(["previous_close", "second"])
    others = others.mask((others == 0).mul(is_far, axis=0))
    return quotes.assign(close=quotes.close.mask(is_far, close), **others)


def complete_bars(
    name: str, quotes: pd.DataFrame, previous: pd.Series, notes: list[str]
) -> pd.DataFrame:
    """Completes the candles. An open is filled from the day before, which does not look ahead."""
    bars = quotes.reindex(columns=list(BAR_COLUMNS))
    if "open" not in quotes:
        return bars.assign(open=bars.close, high=bars.close, low=bars.close, volume=0.0)
    # Vendors write 0 for a price that did not trade.
    for field in ("open", "high", "low"):
        bars[field] = bars[field].mask((bars[field] == 0) & (bars.close != 0))
    opening = bars.open.fillna(previous).fillna(bars.close)
    ends = pd.concat([opening, bars.close], axis=1)
    for field, filler, origin in (
        ("open", opening, "the close before"),
        ("high", ends.max(axis=1), "the higher of open and close"),
        ("low", ends.min(axis=1), "the lower of open and close"),
        ("volume", 0.0, "0"),
    ):
        if (missing := bars[field].isna()).any():
            notes.append(f"{name!r} has no {field} {on_dates(bars.index[missing])}; used {origin}.")
            bars[field] = bars[field].fillna(filler)
    outside = (ends.max(axis=1) > bars.high) | (ends.min(axis=1) < bars.low)
    if outside.any():
        when = on_dates(bars.index[outside])
        notes.append(f"{name!r} opens or closes outside its high and low {when}; kept.")
    return bars
