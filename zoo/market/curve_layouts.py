"""The quotes of forward curves, from long tables, a column a contract or rank, or a file each."""

import collections
import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market import layouts
from zoo.market.delivery import Contract, Rank, is_strip, parse_contract, parse_rank
from zoo.market.hints import PriceHints, original
from zoo.market.layouts import Listing
from zoo.market.names import OF_CURVES
from zoo.tables.dated import DatedTable, check_week, read_tables
from zoo.tables.files import Source
from zoo.tables.names import listed

# The roles of columns that may say which contract a row quotes.
_LABEL_ROLES = ("delivery", "contract", "date", "", "asset", "rank")
_SAMPLE = 500
_MONTH_END = re.compile(r"^(?=.{8}).*(?<!\d)(?:29|30|31)(?!\d)")
# Ranks run on from this one or an earlier one, while codes run through the months of a year.
_FIRST_RANK = 3
_SPELLINGS = "Write months like 2021-03, Mar-21 or NGH21, or ranks like M1, along a row or a column"
# Where some prices stand, what their contracts are called, and whether the table names their asset.
_Found: TypeAlias = tuple[Listing, pd.Series | str, bool]


def read_curve_quotes(
    sources: Sequence[Source], hints: PriceHints, notes: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Returns a row for each price of a monthly contract, and what messages call each table.

    The columns are `asset`, `date`, `price`, whichever are known of `delivery` (a period's
    ordinal), `rank` and `expiry`, and `table`, `row` and `repeats` for the quote's origin.
    """
    parts, origins = [], list[str]()
    for source in sources:
        own = hints.for_source("curves", source)
        for table in read_tables(source, own, OF_CURVES, notes):
            check_week(table)
            origin = {"table": len(origins), "repeats": "".join(own.repeats)}
            parts += [part.assign(**origin) for part in _quotes(table, own.price_column)]
            origins.append(table.label)
    if not parts:
        raise UserError("There is nothing to read. Name at least one file.")
    quotes = pd.concat(parts).rename_axis("row").reset_index()
    codes, labels = pd.factorize(quotes.pop("label"))
    meanings = _meanings(labels)
    delivery, rank = np.full((2, len(quotes)), np.nan)
    months = quotes.date.to_numpy("M8[M]").astype(int)
    for code, rows in quotes.groupby(codes).indices.items():
        meaning, first = meanings.get(labels[code]), rows[0]
        if isinstance(meaning, Contract):
            delivery[rows] = meaning.ordinals(months[rows])
        elif meaning:
            rank[rows] = meaning.number
        elif not _is_other_product(labels[code]) and (
            labels[code] or pd.isna(quotes.expiry[first])
        ):
            raise UserError(
                f"{origins[quotes.table[first]]}, row {quotes.row[first]}: {labels[code][:40]!r} "
                f"is no delivery month. {_SPELLINGS}; a date is its month's first or last day."
            )
    others = [label for label in labels if label and label not in meanings]
    if len(others) == len(labels):
        strips = [label for label in others if is_strip(label, ranked=True)]
        lack = f"Only monthly contracts are read, not {listed(strips, 3)}. Give months"
        raise UserError(
            f"{origins[0]} has no prices of monthly contracts. {lack if strips else _SPELLINGS}."
        )
    if others:
        notes.append(f"Left out {listed(others)}, as only monthly contracts are read.")
    roots = np.array([meanings[label].asset if label in meanings else "" for label in labels])
    quotes = quotes.assign(delivery=delivery, rank=rank, root=pd.array(roots, str).take(codes))
    quotes = quotes[~labels.isin(others)[codes]]
    return quotes.assign(asset=_assets(quotes)).drop(columns=["root", "is_named"]), origins


def _assets(quotes: pd.DataFrame) -> pd.Series:
    """Takes the root of a contract's code, unless the table names the one asset of such codes."""
    roots = quotes.groupby("asset").root.transform("nunique")
    return quotes.root.mask((quotes.root == "") | (quotes.is_named & (roots == 1)), quotes.asset)


def _meanings(labels: Iterable[str]) -> dict[str, Contract | Rank]:
    """Reads names together, since M1 and NG2 are also codes of June and February."""
    contracts = {label: found for label in labels if (found := parse_contract(label))}
    ranks = {label: place for label in labels if (place := parse_rank(label))}
    months = collections.defaultdict(set)
    for contract in contracts.values():
        if int(contract.year) <= _FIRST_RANK:
            months[contract.asset].add(contract.month)
    known = set(ranks.values())
    curves = {asset for asset, n in known if n <= _FIRST_RANK and (asset, n + 1) in known}
    meanings: dict[str, Contract | Rank] = dict(contracts)
    for label, rank in ranks.items():
        is_code = label in contracts and len(months[contracts[label].asset]) > 2
        if rank.asset in curves and not is_code:
            meanings[label] = rank
    # Q1 beside M1 and M2 is a quarter.
    has_ranks = Rank in map(type, meanings.values())
    return {k: v for k, v in meanings.items() if not (has_ranks and is_strip(k, ranked=True))}


def _is_other_product(label: str) -> bool:
    """Whether it is the like of Spot or Cal-22, and so no month that is badly written."""
    return bool(label) and (is_strip(label, ranked=True) or not re.search(r"\d", label))


def _quotes(table: DatedTable, picks: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Yields quotes by row number, each with the `label` that its contract is written with."""
    is_wide = len(_meanings(table.header.values())) > 1
    columns = [] if is_wide and table.days.nunique() > len(table.rows) / 2 else _labelling(table)
    dated = [column for column in table.with_role("expiry") if column not in columns]
    expiry = table.dates(dated[0], table.rows) if dated and not is_wide else pd.NaT
    if columns or (dated and table.days.duplicated().mean() > 0.4):
        found = _long(table, picks, columns, dated)
    else:
        found = _wide(_without(table, dated), picks, is_wide)
    for listing, label, is_named in found:
        rows = table.given(listing.columns["close"], listing.rows).index
        price = table.numbers(listing.columns["close"], rows)
        if "last" in listing.columns and (zeros := price == 0).any():
            price = price.mask(zeros, table.numbers(listing.columns["last"], rows[zeros]).fillna(0))
        names = {"asset": listing.name, "is_named": is_named, "label": label}
        quotes = pd.DataFrame({"date": table.days, "price": price, "expiry": expiry, **names}, rows)
        yield quotes.astype({"expiry": "M8[us]"})


def _labelling(table: DatedTable) -> list[int]:
    """Returns the columns that name each row's contract, the likeliest first."""
    order = {}
    for column in (column for role in _LABEL_ROLES for column in table.with_role(role)):
        role, labels = table.role(column), _labels(table, column).unique()[:_SAMPLE]
        meanings = _meanings(labels)
        known = sum(label in meanings or is_strip(label, ranked=True) for label in labels)
        if role in ("delivery", "rank") or 2 * known > len(labels):
            is_rank = Contract not in map(type, meanings.values())
            if role or column not in table.numeric:
                order[column] = is_rank, role != "delivery", -len(labels)
    # A column of maturities may hold months. The last day of one is a true expiry, though.
    for column in () if order else table.with_role("expiry"):
        labels = table.text(column).unique()
        if all(parse_contract(label) and not _MONTH_END.search(label) for label in labels):
            return [column]
    return sorted(order, key=order.__getitem__)


def _labels(table: DatedTable, column: int) -> pd.Series:
    """Returns a column's text, with the year if another column holds that."""
    text, years = table.text(column), table.with_role("year")
    if not years or table.role(column) != "delivery":
        return text
    return text.where(text.str.contains(r"\d\d\d|\D\d"), text + " " + table.text(years[0]))


def _long(
    table: DatedTable, picks: Sequence[str], columns: Sequence[int], dated: Sequence[int]
) -> Iterator[_Found]:
    """Reads a row a quote. `columns` name its contract; with none, its expiry stands for that."""
    contracts = _labels(table, columns[0]) if columns else table.text(dated[0])
    used = [*columns[:1], *dated, *table.with_role("year"), *table.with_role("rank")]
    has_several_assets = pd.concat([table.days, contracts], axis=1).duplicated().mean() > 0.1
    for column in columns[1:]:
        text = _labels(table, column)
        pairs = pd.concat([contracts, text], axis=1).drop_duplicates().map(parse_contract)
        same = [code for own, code in pairs.to_numpy() if own and code and own.month == code.month]
        agrees = 2 * len(same) > len(pairs)
        if agrees and same[0].asset:
            contracts = text
        # What is left are assets that look like ranks or codes, such as the areas DK1 and DK2.
        if agrees or (text.nunique() > 1 and not has_several_assets):
            used.append(column)
    rest = _without(table, used)
    listings = layouts.find_listings(rest, picks, (), contracts)
    symbols = [rest.text(column) for column in rest.with_role("asset")]
    symbol = next((text.iloc[0] for text in symbols if text.nunique() == 1), "")
    for listing in listings:
        name = symbol if symbol and len(listings) == 1 else listing.name
        name = _undated(original(name)) if name == table.grid.stem else name
        is_named = len(listings) > 1 or bool(symbols)
        yield dataclasses.replace(listing, name=name), contracts if columns else "", is_named


def _wide(table: DatedTable, picks: Sequence[str], is_wide: bool) -> Iterator[_Found]:
    """Reads a column a contract or rank, perhaps with a row an asset, or one contract's table."""
    if is_wide and (key := layouts.asset_column(table)) is not None:
        for asset, rows in layouts.rows_by_asset(table, key).items():
            for column in layouts.value_columns(table):
                yield Listing(asset, table, {"close": column}, rows), table.header[column], True
        return
    listings = layouts.find_listings(table, picks, ())
    stem = original(table.grid.stem)
    for listing in listings:
        label, asset = listing.name, _undated(stem)
        if len(listings) == 1 and not is_wide:
            # A download has more in its name, as ngh21_price-history.csv has.
            words = [word for word in re.split(r"[_ ]", stem) if len(word) > 3]
            spellings = [*([] if label == table.grid.stem else [label]), *words, stem]
            codes = {name: code for name in spellings if (code := parse_contract(name))}
            label = max(codes, key=lambda name: bool(codes[name].asset), default=original(label))
            asset = "curve"
        yield dataclasses.replace(listing, name=asset), label, False


def _undated(stem: str) -> str:
    """Names the asset of files that hold a year or a day each, such as ttf_2021-02-10.csv."""
    return (
        re.sub(r"(?<=\w)[-_ ]*(?:19|20)\d\d[-_\d]*$", "", stem) if stem[:1].isalpha() else "curve"
    )


def _without(table: DatedTable, columns: Sequence[int]) -> DatedTable:
    header = {column: name for column, name in table.header.items() if column not in columns}
    return dataclasses.replace(table, header=header) if columns else table
