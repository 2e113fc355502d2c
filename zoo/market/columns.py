"""Named columns of text, and the numbers in them."""

import dataclasses
import functools

import pandas as pd

from zoo.errors import UserError
from zoo.market import names, numerals
from zoo.market.cells import Grid
from zoo.market.hints import Hints


@dataclasses.dataclass(frozen=True, eq=False)
class Columns:
    """The body of a grid, still as text, in the order of the file.

    Attributes:
        header: The name of each column that holds anything.
        body: Their cells, by row number.
        notes: Shared by all that is read in one call, and added to as it goes.
    """

    grid: Grid
    hints: Hints
    header: dict[int, str]
    body: pd.DataFrame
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
        if self.hints.decimal and self._marks and self.hints.decimal[0] not in self._marks:
            self.note(f"some numbers read one way only, with no decimal {self.hints.decimal[0]}.")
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
        marked = digits[digits.str.contains("[.,]")]
        own, other = ("comma", "point") if "," in marked.iloc[0] else ("point", "comma")
        semicolons = self.grid.separator == ";"
        # A workbook's typed cells say nothing about how its text is written.
        neighbours = self._marks if self.grid.separator else set()
        if neighbours == {own}:
            return own
        if names.role(name) == "volume":
            return other
        # Semicolons speak for decimal commas, so there other columns' points settle nothing.
        if neighbours == {other} and not (semicolons and own == "comma"):
            self.note(f"took the {own} in {name!r} to part thousands; see --decimal.")
            return other
        # 987 beside 1.012 suggests thousands, and so does a column of round numbers like 1.500.
        if not digits.str.fullmatch(r"[+-]?\d{3}").any():
            if not semicolons and own == "point":
                return own
            if semicolons and not neighbours and not marked.str.endswith("0").all():
                self.note(f"took the {own} in {name!r} for the decimal mark; see --decimal.")
                return own
        raise UserError(
            f"{self.label}, column {name!r}: the numbers read both ways, like "
            f"{marked.iloc[0]!r} on row {marked.index[0]}. Name the decimal mark with "
            "--decimal=point or --decimal=comma."
        )
