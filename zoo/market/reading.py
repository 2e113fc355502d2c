"""The reader: from files or DataFrames to `Prices` and `Candles`."""

import collections
import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from zoo.errors import UserError
from zoo.limits import MAX_ASSETS
from zoo.market import joining, names
from zoo.market.candles import BAR_COLUMNS, Candles
from zoo.market.delivery import parse_contract
from zoo.market.fundamentals import read_fundamentals
from zoo.market.hints import PriceHints, original
from zoo.market.layouts import Listing, find_listings, value_columns
from zoo.market.notes import HOLE_DAYS, after_gaps, calendar_notes, price_notes, span
from zoo.market.prices import Prices
from zoo.market.quotes import complete_bars, read_quotes
from zoo.market.rolls import RULES, find_rolls, parse_rules, previous_on, spell_rules
from zoo.stats.calendar import next_day
from zoo.tables.dated import check_week, read_tables
from zoo.tables.files import Source
from zoo.tables.hints import as_list
from zoo.tables.names import listed, on_dates

_ROLL_ROLES = ("previous_close", "second")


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
        **hints: The settings of `PriceHints`, such as `sheet` and `decimal`.

    >>> frame = pd.DataFrame({"Day": ["14/01/2020", "13/01/2020"], "gas": ["11,5", "12,0"]})
    >>> read_prices(frame).levels.gas.tolist()
    [12.0, 11.5]
    """
    notes: list[str] = []
    wanted, given = as_list(columns), PriceHints(**hints)
    given.check(data=source)
    found = _listings(source, "data", given, notes, wanted)
    stated, titles = parse_rules(rolls), [listing.name for listing in found]
    with _naming_curves(found):
        chosen = joining.choose(titles, wanted, _origin(found))
        listings = [dataclasses.replace(found[at], name=name) for name, at in chosen.items()]
        quotes = {listing.name: read_quotes(listing, _ROLL_ROLES) for listing in listings}
        days = joining.common_dates({name: own.index for name, own in quotes.items()}, notes)
        if not accept_data:
            _refuse_ended(quotes, found)
    rules = joining.rule_of_each(stated, list(chosen), titles)
    if len(holes := after_gaps(days, HOLE_DAYS)):
        notes.append(f"Left out the move across weeks of missing rows {on_dates(holes)}.")
    levels, previous = {}, {}
    for name, own in quotes.items():
        before = find_rolls(name, own, rules[name], notes)[1].fillna(own.close)
        levels[name], previous[name] = own.close.loc[days], previous_on(days, own.close, before)
        previous[name][holes] = levels[name][holes]
        notes += price_notes(name, levels[name], previous[name])
    summary = f"Read {listed(list(levels), MAX_ASSETS)} from {_origin(listings)}: {span(days)}."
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
    given = PriceHints(**hints)
    given.check(candles=source, fundamentals=fundamentals)
    found = _listings(source, "candles", given, notes)
    listing = _one_market(found)
    titles = [other.name for other in found]
    rolls = joining.rule_of_each(parse_rules(rolls), [listing.name], titles)[listing.name]
    name, quotes = listing.name, read_quotes(listing, (*BAR_COLUMNS, *_ROLL_ROLES))
    if not rolls and "contract" not in quotes:
        raise UserError(
            f"{listing.table.label} has no contract column, and a jump from one contract to the "
            f"next is not profit. Say when it rolls with `rolls={'|'.join(RULES)}` (none: already "
            "adjusted, or one contract)."
        )
    if not accept_data:
        _refuse_ended({name: quotes}, found)
    is_roll, previous = find_rolls(name, quotes, rolls, notes)
    closes_only = "open" not in quotes
    bars = complete_bars(name, quotes, previous, notes)
    previous = previous.fillna(bars.open)
    gaps = (previous - bars.close.shift()).where(is_roll, 0.0)
    opens = bars.index.insert(len(bars), next_day(bars.index))
    known = read_fundamentals(as_list(fundamentals), opens, as_list(lag), given, notes)
    kind = "closes alone" if closes_only else "candles"
    told = [
        f"Read {kind} of {name!r} from {listing.table.label}: {span(bars.index)}.",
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


@contextlib.contextmanager
def _naming_curves(found: list[Listing]) -> Iterator[None]:
    """Adds the likely cause to an error about contracts that were taken for assets."""
    try:
        yield
    except UserError as error:
        roles = map(names.OF_CURVES.role, found[0].table.header.values())
        if "delivery" not in roles and not all(parse_contract(one.name) for one in found):
            raise
        raise UserError(f"{error} If these are forward curves, read them as `curves`.") from None


def _refuse_ended(quotes: dict[str, pd.DataFrame], found: list[Listing]) -> None:
    """Judges the asset that ends first against every column of prices, chosen or not."""
    name = min(quotes, key=lambda name: quotes[name].index[-1])
    last = quotes[name].index[-1]
    for table in dict.fromkeys(listing.table for listing in found):
        later = table.rows[table.days > last]
        priced = [table.given(column, later).index for column in value_columns(table)]
        latest = max([last, *(table.days[rows].max() for rows in priced if len(rows))])
        joining.refuse_ended(name, last, table.label, latest)


def _origin(listings: list[Listing]) -> str:
    return " and ".join(dict.fromkeys(listing.table.label for listing in listings))


def _listings(
    source: Source | Sequence[Source],
    role: str,
    hints: PriceHints,
    notes: list[str],
    wanted: Sequence[str] = (),
) -> list[Listing]:
    """Returns every asset of some sources. Those of one name get their file's name in front."""
    listings = []
    for one in as_list(source):
        own = hints.for_source(role, one)
        for table in read_tables(one, own, names.VOCABULARY, notes):
            check_week(table)
            listings += find_listings(table, own.price_column, wanted)
    if not listings:
        raise UserError("There is nothing to read. Name at least one file.")
    originals = collections.Counter(original(listing.name) for listing in listings)
    homes = collections.Counter(name for name, _ in {(x.name, x.table.grid.stem) for x in listings})

    def name_of(listing: Listing) -> str:
        name, stem = listing.name, listing.table.grid.stem
        # A second download is the same asset, unless the first is read beside it.
        if name == stem and name not in wanted and originals[original(name)] == 1:
            return original(name)
        return f"{stem} {name}" if homes[name] > 1 else name

    return [dataclasses.replace(listing, name=name_of(listing)) for listing in listings]


def _one_market(listings: list[Listing]) -> Listing:
    """Returns the only asset, or the front of a curve of nearby contracts."""
    places = [names.nearby(listing.name) for listing in listings]
    curve = [place for place in places if place]
    if len(listings) == 1:
        return listings[0]
    if len(set(curve)) == len(listings) and len({name for name, _ in curve}) == 1:
        return listings[curve.index(min(curve))]
    raise UserError(
        f"Candles are of one market, but there are several in {_origin(listings)}: "
        f"{listed([listing.name for listing in listings])}. Choose with `price_column`."
    )
