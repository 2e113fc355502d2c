"""Small tables with named columns, such as a book of options, saved in any way that prices are."""

from collections.abc import Callable

import pandas as pd

from zoo.errors import UserError
from zoo.market import numerals
from zoo.market.cells import Source, read_grids
from zoo.market.columns import Columns
from zoo.market.dates import parse_dates, spell_serials
from zoo.market.hints import Hints
from zoo.market.table import check_widths


class Records(Columns):
    """The rows below a header, by the row numbers that the user sees."""

    def text(self, column: int) -> pd.Series:
        """Returns a column as it is written, with "" for an empty cell."""
        return self.body[column]

    def dates(self, column: int, rows: pd.Index) -> pd.Series:
        cells = self.body[column].loc[rows]
        given = spell_serials(cells[~numerals.are_missing(cells)])
        return parse_dates(given, self.label, self.hints.date_order).reindex(rows)

    def _decimal_mark(self, name: str, digits: pd.Series) -> str:
        # Among quantities 1.000 is as likely as 1, which among prices it is not.
        if (
            self.hints.decimal
            or self.grid.separator == ","
            or (self.grid.separator and self._marks)
        ):
            return super()._decimal_mark(name, digits)
        marked = digits[digits.str.contains("[.,]")]
        raise UserError(
            f"{self.label}, column {name!r}: the numbers read both ways, like {marked.iloc[0]!r} "
            f"on row {marked.index[0]}. Name the decimal mark with `decimal=point` or "
            "`decimal=comma`."
        )


def read_records(
    source: Source, is_heading: Callable[[str], bool], *, hints: Hints | None = None, role: str = ""
) -> Records:
    """Finds the header, below any title, and keeps every row after it that is not empty.

    Args:
        source: A file or a DataFrame.
        is_heading: Knows the names that the header may hold.
        hints: The user's settings, such as a `DataConfig`.
        role: The setting that named the file, which `sheet=ROLE::NAME` addresses.
    """
    hints = Hints(**(hints or Hints()).hints()).for_source(role, source)
    grid, *more = read_grids(source, hints, is_heading)
    if more:
        raise UserError(f"{grid.label}: name one sheet for this file, as `sheet=FILE::NAME`.")
    cells = grid.cells[(grid.cells != "").any(axis=1)]
    headings = cells.head(100).map(is_heading).sum(axis=1)
    if not headings.any():
        raise UserError(f"{grid.label} has no header with a known name. Add one.")
    header_row = headings.idxmax()
    header, body = cells.loc[header_row], cells.loc[header_row + 1 :]
    # A report repeats its header on each page.
    body = body[(body != header).any(axis=1)]
    if body.empty:
        raise UserError(f"{grid.label} has no rows below its header. Add one.")
    check_widths(grid, body, body.index, header, header_row)
    kept = (header != "") | (body != "").any()
    return Records(grid, hints, header[kept].to_dict(), body, [])
