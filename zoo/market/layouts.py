"""Which columns and rows of a table belong to which asset."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market import names
from zoo.market.candles import BAR_COLUMNS
from zoo.tables.dated import DatedTable
from zoo.tables.names import find, listed, pick, words

_LABEL_ROLES = ("counter", "date", "asset")
# Beside a close these describe the same market. Without one they may be all that there is.
_QUOTES = ("bid", "ask", "offer", "vwap")
_HOUR = r"[Hh]?\d\d?(?::\d\d| ?-|$)"


@dataclasses.dataclass(frozen=True, eq=False)
class Listing:
    """Where one asset stands in a table.

    Attributes:
        columns: By role: `close`, and any of `names.BAR_ROLES`, `second` (the next contract) and
            `last` (the last trade, beside a settlement).
        rows: Row numbers.
    """

    name: str
    table: DatedTable
    columns: dict[str, int]
    rows: pd.Index


def find_listings(
    table: DatedTable,
    picks: Sequence[str],
    wanted: Sequence[str],
    contracts: pd.Series | None = None,
) -> list[Listing]:
    """Returns the assets of a table: long, wide, or the candles of one or more markets.

    Args:
        picks: Names of closes, or of assets.
        wanted: Names of assets, or else of any columns, such as `Adj Close`.
        contracts: Each row's, where an asset has several on a date.
    """
    table = _name_candles(table)
    picked = {name: _column(table, name) for name in picks}
    closes = [column for column in picked.values() if column is not None]
    if (key := asset_column(table, contracts)) is not None:
        listings = _long(table, key, closes)
    else:
        listings = _candles(table, closes) or _wide(table, closes)
    found = [listing.name for listing in listings]
    if chosen := [name for name, column in picked.items() if column is None]:
        lack = f"{table.label} has no column"
        known = [*found, *(name for name in table.header.values() if name not in found)]
        return [listings[place] for place in pick(chosen, known, lack, "price_column")]
    for name in wanted:
        column = _column(table, name)
        if key is None and column is not None and find(name, found) is None:
            own = [listing.columns for listing in listings if listing.columns["close"] == column]
            fields = own[0] if own else {**_contract(table), "close": column}
            listings.append(Listing(name, table, fields, table.rows))
    if not listings:
        raise _no_close(table)
    used = {key, *table.with_role("asset")[:1]}
    used |= {column for listing in listings for column in listing.columns.values()}
    if unused := [name or f"column {c + 1}" for c, name in table.header.items() if c not in used]:
        table.note(f"did not use {listed(unused)}.")
    return listings


def _name_candles(table: DatedTable) -> DatedTable:
    """Gives a header to candles that have none: their high and low enclose the open and close."""
    numeric = [column for column in table.numeric if column > table.date_column]
    if any(table.header.values()) or len(numeric) < 4:
        return table
    opening, high, low, close = (table.numbers(column, table.rows) for column in numeric[:4])
    outside = (np.fmax(opening, close) > high) | (np.fmin(opening, close) < low)
    # Four markets can lie in that order too, but further apart than a few days' moves.
    if outside.any() or not (high - low).median() <= 10 * close.diff().abs().mean():
        return table
    volumes = [c for c in numeric[4:] if table.text(c).str.fullmatch(r"\d*").all()]
    header = dict(zip([*numeric[:4], *volumes], BAR_COLUMNS, strict=False))
    table.note(f"there is no header; took the columns for {', '.join(header.values())}.")
    return dataclasses.replace(table, header=table.header | header)


def asset_column(table: DatedTable, contracts: pd.Series | None = None) -> int | None:
    """Returns the column that names each row's asset, if the table is long."""
    candidates, keys = table.with_role("asset"), pd.concat([table.days, contracts], axis=1)
    # A column of any other name counts only if most dates repeat, and not for the time of day.
    if keys.duplicated(keep=False).mean() > 0.5 and table.times.nunique() < 3:
        candidates += [
            column
            for column, name in table.header.items()
            if names.role(name) in ("", "contract")
            and column not in table.numeric
            and not table.text(column).str.match(_HOUR).all()
        ]
    repeats_left = {
        column: pd.concat([keys, table.text(column)], axis=1).duplicated().sum()
        for column in candidates
        if 2 * table.text(column).nunique() <= len(table.rows)
    }
    best = min(repeats_left, key=repeats_left.__getitem__, default=None)
    if best is not None and repeats_left[best] < keys.duplicated().sum():
        return best
    # Assets that share no date are still several, unless their names are those of contracts.
    for column in table.with_role("asset")[:1]:
        labels = table.text(column).str.lower()
        if labels[labels != ""].nunique() > 1 and not labels.str.contains(r"\d|^$").all():
            return column
    return None


def rows_by_asset(table: DatedTable, key: int) -> dict[str, pd.Index]:
    """Groups a long table's rows by name, in any letter case, in order of appearance."""
    labels = table.text(key)
    if (labels == "").any():
        raise UserError(
            f"{table.label}, row {(labels == '').idxmax()}: column {table.header[key]!r} names no "
            "asset. Fill it in, or remove the row."
        )
    groups = labels.groupby(labels.str.lower(), sort=False)
    return {group.iloc[0]: group.index for _, group in groups}


def value_columns(table: DatedTable) -> list[int]:
    """Returns the columns of numbers that have a name, or the only one if it has none."""
    numeric = [column for column in table.numeric if not _only_counts(table, column)]
    named = [column for column in numeric if table.header[column]]
    if not named and len(numeric) > 1:
        raise UserError(f"{table.label} has no header. Add a first row that names each column.")
    return named or numeric


def _only_counts(table: DatedTable, column: int) -> bool:
    """Says whether a column numbers rows or periods. A Year or an Index may also be a price."""
    cells, role = table.text(column), table.role(column)
    if not all(some.str.fullmatch(r"\d*\.?").all() for some in (cells[:9], cells)):
        return False
    if role or len(table.numeric) == 1:
        return role in _LABEL_ROLES
    steps = pd.to_numeric(cells, errors="coerce").diff().iloc[1:]
    # Before the dates stand row numbers, even if some rows have been filtered out since.
    if column < table.date_column:
        return len(steps) > 1 and (steps.min() == 1 or steps.max() == -1)
    return len(steps) >= 9 and bool((steps == 1).all()) and cells.iloc[0] in ("0", "1")


def _column(table: DatedTable, name: str) -> int | None:
    place = find(name, list(table.header.values()))
    return None if place is None else list(table.header)[place]


def _fields(header: dict[int, str]) -> dict[str, int]:
    """Gives each role of a candle to the column with the best name for it."""
    ranked = sorted(header, key=lambda column: names.meaning(header[column]), reverse=True)
    roles = {names.role(header[column]): column for column in ranked}
    closes = [column for column in ranked if names.role(header[column]) == "close"]
    if len(closes) > 1 and "adj" not in words(header[closes[-2]]):
        roles["last"] = closes[-2]
    return {role: c for role, c in roles.items() if role in (*names.BAR_ROLES, "last")}


def _contract(table: DatedTable) -> dict[str, int]:
    return _fields({column: table.header[column] for column in table.with_role("contract")})


def _unknown(table: DatedTable) -> list[int]:
    return [column for column in value_columns(table) if table.role(column) in ("", *_LABEL_ROLES)]


def _no_close(table: DatedTable) -> UserError:
    return UserError(
        f"{table.label} has no column of closing prices that is known by its name or holds "
        f"numbers; it has {listed(list(table.header.values())) or 'dates alone'}. Add one, "
        "or name it with `price_column`."
    )


def _long(table: DatedTable, key: int, closes: list[int]) -> list[Listing]:
    fields = _fields({column: name for column, name in table.header.items() if column != key})
    if len(closes) > 1:
        raise UserError(f"{table.label} has a row for each asset, so name one `price_column`.")
    if not closes and "close" in fields:
        _check_one_close(table, fields["close"])
    elif len(closes := closes or _unknown(table)) == 1:
        fields["close"] = closes[0]
    else:
        raise _no_close(table)
    return [Listing(name, table, fields, rows) for name, rows in rows_by_asset(table, key).items()]


def _candles(table: DatedTable, closes: list[int]) -> list[Listing]:
    """Returns the one market whose fields the columns are, or nothing if they are not."""
    fields, unknown = _fields(table.header), _unknown(table)
    has_range = bool({"open", "high", "low"} & set(fields))
    rivals = _rivals(table, fields["close"]) if "close" in fields else []
    seconds = [c for c in unknown if (names.nearby(table.header[c]) or ("", 0))[1] == 2]
    others = [c for c in unknown if c not in seconds and words(table.header[c]) not in _QUOTES]
    if len(closes) == 1 and (has_range or table.role(closes[0])):
        fields["close"] = closes[0]
    elif closes or ("close" not in fields and not has_range):
        return []
    elif "close" not in fields:
        raise _no_close(table)
    elif not has_range and (rivals or (others and not fields.keys() - {"close", "last"})):
        return []
    else:
        _check_one_close(table, fields["close"])
    if seconds:
        fields["second"] = seconds[0]
    name = table.grid.stem
    for column in table.with_role("asset")[:1]:
        labels = table.text(column)[table.text(column) != ""]
        if labels.str.lower().nunique() == 1:
            name = labels.iloc[0]
        else:
            # With one row a date, a symbol that changes is that of the contract.
            fields.setdefault("contract", column)
    table.note(f"took the close of {name!r} from column {table.header[fields['close']]!r}.")
    return [Listing(name, table, fields, table.rows)]


def _rivals(table: DatedTable, close: int) -> list[int]:
    """Returns the other columns whose name is as good for the close."""
    best = names.meaning(table.header[close])
    return [c for c, name in table.header.items() if c != close and names.meaning(name) == best]


def _check_one_close(table: DatedTable, close: int) -> None:
    if rivals := _rivals(table, close):
        raise UserError(
            f"{table.label} has several closes: "
            f"{listed([table.header[column] for column in sorted([close, *rivals])])}. "
            "Give them different names, and choose with `price_column`."
        )


def _wide(table: DatedTable, closes: list[int]) -> list[Listing]:
    """Returns an asset a column, or a group of columns such as gas_open and gas_close."""
    groups: dict[str, dict[int, str]] = {}
    for column, name in table.header.items():
        asset, field = names.split_field(name)
        if asset and not names.role(name):
            groups.setdefault(asset, {})[column] = field
    numeric = [*_unknown(table), *(c for c in table.with_role("close") if c in table.numeric)]
    by_name = {table.header[column]: column for column in numeric}
    assets = {c: (table.header[c] or table.grid.stem, {"close": c}) for c in [*numeric, *closes]}
    for asset, header in groups.items():
        if asset in by_name:
            header = {**header, by_name[asset]: "settle"}
        fields = _fields(header)
        if "close" in fields and len(header) > 1:
            assets = {c: found for c, found in assets.items() if c not in header or c in closes}
            assets[fields["close"]] = (asset, fields)
    places = {names.nearby(name): column for column, (name, _) in assets.items()}
    shared = _fields(table.header) if len(assets) == 1 else _contract(table)
    listings = []
    for column in closes or sorted(assets):
        name, fields = assets[column]
        if (place := names.nearby(name)) and (place[0], place[1] + 1) in places:
            fields = {**fields, "second": places[place[0], place[1] + 1]}
        listings.append(Listing(name, table, {**shared, **fields}, table.rows))
    return listings
