"""Small tables with named columns, such as a book of options, saved in any way that prices are."""

from collections.abc import Sequence

import pandas as pd

from zoo.errors import UserError
from zoo.market import names, numerals
from zoo.market.cells import Grid, Source, read_grids
from zoo.market.columns import Columns
from zoo.market.dates import parse_dates, spell_serials
from zoo.market.hints import Hints
from zoo.market.table import check_widths


def read_records(
    source: Source,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    dates: Sequence[str] = (),
    optional: Sequence[str] = (),
    hints: Hints | None = None,
    role: str = "",
) -> pd.DataFrame:
    """Reads the named columns, indexed by the row numbers that the user sees.

    Args:
        source: A file or a DataFrame. Its header may be in any letter case, below any title.
        text: Columns to keep as text.
        numbers: Columns of floats.
        dates: Columns of dates.
        optional: Those of the above that may be absent (then left out) or have empty cells.
        hints: The user's flags, such as a `DataConfig`.
        role: The flag that named the file, which `--sheet=ROLE::NAME` addresses.

    >>> read_records(pd.DataFrame({"Quantity": ["1,5"]}), numbers=["quantity"]).to_dict()
    {'quantity': {1: 1.5}}
    """
    wanted = {names.words(name): name for name in (*text, *numbers, *dates)}
    required = [name for name in wanted.values() if name not in optional]
    hints = Hints(**(hints or Hints()).hints()).for_source(role, source)
    grid, *more = read_grids(source, hints, lambda cell: names.words(cell) in wanted)
    if more:
        raise UserError(f"{grid.label}: name one sheet for this file, as --sheet=FILE::NAME.")
    table = _find_table(grid, hints, wanted, required)
    records = {}
    for column, name in table.header.items():
        cells = table.body[column]
        blank = cells == "" if name in text else numerals.are_missing(cells)
        if name in required and blank.any():
            raise UserError(
                f"{grid.label}, row {blank.idxmax()}: there is no {name}. Fill it in, or remove "
                "the row."
            )
        if name in numbers:
            records[name] = table.numbers(column, cells.index)
        elif name in dates:
            spelled = spell_serials(cells[~blank])
            records[name] = parse_dates(spelled, grid.label, hints.date_order)
        else:
            records[name] = cells[~blank]
    return pd.DataFrame(records, table.body.index)


def _find_table(grid: Grid, hints: Hints, wanted: dict[str, str], required: list[str]) -> Columns:
    cells = grid.cells[(grid.cells != "").any(axis=1)]
    known = cells.head(100).map(lambda cell: wanted.get(names.words(cell)))
    header_row = known.nunique(axis=1).idxmax() if len(known) else 0
    header = pd.Series() if known.empty else known.loc[header_row].dropna()
    if header.empty or header.duplicated().any() or not set(required) <= set(header):
        raise UserError(
            f"{grid.label} needs a header with one column each of {names.listed(required)}. "
            "Rename its columns."
        )
    below = cells.loc[header_row + 1 :]
    # A last row of totals is no record. Any other row must be one: none is dropped unseen.
    is_total = below.tail(1).isin(["Total", "total", "TOTAL"]).any(axis=1)
    body = below.drop(index=is_total.index[is_total])
    if body.empty:
        raise UserError(f"{grid.label} has no rows below its header. Add one.")
    check_widths(grid, body, body.index, cells.loc[header_row], header_row)
    return Columns(grid, hints, header.to_dict(), body, [])
