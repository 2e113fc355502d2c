"""One asset's numbers by date, with repeats and priceless rows dropped."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market import names, numerals
from zoo.market.layouts import Listing
from zoo.market.notes import on_dates
from zoo.market.table import Table

# Shorter series are too short to call constant, or anything but daily.
_ROWS_TO_JUDGE = 5
_LONGEST_DAILY_STEP = pd.Timedelta(days=4)
# A price that is this many ordinary moves above zero does not touch it for a day.
_MOVES_FROM_ZERO = 12


def read_quotes(listing: Listing, roles: Collection[str]) -> pd.DataFrame:
    """Returns the close and those of `roles` that the listing has: a row a date, oldest first."""
    table, rows = listing.table, listing.rows
    where = f"{table.label}, {listing.name!r}"
    values = {}
    for role, column in listing.columns.items():
        if role == "contract":
            cells = table.body[column].loc[rows]
            values[role] = cells.str.upper().mask(numerals.are_missing(cells))
        elif role == "close" or role in roles:
            values[role] = table.numbers(column, rows, suffixes=role == "volume")
    quotes = pd.DataFrame(values).assign(date=table.days)
    if (quotes.filter(["close", "previous_close", "second"]) == 0).any(axis=None):
        quotes = _without_placeholders(listing, quotes)
    priced = quotes.dropna(subset="close")
    if len(priceless := pd.DatetimeIndex(quotes.date).difference(priced.date)):
        table.note(f"{listing.name!r} has no price {on_dates(priceless)}; dropped.")
    priced = drop_repeats(table, priced, ["date"], f"two prices for {listing.name!r}")
    quotes = priced.set_index("date").sort_index()
    if len(quotes) < 2:
        raise UserError(f"{where}: too few rows with a price ({len(quotes)}). Give more history.")
    if len(quotes) >= _ROWS_TO_JUDGE:
        _check_series(where, quotes.close)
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
    if len(days := pd.DatetimeIndex(quotes.date[zeros & is_far])):
        instead = "no price" if last is None else f"{table.header[last]!r}"
        table.note(f"{listing.name!r} closes at 0 {on_dates(days)}; took {instead} for it.")
    others = quotes.filter(["previous_close", "second"])
    others = others.mask((others == 0).mul(is_far, axis=0))
    return quotes.assign(close=quotes.close.mask(is_far, close), **others)


def drop_repeats(table: Table, rows: pd.DataFrame, keys: list[str], clash: str) -> pd.DataFrame:
    """Drops rows that repeat another, and refuses those that share their `keys` alone."""
    distinct = rows.drop_duplicates()
    if len(repeats := rows.date[~rows.index.isin(distinct.index)]):
        table.note(f"dropped exact repeats of a row {on_dates(pd.DatetimeIndex(repeats))}.")
    clashing = distinct[distinct.duplicated(keys, keep=False)]
    if clashing.empty:
        return distinct
    day = clashing.date.iloc[0]
    first, second = clashing.index[clashing.date == day][:2]
    a_day = int(rows.groupby("date").size().median())
    has_clock = any(
        names.words(name) in ("hour", "time", "period") for name in table.header.values()
    )
    if a_day > 1 and (has_clock or a_day >= 23 or table.times[first] != table.times[second]):
        raise UserError(
            f"{table.label} holds hourly or other intraday data, {a_day} rows a day (rows {first} "
            f"and {second} are both on {day:%Y-%m-%d}). Reduce it to one daily value, such as the "
            "close or the day's mean."
        )
    # With more rows a day they are no corrections, but several contracts or markets.
    if a_day <= 2 and table.hints.repeats:
        keep, days = table.hints.repeats[0], pd.DatetimeIndex(clashing.date.unique())
        table.note(f"kept the {keep} of the rows that differ {on_dates(days)}.")
        return rows.drop_duplicates(keys, keep=keep)
    choice = ", or keep one with `repeats=first` or `repeats=last`" * (a_day <= 2)
    raise UserError(
        f"{table.label}, rows {first} and {second}: one date, {day:%Y-%m-%d}, has {clash}, or "
        f"rows that differ otherwise. Remove the wrong row{choice}."
    )


def _check_series(where: str, close: pd.Series) -> None:
    if close.nunique() == 1:
        raise UserError(
            f"{where}: the column is constant, so it has no moves to learn from. Remove it, or "
            "choose others with --columns."
        )
    steps = close.index.to_series().diff().dropna()
    if steps.quantile(0.25) > _LONGEST_DAILY_STEP:
        raise UserError(
            f"{where}: the rows are about {steps.median().days} days apart, not daily. "
            "Give daily prices."
        )
