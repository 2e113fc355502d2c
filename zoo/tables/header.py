"""Column names from the rows above a table: titles, groups, names and units."""

import pandas as pd

from zoo.tables.grid import Grid, Kind
from zoo.tables.names import Vocabulary

# Rows further above the data than this are a preamble.
_DEPTH = 8
_UNIT = r"(?i)^[(\[]|[/$€£]|^(?:usd|eur|gbp)$"


def read_header(
    grid: Grid, first: int, date: int, filled: list[int], vocabulary: Vocabulary
) -> tuple[pd.Series, int]:
    """Returns a name for each column, and the row that gave them, or one above all if none did.

    Args:
        first: The first row with a date.
        date: The column of dates.
        filled: The other columns that hold anything.
    """
    above = grid.text.loc[: first - 1]
    rows = above[(above[filled] != "").any(axis=1)].tail(_DEPTH)
    if rows.empty:
        return pd.Series("", above.columns), min(0, grid.text.index[0] - 1)
    roles, is_word = rows.map(vocabulary.role), grid.are(Kind.GIVEN) & ~grid.are(Kind.NUMBER)

    def merit(number: int) -> tuple[bool, bool, int, int]:
        fields = roles.loc[number, filled].isin(vocabulary.fields).sum()
        text = rows.loc[number, filled][is_word.loc[number, filled]]
        names = text[~text.str.contains(_UNIT)].nunique()
        return 2 * fields > len(filled), roles.at[number, date] == "date", names, number

    main = max(rows.index, key=merit)
    header = rows.loc[main].map(lambda name: " ".join(name.split()))
    others = rows.drop(index=main)
    nearest_first = others.loc[sorted(others.index, key=lambda number: abs(number - main))]
    for number, row in nearest_first.iterrows():
        # Names that are merged over two rows stand in only one of them.
        known = ~roles.loc[number].isin(["", "counter", *vocabulary.fields])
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
