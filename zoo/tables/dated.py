"""Tables with a date in each row: finds the dates and the header, and refuses broken rows."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from typing import ClassVar

import pandas as pd

from zoo.errors import UserError
from zoo.tables import dates
from zoo.tables.files import Source, read_grids
from zoo.tables.grid import Grid, Kind
from zoo.tables.header import read_header
from zoo.tables.hints import Hints
from zoo.tables.names import Vocabulary, count, listed, on_dates, words
from zoo.tables.table import Table, check_widths

# A preamble may hold a few dates of its own, such as the first and last of the export.
_DATES_IN_A_PREAMBLE = 4
_NOT_THE_ROWS_DATE = re.compile(
    r"(?i)publi|releas|expir|matur|deliver|contract|updat|modif|creat|download|last|settle|notice"
    r"|month|period|tenor"
)


@dataclasses.dataclass(frozen=True, eq=False)
class DatedTable(Table):
    """The dated rows of a grid, with each one's day and time. The header leaves the dates out."""

    vocabulary: Vocabulary
    date_column: int
    days: pd.Series
    times: pd.Series
    is_series: ClassVar[bool] = True

    def role(self, column: int) -> str:
        return self.vocabulary.role(self.header[column])

    def with_role(self, role: str) -> list[int]:
        """Returns the columns that have a role, the best name first."""
        found = [column for column in self.header if self.role(column) == role]
        return sorted(found, key=lambda column: self.vocabulary.meaning(self.header[column]))

    def drop_repeats(self, rows: pd.DataFrame, keys: list[str], clash: str) -> pd.DataFrame:
        """Drops rows that repeat another, and settles or refuses those that share `keys` alone."""
        distinct = rows.drop_duplicates()
        if len(repeats := self.days[rows.index.difference(distinct.index)]):
            self.note(f"dropped exact repeats of a row {on_dates(repeats)}.")
        days = self.days[distinct.index[distinct.duplicated(keys, keep=False)]]
        if days.empty:
            return distinct
        day = days.iloc[0]
        first, second = days.index[days == day][:2]
        a_day = int(self.days[rows.index].value_counts().median())
        has_clock = any(words(name) in ("hour", "time", "period") for name in self.header.values())
        if a_day > 1 and (has_clock or a_day >= 23 or self.times[first] != self.times[second]):
            raise UserError(
                f"{self.label} holds hourly or other intraday data, {a_day} rows a day (rows "
                f"{first} and {second} are both on {day:%Y-%m-%d}). Reduce it to one daily value, "
                "such as the close or the day's mean."
            )
        # With more rows a day they are no corrections, but several series.
        if a_day <= 2 and (keep := "".join(self.hints.repeats)):
            self.note(f"kept the {keep} of the rows that differ {on_dates(days.unique())}.")
            return rows.drop_duplicates(keys, keep=keep)
        choice = ", or keep one with `repeats=first` or `repeats=last`" * (a_day <= 2)
        raise UserError(
            f"{self.label}, rows {first} and {second}: one date, {day:%Y-%m-%d}, has {clash}, or "
            f"rows that differ otherwise. Remove the wrong row{choice}."
        )


def check_week(table: DatedTable) -> None:
    """Refuses trading days that run from Sunday to Thursday, unless a time zone is given."""
    weekdays = table.days.dt.day_of_week
    if (weekdays == 6).sum() > 2 and set(weekdays) == {6, 0, 1, 2, 3} and not table.hints.time_zone:
        raise UserError(
            f"{table.label} has Sundays and no Fridays, so a time zone may have set each date a "
            "day back. Correct them, or keep the dates as written with `time_zone=UTC`."
        )


def read_tables(
    source: Source, hints: Hints, vocabulary: Vocabulary, notes: list[str]
) -> Iterator[DatedTable]:
    """Yields the tables of a source: one, unless it has several sheets or sets of dates."""
    for grid in read_grids(source, hints, dates.may_be_date):
        found = _date_columns(grid, vocabulary)
        own = [c for c, (name, _) in found.items() if not _NOT_THE_ROWS_DATE.search(name)]
        own = own or list(found)
        spans = [range(a, b) for a, b in itertools.pairwise([*own, grid.text.shape[1]])]
        is_numeric = 2 * grid.are(Kind.NUMBER).sum() > grid.are(Kind.GIVEN).sum()
        if len(own) > 1 and all(is_numeric[list(span[1:])].any() for span in spans):
            for span in spans:
                name, rows = found[span[0]]
                part = _part(grid, span, name, rows, vocabulary)
                yield _table(part, span[0], rows, hints, vocabulary, notes)
            continue
        meanings = {column: vocabulary.meaning(found[column][0]) for column in own}
        date = min(own, key=lambda column: (meanings[column][0] != "date", meanings[column]))
        if len(own) > 1:
            notes.append(f"{grid.label}: took the dates from column {found[date][0]!r}.")
        yield _table(grid, date, found[date][1], hints, vocabulary, notes)


def _date_columns(grid: Grid, vocabulary: Vocabulary) -> dict[int, tuple[str, pd.Index]]:
    """Returns the columns that hold mostly dates, each with its heading and its dated rows."""
    if grid.text.empty:
        raise UserError(f"{grid.label} is empty. Export it again.")
    is_word = (grid.are(Kind.GIVEN) & ~grid.are(Kind.NUMBER) & ~grid.are(Kind.DATE)).head(100)
    roles = grid.text.head(100).where(is_word).map(vocabulary.role, na_action="ignore")
    is_date = grid.are(Kind.DATE) | grid.are(Kind.SERIAL) & roles.isin(["date", "published"]).any()
    counts, found = is_date.sum(), {}
    is_mostly = 2 * counts >= grid.are(Kind.NUMBER).sum()
    for column in counts.index[is_mostly & (counts > min(_DATES_IN_A_PREAMBLE, counts.max() / 2))]:
        rows = is_date.index[is_date[column]]
        opening = roles[column].loc[: rows[min(_DATES_IN_A_PREAMBLE, len(rows) - 1)]]
        if len(rows := rows[rows > min(opening.index[opening == "date"], default=-len(roles))]):
            above = grid.text[column][grid.are(Kind.GIVEN)[column]].loc[: rows[0] - 1]
            nearest = above.tail(3).tolist()[::-1]
            found[column] = max(nearest, key=lambda n: bool(vocabulary.role(n)), default=""), rows
    if not found:
        raise UserError(
            f"{grid.label} has no rows with a date. It needs a header, then a row a day with a "
            "date such as 2020-01-31 or 31 Jan 2020 in one column and the values in others."
        )
    if len(found) > 2 and counts[max(found)] == 1:
        # One day's row, below a header of months.
        found = {c: own for c, own in found.items() if vocabulary.role(own[0]) == "date"}
        if not found:
            raise UserError(
                f"{grid.label}: the dates run along a row. Transpose it, to a row a day."
            )
    return found


def _part(grid: Grid, span: range, heading: str, rows: pd.Index, vocabulary: Vocabulary) -> Grid:
    """Cuts out one of several tables that stand side by side, and names it after its title."""
    kinds = grid.kinds[list(span)]
    text = grid.text.loc[kinds.any(axis=1), list(span)]
    above = text.loc[: rows[0] - 1].tail(8).to_numpy().ravel()
    titles = [cell for cell in above if cell not in ("", heading) and not vocabulary.role(cell)]
    stem = titles[0] if titles else f"{grid.stem} {span[0] + 1}"
    label, kinds = f"{grid.label}, from column {span[0] + 1}", kinds.loc[text.index]
    return dataclasses.replace(grid, label=label, stem=stem, text=text, kinds=kinds, widths=None)


def _table(
    grid: Grid, date: int, rows: pd.Index, hints: Hints, vocabulary: Vocabulary, notes: list[str]
) -> DatedTable:
    holds = grid.are(Kind.FILLED).loc[rows].any().drop(date)
    filled = list(holds.index[holds])
    header, header_row = read_header(grid, rows[0], date, filled, vocabulary)
    check_widths(grid, rows, header, header_row)
    table = Table(grid, hints, header[filled].to_dict(), rows, notes)
    _check_undated(table, date, header_row)
    if empty := [name for name in header.drop(index=[date, *filled]) if name]:
        table.note(f"left out the empty {listed(empty)}.")
    stamps = table.stamps(date, rows)
    days = dates.local_days(stamps, grid.label, *hints.time_zone)
    if not days.equals(stamps.day):
        table.note(f"took each date in the time zone {hints.time_zone[0]}.")
    elif stamps.time.any():
        table.note("took each date as it is written, whatever its time of day and offset.")
    return DatedTable(grid, hints, table.header, rows, notes, vocabulary, date, days, stamps.time)


def _check_undated(table: Table, date: int, header_row: int) -> None:
    """Refuses values with no date, and exports pasted one below another with other columns.

    Text may stand anywhere. Numbers may be totals below the table, or labelled details above it.
    """
    grid, first, last = table.grid, table.rows[0], table.rows[-1]
    rows = grid.text.index.difference(table.rows)
    undated = grid.text.loc[rows[rows > header_row]]
    if undated.empty:
        return
    labels, rows = undated[date], undated.index
    has_numbers = grid.are(Kind.NUMBER).loc[rows, list(table.header)].any(axis=1)
    is_summary = labels.str.contains(r"(?i)total|average|mean|^(?:sum|min|max|count)")
    is_above = (rows < first) & grid.are(Kind.GIVEN).loc[rows, date]
    is_outside = (is_above | (rows > last)) & ~labels.str.contains(r"\d")
    if (broken := has_numbers & ~is_summary & ~is_outside).any():
        row = broken.idxmax()
        raise UserError(
            f"{grid.label}, row {row}: it has numbers, but {labels[row][:40]!r} is not a date. "
            "Write one such as 2020-01-31, or remove the row."
        )
    if header_row in grid.text.index and (header := grid.text.loc[header_row])[date]:
        repeats = undated[labels == header[date]].loc[first:last]
        if (differs := (repeats != header).any(axis=1)).any():
            raise UserError(
                f"{grid.label}, row {differs.idxmax()}: a second table starts here, with other "
                "columns. Put each table in a file of its own."
            )
    if len(skipped := rows[has_numbers | (rows > first)]):
        table.note(f"skipped {count(len(skipped), 'row')} with no date, from row {skipped[0]}.")
