"""The reader of forward curves: from files or DataFrames to `Curves`."""

import collections
import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.limits import MAX_ASSETS, MAX_CELLS
from zoo.market import joining
from zoo.market.curve_expiries import CALENDARS, with_deliveries, with_expiries
from zoo.market.curve_layouts import read_curve_quotes
from zoo.market.curves import Curves, contract_name
from zoo.market.hints import PriceHints, unfolded
from zoo.market.notes import HOLE_DAYS, STALE_ROWS, after_gaps, calendar_notes, span
from zoo.market.rolls import parse_rules, spell_rules
from zoo.tables.files import Source
from zoo.tables.hints import as_list
from zoo.tables.names import count, listed, on_dates

MAX_MONTHS_AHEAD, MAX_FILES = 180, 2_000
# With fewer contracts, a day on which none moves may be real.
_CONTRACTS_TO_JUDGE = 3


def read_curves(
    source: Source | Sequence[Source],
    *,
    columns: Sequence[str] = (),
    rolls: str | Mapping[str, str] = "",
    accept_data: bool = False,
    **hints: Any,
) -> Curves:
    """Reads the daily prices of monthly contracts, and joins commodities on their common dates.

    Args:
        source: A file, a folder of files or a DataFrame, or a list of them.
        columns: Which commodities, in which order. By default, all.
        rolls: The calendar of expiries, one of `CALENDARS`, or one for each commodity. An expiry
            column overrides it. With neither, a contract that has ended expired on its last row.
        accept_data: Whether to go on although a commodity has ended, weeks of rows are missing
            or the ranks seem to follow another calendar.
        **hints: As for `read_prices`.

    >>> days = pd.to_datetime(["2021-02-01", "2021-02-02"])
    >>> frame = pd.DataFrame({"NGH21": [2.85, 2.84], "NGJ21": [2.81, 2.82]}, days)
    >>> read_curves(frame, rolls="nymex_ng").to_frame().head(2)
            date asset delivery  price     expiry
    0 2021-02-01    NG  2021-03   2.85 2021-02-24
    1 2021-02-01    NG  2021-04   2.81 2021-03-29
    """
    notes: list[str] = []
    sources, given, stated = unfolded(source), PriceHints(**hints), parse_rules(rolls)
    given.check(curves=sources)
    if unknown := [rule for rule in stated.values() if rule not in (*CALENDARS, "none")]:
        raise UserError(f"Curves are monthly, so `rolls={unknown[0]}` is none of their calendars.")
    if len(sources) > MAX_FILES:
        raise UserError(f"There are {len(sources):,} files; the limit is {MAX_FILES:,}. Join them.")
    quotes, origins = read_curve_quotes(sources, given, notes)
    origin = " and ".join(origins) if len(origins) < 4 else f"{len(origins)} tables"
    groups = [own for _, own in quotes.groupby(quotes.asset.str.lower(), sort=False)]
    found = [own.asset.iloc[0] for own in groups]
    chosen = joining.choose(found, as_list(columns), origin)
    curves = {}
    for name, rule in joining.rule_of_each(stated, list(chosen), found).items():
        calendar = "" if rule == "none" else rule
        own = _without_fillers(name, groups[chosen[name]], origins, notes)
        own = _by_contract(name, with_deliveries(name, own, calendar, accept_data), origins, notes)
        curves[name] = with_expiries(name, own, calendar, notes)
    dates = {
        name: pd.DatetimeIndex(own.date.unique()).sort_values() for name, own in curves.items()
    }
    if not accept_data:
        name = min(dates, key=lambda name: dates[name][-1])
        latest = max(own[-1] for own in dates.values())
        others = [own.date.max() for at, own in enumerate(groups) if at not in chosen.values()]
        joining.refuse_ended(name, dates[name][-1], origin, max([latest, *others]))
    days = joining.common_dates(dates, notes, fewest=1)
    joining.check_daily(origin, days)
    if len(holes := after_gaps(days, HOLE_DAYS)) and not accept_data:
        raise UserError(
            f"{origin}: weeks of rows are missing before {holes[-1]:%Y-%m-%d}, and the move across "
            "them is no day's. Fill them in, remove the earlier rows, or set `accept_data`."
        )
    summary = f"Read curves of {listed(list(curves), MAX_ASSETS)} from {origin}: {span(days)}."
    told = (summary, *_condensed(notes), *calendar_notes(days))
    joined = Curves.from_table(_joined(curves, days))
    return dataclasses.replace(
        joined, notes=told, roll_rule=spell_rules(stated), accept_data=accept_data
    )


def _without_fillers(
    name: str, quotes: pd.DataFrame, origins: list[str], notes: list[str]
) -> pd.DataFrame:
    """Drops zeros, and the days that only repeat the day before, as a filled-in holiday does."""
    if (zeros := quotes.price == 0).any():
        notes.append(f"{name!r}: took 0 for no price, {count(zeros.sum(), 'time')}.")
    # Ranks come first, as a repeated row would be a move to another contract once they roll.
    place = quotes.delivery.fillna(quotes["rank"]).fillna(quotes.expiry.astype("int64"))
    quotes = _with_runs(_distinct(name, quotes.assign(place=place)[~zeros], origins, notes))
    runs = quotes.groupby("date").run.agg(["min", "size"])
    if len(copies := runs.index[(runs["min"] > 0) & (runs["size"] >= _CONTRACTS_TO_JUDGE)]):
        notes.append(f"{name!r} only repeats the day before {on_dates(copies)}; dropped.")
    if runs.empty or runs["size"].max() < 2:
        raise UserError(
            f"{name!r} has no date with two contracts, so it is no curve. Read one series with "
            "`data`, or choose other `columns`."
        )
    if len(copies) > len(runs) / 2:
        raise UserError(f"{name!r} does not move on most days. Give daily prices.")
    return quotes[~quotes.date.isin(copies)]


def _distinct(
    name: str, quotes: pd.DataFrame, origins: list[str], notes: list[str]
) -> pd.DataFrame:
    """Drops exact repeats, and settles or refuses two prices of one contract on one date."""
    keys = ["place", "date"]
    if not quotes.duplicated(keys).any():
        return quotes
    distinct = quotes.drop_duplicates([*keys, "price", "expiry"])
    if len(repeats := quotes.date.drop(distinct.index)):
        notes.append(f"{name!r}: dropped exact repeats of a price {on_dates(repeats.unique())}.")
    # Two expiries are refused later, by name.
    clashes = distinct[distinct.groupby(keys).price.transform("nunique") > 1]
    if clashes.empty:
        return distinct
    if keep := clashes.repeats.max():
        days = clashes.date.unique()
        notes.append(f"{name!r}: kept the {keep} of the prices that differ {on_dates(days)}.")
        return quotes.drop_duplicates(keys, keep=keep)
    pair = clashes.sort_values(keys, kind="stable").head(2)
    first, second = (f"{origins[quote.table]}, row {quote.row}" for quote in pair.itertuples())
    raise UserError(
        f"{first} and {second}: one contract of {name!r} has two prices on "
        f"{pair.date.iloc[0]:%Y-%m-%d}. If they are of two commodities, add an asset column. "
        "Else remove the wrong one, or keep one with `repeats=first` or `repeats=last`."
    )


def _with_runs(quotes: pd.DataFrame) -> pd.DataFrame:
    """Sorts by contract and date, and counts the equal prices straight before each quote."""
    quotes = quotes.sort_values(["place", "date"])
    is_new = (quotes.price.diff() != 0) | (quotes.place.diff() != 0)
    return quotes.assign(run=quotes.groupby(is_new.cumsum()).cumcount())


def _by_contract(
    name: str, quotes: pd.DataFrame, origins: list[str], notes: list[str]
) -> pd.DataFrame:
    """Sorts the quotes, now that each has its month, and checks those months."""
    months = quotes.delivery.astype(int)
    quotes = _distinct(name, quotes.assign(delivery=months, place=months), origins, notes)
    quotes = _without_copies(name, _with_runs(quotes), notes)
    if months.nunique() > 1 and (months % 3).nunique() == 1 and months.min() % 3 != 1:
        raise UserError(
            f"{name!r} delivers only every third month or less often, as quarters and years do. "
            "Only monthly contracts are read: give those."
        )
    ahead = quotes.delivery - quotes.date.to_numpy("M8[M]").astype(int)
    if ahead.max() > MAX_MONTHS_AHEAD:
        quote = quotes.loc[ahead.idxmax()]
        raise UserError(
            f"{origins[quote.table]}, row {quote.row}: {contract_name(name, quote.delivery)!r} is "
            f"{ahead.max():,} months ahead; the limit is {MAX_MONTHS_AHEAD}. Correct or remove it."
        )
    return quotes


def _without_copies(name: str, quotes: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drops a contract's first price from the earlier dates that it was filled back to."""
    first = quotes[quotes.run == quotes.groupby("delivery").cumcount()]
    last = first.groupby("delivery")[["run", "date"]].transform("last")
    # A run that lasts into delivery is a final price that was filled forward.
    is_early = last.date.to_numpy("M8[M]").astype(int) < first.delivery
    if len(copies := first[(first.run < last.run) & (last.run >= STALE_ROWS - 1) & is_early]):
        many = count(copies.delivery.nunique(), "contract")
        notes.append(f"{name!r}: the first price of {many} was filled back in time; dropped there.")
        return _with_runs(quotes.drop(copies.index))
    return quotes


def _joined(curves: Mapping[str, pd.DataFrame], days: pd.DatetimeIndex) -> pd.DataFrame:
    kept = ["date", "delivery", "price", "expiry"]
    table = pd.concat(own[kept].assign(asset=name) for name, own in curves.items())
    table = table[table.date.isin(days)]
    width = np.ptp(table.delivery - table.date.to_numpy("M8[M]").astype(int)) + 1
    if len(days) * len(curves) * width > MAX_CELLS:
        raise UserError(
            f"{len(curves)} curves of {width} months on {len(days):,} dates pass the limit of "
            f"{MAX_CELLS:,} prices. Choose fewer with `columns`."
        )
    return table.assign(delivery=pd.PeriodIndex.from_ordinals(table.delivery, freq="M"))


def _condensed(notes: list[str]) -> list[str]:
    """Says once what would be said of each of many files, as with a file a contract."""
    alike = collections.defaultdict(list)
    for note in dict.fromkeys(notes):
        alike[note if note.startswith("'") else re.sub(r"^.*?: |'.*?'|\d", "", note)].append(note)
    return [
        f"{first} Likewise {count(len(rest), 'other')}." if rest else first
        for first, *rest in alike.values()
    ]
