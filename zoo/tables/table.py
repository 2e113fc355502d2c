"""Named columns of a grid, and the numbers and dates in them."""

import dataclasses
import functools
from typing import ClassVar

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.tables import dates, numerals
from zoo.tables.grid import Grid, Kind
from zoo.tables.hints import Hints


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """The rows below a header, in the order of the file. A column is parsed when it is asked for.

    Attributes:
        hints: Those that reach this file.
        header: The name of each column.
        rows: The row numbers that the user sees.
        notes: Shared by all that is read in one call, and added to as it goes.
    """

    grid: Grid
    hints: Hints
    header: dict[int, str]
    rows: pd.Index
    notes: list[str]
    # Down a series, 1.234 is like its neighbours. Among quantities, 1.000 is as likely as 1.
    is_series: ClassVar[bool] = False

    @property
    def label(self) -> str:
        return self.grid.label

    def note(self, text: str) -> None:
        self.notes.append(f"{self.label}: {text}")

    def text(self, column: int) -> pd.Series:
        """Returns a column as it is written, with "" for an empty cell."""
        return self.grid.text[column].loc[self.rows]

    def given(self, column: int, rows: pd.Index) -> pd.Series:
        """Returns the text of the cells that do not mark a missing value."""
        places = self.grid.text.index.searchsorted(rows)
        is_given = self.grid.kinds[column].to_numpy()[places] & Kind.GIVEN > 0
        return self.grid.text[column].iloc[places[is_given]]

    @functools.cached_property
    def numeric(self) -> list[int]:
        """The columns that hold mostly numbers."""
        numbers, given = (self.grid.are(k).loc[self.rows].sum() for k in (Kind.NUMBER, Kind.GIVEN))
        return [column for column in self.header if 0 < given[column] <= 2 * numbers[column]]

    def numbers(
        self, column: int, rows: pd.Index, *, suffixes: bool = False, counts: bool = False
    ) -> pd.Series:
        """Returns floats, NaN where a value is missing. Any other text is an error.

        Args:
            suffixes: Whether K, M, B and % may follow a number.
            counts: Whether they are whole numbers, so that 1.234 is more than a thousand.
        """
        name, given = self.header[column], self.given(column, rows)
        values = self.grid.numbers.get(column, pd.Series(dtype=float)).reindex(given.index)
        if values.hasnans:
            mark = functools.partial(self._decimal_mark, name, counts)
            values = values.fillna(numerals.parse(given[values.isna()], mark, suffixes=suffixes))
        if self.hints.decimal and self._marks and self.hints.decimal[0] not in self._marks:
            self.note(f"some numbers read one way only, with no decimal {self.hints.decimal[0]}.")
        # Models work in float32.
        if not (valid := values.abs() <= np.finfo(np.float32).max).all():
            row = valid.idxmin()
            raise UserError(
                f"{self.label}, row {row}, column {name or column + 1!r}: {given[row][:40]!r} is "
                "not a finite number, or not written like the others. Mend it, or leave the cell "
                "empty."
            )
        return values.reindex(rows)

    def dates(self, column: int, rows: pd.Index) -> pd.Series:
        """Returns the day that each cell is written with, NaT where it is missing."""
        return self.stamps(column, rows).day.reindex(rows)

    def stamps(self, column: int, rows: pd.Index) -> pd.DataFrame:
        typed = self.grid.stamps.get(column, pd.Series(dtype="datetime64[us]"))
        order = "".join(self.hints.date_order)
        return dates.read_stamps(self.given(column, rows), typed, self.label, order, self.note)

    @functools.cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that a text file is seen to have. Typed cells show none."""
        columns = self.numeric if self.grid.separator else []
        cells = (self.given(column, self.rows) for column in columns)
        return set().union(*(numerals.decimal_marks(c[:: len(c) // 200 + 1]) for c in cells))

    def _decimal_mark(self, name: str, counts: bool, digits: pd.Series) -> str:
        """Settles a column in which every number reads both ways, as 1,234 does."""
        if self.hints.decimal:
            return self.hints.decimal[0]
        marked = digits[digits.str.contains("[.,]")]
        own, other = ("comma", "point") if "," in marked.iloc[0] else ("point", "comma")
        semicolons = self.grid.separator == ";"
        if self._marks == {own}:
            return own
        if counts:
            return other
        # Semicolons speak for decimal commas, so there other columns' points settle nothing.
        if self._marks == {other} and not (semicolons and own == "comma"):
            self.note(f"took the {own} in {name!r} to part thousands, as other columns suggest.")
            return other
        has_clue = self.is_series or self._marks or self.grid.separator == ","
        # 987 beside 1.012 suggests thousands, and so does a column of round numbers like 1.500.
        if has_clue and not digits.str.fullmatch(r"[+-]?\d{3}").any():
            if not semicolons and own == "point":
                return own
            if semicolons and not self._marks and not marked.str.endswith("0").all():
                self.note(f"took the {own} in {name!r} for the decimal mark.")
                return own
        raise UserError(
            f"{self.label}, column {name!r}: the numbers read both ways, like "
            f"{marked.iloc[0]!r} on row {marked.index[0]}. Name the decimal mark with "
            "`decimal=point` or `decimal=comma`."
        )


def check_widths(grid: Grid, rows: pd.Index, header: pd.Series, header_row: int) -> None:
    """Refuses rows whose cells may have slipped into other columns."""
    if (widths := grid.widths) is None:
        return
    usual = widths[rows].mode()[0]
    expected = widths[header_row] if header_row > 0 else usual
    named = max(header.index[header != ""], default=usual - 1) + 1
    filled, lengths = grid.are(Kind.FILLED).loc[rows], widths[rows]
    too_long = (lengths > expected) & filled.iloc[:, min(named, expected) :].any(axis=1)
    too_short = (lengths < min(usual, named)) & (filled.sum(axis=1) > 1)
    # A date that has slipped along its row is no longer among `rows`.
    slipped = grid.are(Kind.DATE).loc[header_row + 1 :].iloc[:, expected:].any(axis=1)
    if ragged := [*rows[too_long | too_short], *slipped.index[slipped].difference(rows)]:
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
