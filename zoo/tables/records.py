"""Tables with a row for each record and no column of days, such as a book of options."""

from collections.abc import Callable

from zoo.errors import UserError
from zoo.tables.files import Source, read_grids
from zoo.tables.hints import Hints
from zoo.tables.table import Table, check_widths


def read_records(
    source: Source, is_heading: Callable[[str], bool], *, hints: Hints | None = None, role: str = ""
) -> Table:
    """Finds the header, below any title, and keeps every row after it that is not empty.

    Args:
        source: A file or a DataFrame.
        is_heading: Knows the names that the header may hold.
        hints: The user's settings, such as a `DataConfig`.
        role: The setting that named the file, which `sheet=ROLE::NAME` addresses.
    """
    hints = (hints or Hints()).for_source(role, source)
    grid, *more = read_grids(source, hints, is_heading)
    if more:
        raise UserError(f"{grid.label}: name one sheet for this file, as `sheet=FILE::NAME`.")
    headings = grid.text.head(100).map(is_heading).sum(axis=1)
    if not headings.any():
        raise UserError(f"{grid.label} has no header with a known name. Add one.")
    header_row = headings.idxmax()
    header, body = grid.text.loc[header_row], grid.text.loc[header_row + 1 :]
    # A report repeats its header on each page.
    body = body[(body != header).any(axis=1)]
    if body.empty:
        raise UserError(f"{grid.label} has no rows below its header. Add one.")
    check_widths(grid, body.index, header, header_row)
    return Table(grid, hints, header[(header != "") | (body != "").any()].to_dict(), body.index, [])
