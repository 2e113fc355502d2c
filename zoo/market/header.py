"""Column names from the rows above a table: titles, groups, names and units."""

import pandas as pd

from zoo.market import names, numerals

# Rows further above the data than this are a preamble.
_DEPTH = 8
_UNIT = r"(?i)^[(\[]|[/$€£]|^(?:usd|eur|gbp)$"


def read_header(above: pd.DataFrame, date: int, filled: list[int]) -> tuple[pd.Series, int | None]:
    """Returns a name for each column, and the number of the row that gave them.

    Args:
        above: The rows above the first date.
        date: The column of dates.
        filled: The other columns that hold anything.
    """
    rows = above[(above[filled] != "").any(axis=1)].tail(_DEPTH)
    if rows.empty:
        return pd.Series("", above.columns), None

    def merit(number: int) -> tuple[bool, bool, int, int]:
        cells = rows.loc[number, filled]
        fields = sum(names.role(cell) in (*names.BAR_ROLES, "other") for cell in cells)
        text = cells[~numerals.are_numbers(cells) & ~numerals.are_missing(cells)]
        text = text[~text.str.contains(_UNIT)]
        dated = rows.at[number, date]
        return 2 * fields > len(filled), names.role(dated) == "date", text.nunique(), number

    main = max(rows.index, key=merit)
    header = rows.loc[main].map(lambda name: " ".join(name.split()))
    others = rows.drop(index=main)
    nearest_first = others.loc[sorted(others.index, key=lambda number: abs(number - main))]
    for _, row in nearest_first.iterrows():
        # Names that are merged over two rows stand in only one of them.
        known = row.map(names.role).isin(["date", "asset", "contract", "published"])
        header = header.mask((header == "") & known, row)
    named = header[filled][header[filled] != ""]
    if named.duplicated().any():
        header.update(_qualify(named, nearest_first.drop(columns=date)))
    return header, main


def _qualify(fields: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """Tells repeated names apart by another row, such as tickers above Open and Close."""
    for _, row in rows.iterrows():
        # A merged cell has its text in its first column.
        groups = row.mask(row == "").ffill().fillna("")[fields.index]
        joined = (groups + " " + fields).str.strip()
        if joined.is_unique:
            return groups if fields.nunique() == 1 and (groups != "").all() else joined
    return fields
