"""Finds the dated rows and the header in a grid, and refuses rows that are broken."""

import dataclasses
import itertools

import pandas as pd

from zoo.errors import UserError
from zoo.market import dates, names, numerals
from zoo.market.cells import Grid, Source, read_grids, sample
from zoo.market.columns import Columns
from zoo.market.header import read_header
from zoo.market.hints import Hints
from zoo.market.notes import count

# A preamble may hold a few dates of its own, such as the first and last of the export.
_DATES_IN_A_PREAMBLE = 4


@dataclasses.dataclass(frozen=True, eq=False)
class Table(Columns):
    """The dated rows of a grid, with each row's date and its time of day, or ""."""

    date_column: int
    days: pd.Series
    times: pd.Series


def read_tables(source: Source, role: str, hints: Hints, notes: list[str]) -> list[Table]:
    """Returns the tables of a source: one, unless it has several sheets or sets of dates."""
    hints = hints.for_source(role, source)
    return [
        _table(block, date, hints, notes)
        for grid in read_grids(source, hints, dates.may_be_date)
        for block, date in _blocks(grid, notes)
    ]


def _blocks(grid: Grid, notes: list[str]) -> list[tuple[Grid, int]]:
    """Finds the column of dates. Tables that stand side by side each have their own."""
    if not (grid.cells != "").any(axis=None):
        raise UserError(f"{grid.label} is empty. Export it again.")
    cells = grid.cells.copy()
    for column, opening in cells.head(100).items():
        headings = opening[opening.str.match(r"[^\d]")].unique()
        if any(names.role(cell) in ("date", "published") for cell in headings):
            cells[column] = dates.spell_serials(cells[column])
    found = _date_columns(cells)
    if not found:
        raise UserError(
            f"{grid.label} has no rows with a date. It needs a header, then a row a day with a "
            "date such as 2020-01-31 or 31 Jan 2020 in one column and the prices in others."
        )
    if len(found) > 2 and dates.look_like_dates(cells[max(found)]).sum() == 1:
        raise UserError(f"{grid.label}: the dates run along a row. Transpose it, to a row a day.")
    if not cells[list(found)].equals(grid.cells[list(found)]):
        notes.append(f"{grid.label}: read the dates from spreadsheet (1900) or Unix serials.")
    grid = dataclasses.replace(grid, cells=cells)
    own = [column for column, name in found.items() if not names.is_side_date(name)] or [*found]
    spans = [range(a, b) for a, b in itertools.pairwise([*own, cells.shape[1]])]
    if len(own) > 1 and all(_has_numbers(cells[list(span[1:])]) for span in spans):
        return [(_part(grid, span, found), span[0]) for span in spans]
    date = min(own, key=lambda c: (names.role(found[c]) != "date", names.meaning(found[c])))
    if len(own) > 1:
        notes.append(f"{grid.label}: took the dates from column {found[date]!r}.")
    return [(grid, date)]


def _date_columns(cells: pd.DataFrame) -> dict[int, str]:
    """Returns the columns that hold mostly dates, each with the text above its dates."""
    rows = sample(cells)
    counts = rows.apply(lambda column: dates.look_like_dates(column).sum())
    numbers = rows.apply(lambda column: column.str.fullmatch(r"[-+]?[\d.,]+").sum())
    is_dates = (counts >= numbers / 2) & (counts > min(_DATES_IN_A_PREAMBLE, counts.max() / 2))
    found = {}
    for column in counts.index[is_dates]:
        above = cells[column].loc[: _dated_rows(cells[column])[0] - 1]
        text = above[~numerals.are_missing(above)].tail(3).tolist()
        found[column] = max(text[::-1], key=lambda cell: names.role(cell) != "", default="")
    return found


def _dated_rows(column: pd.Series) -> pd.Index:
    rows = column.index[dates.look_like_dates(column)]
    opening = column.loc[: rows[min(_DATES_IN_A_PREAMBLE, len(rows) - 1)]].tail(100)
    headings = opening.index[opening.map(names.role) == "date"]
    return rows[rows > headings[0]] if len(headings) else rows


def _has_numbers(cells: pd.DataFrame) -> bool:
    rows = sample(cells)
    return any(numerals.are_numbers(rows[c]).sum() > len(rows) / 2 for c in rows)


def _part(grid: Grid, span: range, found: dict[int, str]) -> Grid:
    """Cuts out one of several tables, and names it after the title above it."""
    cells = grid.cells[list(span)]
    above = cells.loc[: _dated_rows(cells[span[0]])[0] - 1].tail(8).to_numpy().ravel()
    titles = [text for text in above if text and not names.role(text) and text != found[span[0]]]
    stem = titles[0] if titles else f"{grid.stem} {span[0] + 1}"
    return Grid(f"{grid.label}, from column {span[0] + 1}", stem, cells, grid.separator)


def _table(grid: Grid, date: int, hints: Hints, notes: list[str]) -> Table:
    cells = grid.cells[(grid.cells != "").any(axis=1)]
    rows = _dated_rows(cells[date])
    body = cells.loc[rows].drop(columns=date)
    filled = list(body.columns[(body != "").any()])
    header, header_row = read_header(cells.loc[: rows[0] - 1], date, filled)
    below = cells if header_row is None else cells.loc[header_row + 1 :]
    undated = below.drop(index=rows, errors="ignore")
    check_widths(grid, below, rows, header, header_row)
    skipped = _skippable(grid.label, undated, date, filled, rows)
    if header_row is not None:
        _check_same_header(grid.label, undated.loc[rows[0] : rows[-1]], cells.loc[header_row], date)
    # A long table repeats each date for every asset.
    written = cells[date].loc[rows]
    distinct = written.drop_duplicates()
    parsed = dates.parse_dates(distinct, grid.label, hints.date_order)
    local = dates.local_days(distinct, parsed, grid.label, *hints.time_zone)
    days = written.map(local.set_axis(distinct))
    times = written.map(dates.times_of_day(distinct).set_axis(distinct))
    table = Table(grid, hints, header[filled].to_dict(), body[filled], notes, date, days, times)
    if len(skipped):
        table.note(f"skipped {count(len(skipped), 'row')} with no date, from row {skipped[0]}.")
    if empty := [name for name in header.drop(index=[date, *filled]) if name]:
        table.note(f"left out the empty {names.listed(empty)}.")
    if hints.date_order and not dates.fit_order(distinct, parsed, hints.date_order[0]):
        table.note(f"the dates read one way only, so the order {hints.date_order[0]} was not used.")
    if not local.equals(parsed):
        table.note(f"took each date in the time zone {hints.time_zone[0]}.")
    elif (times != "").any():
        table.note("took each date as it is written, whatever its time of day and offset.")
    return table


def check_widths(
    grid: Grid,
    below: pd.DataFrame,
    rows: pd.Index,
    header: pd.Series,
    header_row: int | None,
) -> None:
    """Refuses rows whose cells may have slipped into other columns."""
    if (widths := grid.widths) is None:
        return
    usual = widths[rows].mode()[0]
    expected = usual if header_row is None else widths[header_row]
    named = max(header.index[header != ""], default=usual - 1) + 1
    filled, lengths = below.loc[rows] != "", widths[rows]
    too_long = (lengths > expected) & filled.iloc[:, min(named, expected) :].any(axis=1)
    too_short = (lengths < min(usual, named)) & (filled.sum(axis=1) > 1)
    # A date that has slipped along its row is no longer among `rows`.
    strays = below[~below.index.isin(rows)].iloc[:, expected:]
    slipped = [strays.index[dates.look_like_dates(strays[column])] for column in strays]
    if ragged := [*rows[too_long | too_short], *itertools.chain(*slipped)]:
        row = min(ragged)
        cause = (
            "A separator inside a number, as in 1,234.5, splits it: put such numbers in quotes, "
            "or export them without thousands separators."
            if widths[row] > expected
            else "Complete the row, or remove it."
        )
        raise UserError(
            f"{grid.label}, row {row}: ragged row, with {widths[row]} cells where the table has "
            f"{expected} columns. {cause}"
        )


def _check_same_header(label: str, undated: pd.DataFrame, header: pd.Series, date: int) -> None:
    """Refuses exports pasted one below another, unless their columns agree."""
    repeats = undated[(undated[date] == header[date]) & (header[date] != "")]
    if (differs := (repeats != header).any(axis=1)).any():
        raise UserError(
            f"{label}, row {differs.idxmax()}: a second table starts here, with other columns. "
            "Put each table in a file of its own."
        )


def _skippable(
    label: str, undated: pd.DataFrame, date: int, filled: list[int], rows: pd.Index
) -> pd.Index:
    """Refuses prices with no date, and returns the other undated rows that are worth a note.

    Text may stand anywhere. Numbers may be totals below the table, or labelled details above it.
    """
    if undated.empty:
        return undated.index
    labels = undated[date]
    has_numbers = undated[filled].apply(numerals.are_numbers).any(axis=1)
    is_summary = labels.str.contains(r"(?i)total|average|mean|^(?:sum|min|max|count)")
    is_above = (undated.index < rows[0]) & ~numerals.are_missing(labels)
    is_outside = (is_above | (undated.index > rows[-1])) & ~labels.str.contains(r"\d")
    if (broken := has_numbers & ~is_summary & ~is_outside).any():
        row = broken.idxmax()
        raise UserError(
            f"{label}, row {row}: it has numbers, but {labels[row][:40]!r} is not a date. "
            "Write one such as 2020-01-31, or remove the row."
        )
    return undated.index[has_numbers | (undated.index > rows[0])]
