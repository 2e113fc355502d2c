"""Finds the dated rows and the header in a grid, and refuses rows that are broken."""

import dataclasses
import functools
import itertools
from pathlib import Path

import pandas as pd

from zoo.errors import UserError
from zoo.market import dates, names, numerals
from zoo.market.cells import Grid, Source, read_grids, sample
from zoo.market.header import read_header
from zoo.market.hints import Hints
from zoo.market.notes import count

# A preamble may hold a few dates of its own, such as the first and last of the export.
_DATES_IN_A_PREAMBLE = 4


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """The dated rows of a grid, still as text, in the order of the file.

    Attributes:
        header: The name of each column that holds anything, but for the dates.
        body: Their cells, by row number.
        days: Each row's date.
        times: Each row's time of day, or "".
        notes: Shared by all that is read in one call, and added to as it goes.
    """

    grid: Grid
    hints: Hints
    header: dict[int, str]
    body: pd.DataFrame
    days: pd.Series
    times: pd.Series
    notes: list[str]

    @property
    def label(self) -> str:
        return self.grid.label

    def note(self, text: str) -> None:
        self.notes.append(f"{self.label}: {text}")

    def with_role(self, role: str) -> list[int]:
        """Returns the columns that have a role, the best name first."""
        found = [column for column, name in self.header.items() if names.role(name) == role]
        return sorted(found, key=lambda column: names.meaning(self.header[column]))

    @functools.cached_property
    def numeric(self) -> list[int]:
        """The columns that hold mostly numbers."""
        given = {column: self._given(column) for column in self.header}
        return [c for c, cells in given.items() if numerals.are_numbers(cells).mean() >= 0.5]

    def numbers(self, column: int, rows: pd.Index, *, suffixes: bool = False) -> pd.Series:
        name = self.header[column]
        return numerals.parse_numbers(
            self.body[column].loc[rows],
            lambda row: f"{self.label}, row {row}, column {name or column + 1!r}",
            lambda digits: self._decimal_mark(name, digits),
            suffixes=suffixes,
        )

    def _given(self, column: int) -> pd.Series:
        cells = self.body[column]
        cells = cells[~numerals.are_missing(cells)]
        return cells.iloc[:: len(cells) // 200 + 1]

    @functools.cached_property
    def _marks(self) -> set[str]:
        return set().union(*(numerals.decimal_marks(self._given(c)) for c in self.numeric))

    def _decimal_mark(self, name: str, digits: pd.Series) -> str:
        """Settles a column in which every number reads both ways, as 1,234 does."""
        if self.hints.decimal:
            return self.hints.decimal[0]
        # A workbook's typed cells say nothing about how its text is written.
        if self.grid.separator and len(self._marks) == 1:
            return next(iter(self._marks))
        marked = digits[digits.str.contains("[.,]")]
        has_comma = "," in marked.iloc[0]
        if names.role(name) == "volume":
            return "point" if has_comma else "comma"
        # 987 beside 1.012 suggests thousands, whatever the separator suggests.
        if not digits.str.fullmatch(r"[+-]?\d{3}").any():
            mark = "comma" if has_comma else "point"
            if self.grid.separator == ";":
                self.note(f"took the {mark} in {name!r} for the decimal mark; see --decimal.")
            if self.grid.separator == ";" or not has_comma:
                return mark
        raise UserError(
            f"{self.label}, column {name!r}: the numbers read both ways, like "
            f"{marked.iloc[0]!r} on row {marked.index[0]}. Name the decimal mark with "
            "--decimal=point or --decimal=comma."
        )


def read_tables(source: Source, role: str, hints: Hints, notes: list[str]) -> list[Table]:
    """Returns the tables of a source: one, unless it has several sheets or sets of dates."""
    is_frame = isinstance(source, pd.DataFrame | pd.Series)
    hints = hints.for_file(role, "" if is_frame else Path(source).as_posix())
    return [
        _table(block, date, hints, notes)
        for grid in read_grids(source, hints)
        for block, date in _blocks(grid, notes)
    ]


def _blocks(grid: Grid, notes: list[str]) -> list[tuple[Grid, int]]:
    """Finds the column of dates. Tables that stand side by side each have their own."""
    if not (grid.cells != "").any(axis=None):
        raise UserError(f"{grid.label} is empty. Export it again.")
    cells = grid.cells.copy()
    for column, opening in cells.head(100).items():
        if any(names.role(cell) in ("date", "published") for cell in opening if cell[:1].isalpha()):
            cells[column] = dates.spell_serials(cells[column])
    found = _date_columns(cells)
    if not found:
        raise UserError(
            f"{grid.label} has no rows with a date. It needs a header, then a row a day with a "
            "date such as 2020-01-31 in one column and the prices in others."
        )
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
    if grid.widths is not None:
        _check_widths(grid.label, grid.widths, below, rows, header, header_row)
    _check_undated(grid.label, undated, date, filled, rows[-1])
    days = dates.parse_dates(cells[date].loc[rows], grid.label, hints.date_order)
    times = dates.times_of_day(cells[date].loc[rows])
    table = Table(grid, hints, header[filled].to_dict(), body[filled], days, times, notes)
    if len(skipped := undated.index[undated.index > rows[0]]):
        table.note(f"skipped {count(len(skipped), 'row')} with no date, from row {skipped[0]}.")
    if empty := [name for name in header.drop(index=[date, *filled]) if name]:
        table.note(f"left out the empty {names.listed(empty)}.")
    if (times != "").any():
        table.note("took each date as it is written, whatever its time of day and offset.")
    return table


def _check_widths(
    label: str,
    widths: pd.Series,
    below: pd.DataFrame,
    rows: pd.Index,
    header: pd.Series,
    header_row: int | None,
) -> None:
    """Refuses rows whose cells may have slipped into other columns."""
    usual = widths[rows].mode()[0]
    expected = usual if header_row is None else widths[header_row]
    needed = min(usual, header.index[header != ""].max() + 1) if header.any() else usual
    filled = below != ""
    too_long = filled.iloc[:, expected:].any(axis=1) & below.index.isin(rows)
    too_short = (widths[below.index] < needed) & (filled.sum(axis=1) > 1) & below.index.isin(rows)
    # A date that has slipped along its row is no longer among `rows`.
    strays = below[~below.index.isin(rows)].iloc[:, expected:]
    slipped = [strays.index[dates.look_like_dates(strays[column])] for column in strays]
    if ragged := [*below.index[too_long | too_short], *itertools.chain(*slipped)]:
        row = min(ragged)
        cause = (
            "A separator inside a number, as in 1,234.5, splits it: put such numbers in quotes, "
            "or export them without thousands separators."
            if widths[row] > expected
            else "Complete the row, or remove it."
        )
        raise UserError(
            f"{label}, row {row}: ragged row, with {widths[row]} cells where the table has "
            f"{expected} columns. {cause}"
        )


def _check_undated(
    label: str, undated: pd.DataFrame, date: int, filled: list[int], last: int
) -> None:
    """Refuses prices with no date. Text may stand anywhere, and totals below the table."""
    if undated.empty:
        return
    has_numbers = undated[filled].apply(numerals.are_numbers).any(axis=1)
    is_summary = undated[date].str.contains(r"(?i)total|average|mean|^(?:sum|min|max|count)")
    is_footer = (undated.index > last) & ~undated[date].str.contains(r"\d")
    if (broken := has_numbers & ~is_summary & ~is_footer).any():
        row = broken.idxmax()
        raise UserError(
            f"{label}, row {row}: it has numbers, but {undated.at[row, date][:40]!r} is not a "
            "date. Write one such as 2020-01-31, or remove the row."
        )
