"""The reader: from files or DataFrames to `Prices` and `Candles`."""

import collections
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.limits import MAX_ASSETS
from zoo.market import names, numerals
from zoo.market.candles import BAR_COLUMNS, Candles
from zoo.market.cells import Source
from zoo.market.fundamentals import read_fundamentals
from zoo.market.hints import Hints, as_list, stem
from zoo.market.layouts import Listing, find_listings, value_columns
from zoo.market.notes import calendar_notes, count, on_dates, price_notes, span
from zoo.market.prices import Prices
from zoo.market.quotes import read_quotes
from zoo.market.rolls import RULES, find_rolls, parse_rules, previous_on, spell_rules
from zoo.market.table import read_tables
from zoo.stats.calendar import next_day

_ROLL_ROLES = ("previous_close", "second")
# No more weekdays than these pass while one market is shut and another trades.
_LONGEST_HOLIDAY = 3


def read_prices(
    source: Source | Sequence[Source],
    *,
    columns: Sequence[str] = (),
    rolls: str | Mapping[str, str] = "",
    accept_data: bool = False,
    **hints: Any,
) -> Prices:
    """Reads daily prices, and joins them on their common dates.

    Args:
        source: A file or a DataFrame, or a list of them.
        columns: Which assets, in which order. By default, all.
        rolls: One of `RULES`, or one for each asset. By default, where a contract column
            changes; without one, jumps like rolls are refused.
        accept_data: Whether to go on although an asset's prices end before the file's.
        **hints: The settings of `Hints`, such as `sheet` and `decimal`.

    >>> frame = pd.DataFrame({"Day": ["14/01/2020", "13/01/2020"], "gas": ["11,5", "12,0"]})
    >>> read_prices(frame).levels.gas.tolist()
    [12.0, 11.5]
    """
    notes: list[str] = []
    wanted, given = as_list(columns), Hints(**hints)
    given.check(data=source)
    found = _listings(source, "data", given, notes, wanted)
    listings = _select(found, wanted)
    stated = parse_rules(rolls)
    rules = _rules_by_asset(stated, [*listings, *found])
    quotes = {listing.name: read_quotes(listing, _ROLL_ROLES) for listing in listings}
    days = _common_dates(quotes, notes)
    if not accept_data:
        _refuse_ended(quotes, found)
    levels, previous = {}, {}
    for name, own in quotes.items():
        before = find_rolls(name, own, rules[name], notes)[1].fillna(own.close)
        levels[name], previous[name] = own.close.loc[days], previous_on(days, own.close, before)
        notes += price_notes(name, levels[name], previous[name])
    summary = (
        f"Read {names.listed(list(levels), MAX_ASSETS)} from {_origin(listings)}: {span(days)}."
    )
    told = dict.fromkeys([summary, *notes, *calendar_notes(days)])
    tables = pd.DataFrame(levels), pd.DataFrame(previous)
    return Prices(*tables, tuple(told), roll_rule=spell_rules(stated), accept_data=accept_data)


def read_candles(
    source: Source,
    *,
    rolls: str = "",
    fundamentals: Source | Sequence[Source] = (),
    lag: int | Sequence[int] = (),
    accept_data: bool = False,
    **hints: Any,
) -> Candles:
    """Reads one market's daily candles, or its closes alone.

    Args:
        source: A file or a DataFrame.
        rolls: One of `RULES`. Needed unless there is a contract column.
        fundamentals: Files or DataFrames of dated series.
        lag: Days from a value's date to its publication, for fundamentals that do not say: one
            number, or one a source.
        accept_data: Whether to go on although the market's prices end before the file's.
        **hints: As for `read_prices`.
    """
    notes: list[str] = []
    given = Hints(**hints)
    given.check(candles=source, fundamentals=fundamentals)
    found = _listings(source, "candles", given, notes)
    listing = _one_market(found)
    rolls = _rules_by_asset(parse_rules(rolls), found)[listing.name]
    name, quotes = listing.name, read_quotes(listing, (*BAR_COLUMNS, *_ROLL_ROLES))
    if not rolls and "contract" not in quotes:
        raise UserError(
            f"{listing.table.label} has no contract column, and a jump from one contract to the "
            f"next is not profit. Say when it rolls with --rolls={'|'.join(RULES)} (none: already "
            "adjusted, or one contract)."
        )
    if not accept_data:
        _refuse_ended({name: quotes}, found)
    is_roll, previous = find_rolls(name, quotes, rolls, notes)
    closes_only = "open" not in quotes
    bars = _bars(name, quotes, previous, notes)
    previous = previous.fillna(bars.open)
    gaps = (previous - bars.close.shift()).where(is_roll, 0.0)
    opens = bars.index.insert(len(bars), next_day(bars.index))
    known = read_fundamentals(as_list(fundamentals), opens, as_list(lag), given, notes)
    kind = "closes alone" if closes_only else "candles"
    told = [
        f"Read {kind} of {name!r} from {listing.table.label}: {span(bars.index)}.",
        *(
            [f"Fundamentals: {names.listed(list(known), MAX_ASSETS)}."]
            if len(known.columns)
            else []
        ),
        *notes,
        *price_notes(name, bars.close, previous),
        *calendar_notes(bars.index),
    ]
    return Candles(
        bars,
        gaps.rename("gap"),
        is_roll.rename("roll"),
        known.iloc[:-1],
        closes_only,
        name,
        tuple(dict.fromkeys(told)),
        accept_data=accept_data,
        next_fundamentals=known.iloc[-1],
    )


def _rules_by_asset(rules: dict[str, str], listings: list[Listing]) -> dict[str, str]:
    assets = list(dict.fromkeys(listing.name for listing in listings))
    by_asset = dict.fromkeys(assets, rules.get("", ""))
    for name in filter(None, rules):
        if not (same := [asset for asset in assets if names.find(name, [asset]) is not None]):
            raise UserError(f"`rolls` names {name!r}, but the assets are {names.listed(assets)}.")
        by_asset |= dict.fromkeys([name] if name in same else same, rules[name])
    return by_asset


def _refuse_ended(quotes: dict[str, pd.DataFrame], found: list[Listing]) -> None:
    """Refuses an asset whose prices stop early, since the last common date counts as today."""
    name = min(quotes, key=lambda name: quotes[name].index[-1])
    last = quotes[name].index[-1]
    for table in dict.fromkeys(listing.table for listing in found):
        later = table.days[table.days > last]
        priced = table.body.loc[later.index, value_columns(table)].apply(numerals.are_numbers)
        latest = later[priced.any(axis=1)].max() if priced.size else last
        if latest > last and np.busday_count(last.date(), latest.date()) > _LONGEST_HOLIDAY:
            raise UserError(
                f"{name!r} ends on {last:%Y-%m-%d}, but {table.label} goes on to "
                f"{latest:%Y-%m-%d}, so today would be set back. Update it or choose other "
                "`columns`, or set `accept_data` to end there."
            )


def _origin(listings: list[Listing]) -> str:
    return " and ".join(dict.fromkeys(listing.table.label for listing in listings))


def _listings(
    source: Source | Sequence[Source],
    role: str,
    hints: Hints,
    notes: list[str],
    wanted: Sequence[str] = (),
) -> list[Listing]:
    """Returns every asset of some sources. Those of one name get their file's name in front."""
    tables = [table for one in as_list(source) for table in read_tables(one, role, hints, notes)]
    listings = [listing for table in tables for listing in find_listings(table, wanted)]
    if not listings:
        raise UserError("There is nothing to read. Name at least one file.")
    stems = collections.defaultdict(set)
    plain = [stem(f"{listing.name}.csv") for listing in listings]
    # A second download is the same asset, unless the first is read beside it.
    listings = [
        dataclasses.replace(listing, name=name)
        if listing.name == listing.table.grid.stem
        and listing.name not in wanted
        and plain.count(name) == 1
        else listing
        for listing, name in zip(listings, plain, strict=True)
    ]
    for listing in listings:
        stems[listing.name].add(listing.table.grid.stem)
    return [
        dataclasses.replace(listing, name=f"{listing.table.grid.stem} {listing.name}")
        if len(stems[listing.name]) > 1
        else listing
        for listing in listings
    ]


def _select(listings: list[Listing], wanted: list[str]) -> list[Listing]:
    found, chosen = [listing.name for listing in listings], []
    for name in wanted:
        if (place := names.find(name, found)) is None:
            raise UserError(
                f"There is no asset named {name!r} in {_origin(listings)}. "
                f"Give --columns some of {names.listed(found, 20)}."
            )
        chosen.append(dataclasses.replace(listings[place], name=name))
    chosen = chosen or listings
    if len(chosen) > MAX_ASSETS:
        raise UserError(
            f"There are {len(chosen):,} assets in {_origin(chosen)}; the limit is {MAX_ASSETS}. "
            "Choose some with --columns."
        )
    for listing in chosen:
        if max(found.count(listing.name), wanted.count(listing.name)) > 1:
            raise UserError(
                f"Two assets of {_origin(listings)} are named {listing.name!r}. Rename one, and "
                "name each file and asset once."
            )
    return chosen


def _common_dates(quotes: dict[str, pd.DataFrame], notes: list[str]) -> pd.DatetimeIndex:
    indexes = [own.index for own in quotes.values()]
    days = functools.reduce(pd.Index.intersection, indexes)
    if len(days) < 2:
        spans = "; ".join(f"{name!r} has {span(own.index)}" for name, own in [*quotes.items()][:6])
        raise UserError(
            f"Too few rows: the assets have {count(len(days), 'date')} in common ({spans}). "
            "Choose assets that overlap with --columns."
        )
    if len(dropped := functools.reduce(pd.Index.union, indexes).difference(days)):
        shortest = min(quotes, key=lambda name: len(quotes[name]))
        notes.append(
            f"Dropped rows {on_dates(dropped)} where some asset has no price; {shortest!r} has "
            "the fewest."
        )
    return pd.DatetimeIndex(days, freq=None)


def _one_market(listings: list[Listing]) -> Listing:
    """Returns the only asset, or the front of a curve of nearby contracts."""
    places = [names.nearby(listing.name) for listing in listings]
    curve = [place for place in places if place]
    if len(listings) == 1:
        return listings[0]
    if len(set(curve)) == len(listings) and len({name for name, _ in curve}) == 1:
        return listings[curve.index(min(curve))]
    raise UserError(
        f"--candles takes one market, but there are several in {_origin(listings)}: "
        f"{names.listed([listing.name for listing in listings])}. Choose with --price_column."
    )


def _bars(name: str, quotes: pd.DataFrame, previous: pd.Series, notes: list[str]) -> pd.DataFrame:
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
