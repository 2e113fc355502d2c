"""Files and DataFrames as grids of text, so that one reader serves every format."""

import csv
import dataclasses
import io
import itertools
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow
import python_calamine
from bs4 import UnicodeDammit

from zoo.errors import UserError
from zoo.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES
from zoo.market import names
from zoo.market.hints import PARQUET, WORKBOOKS, Hints

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_SEPARATORS = ",;\t| "
_SAMPLE_ROWS, _BATCH_ROWS = 300, 10_000
# A sheet with fewer is taken for release notes or a table of contents, if another has more.
_LANDMARKS_OF_A_DATA_SHEET = 10


@dataclasses.dataclass(frozen=True)
class Grid:
    """Cells as they stand in a file.

    Attributes:
        label: What messages call it.
        stem: The name of an asset that its header does not name.
        cells: Stripped text, "" where empty, indexed by the row numbers that the user sees.
        separator: That of a text file, or "".
        widths: How many cells each row of a text file has.
    """

    label: str
    stem: str
    cells: pd.DataFrame
    separator: str = ""
    widths: pd.Series | None = None


def read_grids(source: Source, hints: Hints, is_landmark: Callable[[str], bool]) -> list[Grid]:
    """Returns one grid, or one for each sheet that is asked for.

    `is_landmark` knows a cell that the table must have, such as a date. That settles which
    separator a text file has, and which sheet of a workbook holds the data.
    """
    if isinstance(source, pd.DataFrame | pd.Series):
        return [Grid("DataFrame", "price", _frame_cells(pd.DataFrame(source), "DataFrame"))]
    path = Path(source).expanduser()
    if path.is_dir() or not path.exists():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{str(source)!r} {fault}. Give the path of a file.")
    _check_size(path.name, path.stat().st_size)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, is_landmark, hints.sheet)
    if path.suffix.lower() in PARQUET:
        return [_read_parquet(path)]
    return [_read_text(path, is_landmark, *hints.encoding)]


def sample(cells: pd.DataFrame) -> pd.DataFrame:
    """Returns rows spread evenly over those that are not empty."""
    filled = cells[(cells != "").any(axis=1)]
    return filled.iloc[:: len(filled) // _SAMPLE_ROWS + 1]


def _check_size(label: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"{label} holds more than the limit of {MAX_FILE_BYTES // 2**20} MB. "
            "Keep only the daily prices that you need."
        )


def _check_shape(label: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise UserError(
            f"{label} has {rows:,} rows and {columns:,} columns; the limits are {MAX_COLUMNS:,} "
            f"columns and {MAX_CELLS:,} cells. Keep a row a date, and only the columns you need."
        )


def _read_text(path: Path, is_landmark: Callable[[str], bool], encoding: str = "") -> Grid:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)  # A pipe has no size to check beforehand.
    _check_size(path.name, len(content))
    if not content:
        raise UserError(f"{path.name} is empty. Export it again.")
    try:
        text = (
            content.decode(encoding).removeprefix("\ufeff")
            if encoding
            else UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
        )
    except (UnicodeError, LookupError) as error:
        raise UserError(f"`encoding={encoding}` cannot read {path.name} ({error}).") from None
    lines = io.StringIO(text, newline=None)
    opening = [line[:10_000] for line in itertools.islice(lines, _SAMPLE_ROWS)]
    separator = max(_SEPARATORS, key=lambda mark: _lines_cut(opening, mark, is_landmark))
    lines.seek(0)
    rows = _numbered_rows(lines, separator, path.name)
    parts, widths = [pd.DataFrame()], [pd.Series(dtype=int)]
    # In batches, since Python's strings take ten times the room of a table's.
    while batch := dict(itertools.islice(rows, _BATCH_ROWS)):
        index = pd.Index(batch.keys())
        parts.append(_tidy(itertools.zip_longest(*batch.values(), fillvalue=""), index))
        widths.append(pd.Series(map(len, batch.values()), index))
    return Grid(path.name, path.stem, pd.concat(parts).fillna(""), separator, pd.concat(widths))


def _numbered_rows(
    lines: Iterable[str], separator: str, label: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number, width = 1, 1
    try:
        for row in reader:
            width = max(width, len(row))
            _check_shape(label, number, width)
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{label}, row {number}: a quotation mark is out of place or a cell is too long "
            f"({error}). Mend that row."
        ) from None


def _lines_cut(lines: list[str], separator: str, is_landmark: Callable[[str], bool]) -> int:
    """Counts the lines that a separator cuts into a landmark and something else.

    `csv.Sniffer` goes by frequency, so titles and decimal commas mislead it.
    """
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    return sum(len(row) > 1 and any(map(is_landmark, row)) for row in rows)


def _read_workbook(
    path: Path, is_landmark: Callable[[str], bool], wanted: Sequence[str]
) -> list[Grid]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(path.name, sum(part.file_size for part in archive.infolist()))
        # From an open file, the library goes by the content and not by the extension.
        with path.open("rb") as file, python_calamine.load_workbook(file) as book:
            sheets = {name: _sheet_cells(book, name, path) for name in _sheets(book, wanted, path)}
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx with no "
            "password or, if it is text, name it .csv."
        ) from None
    if not wanted and len(sheets) > 1:
        counts = {name: _count(cells, is_landmark) for name, cells in sheets.items()}
        enough = min(_LANDMARKS_OF_A_DATA_SHEET, max(counts.values()))
        found = [name for name in sheets if counts[name] >= enough]
        if enough and len(found) > 1:
            raise UserError(
                f"{path.name} has data on several sheets: {names.listed(found)}. "
                f'Choose with --sheet="{found[0]}".'
            )
        sheets = {found[0]: sheets[found[0]]}
    return [
        Grid(f"{path.name}, sheet {name!r}", name if len(sheets) > 1 else path.stem, cells)
        for name, cells in sheets.items()
    ]


def _sheets(book: python_calamine.CalamineWorkbook, wanted: Sequence[str], path: Path) -> list[str]:
    tabs = [s for s in book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
    shown = [s.name for s in tabs if s.visible == python_calamine.SheetVisibleEnum.Visible]
    titles, chosen = [tab.name for tab in tabs], []
    for name in wanted or shown or [""]:
        if (place := names.find(name, titles)) is None:
            raise UserError(
                f"{path.name} has no sheet {name!r}. Give --sheet one of {names.listed(titles)}."
            )
        chosen.append(titles[place])
    return chosen


def _sheet_cells(book: python_calamine.CalamineWorkbook, name: str, path: Path) -> pd.DataFrame:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    _check_shape(f"{path.name}, sheet {name!r}", sheet.total_height + 1, sheet.total_width + 1)
    rows = sheet.to_python(skip_empty_area=False)
    columns = (list(map(_spell, column)) for column in zip(*rows, strict=True))
    return _tidy(columns, pd.RangeIndex(1, len(rows) + 1))


def _count(cells: pd.DataFrame, is_landmark: Callable[[str], bool]) -> int:
    """Counts the rows with a landmark, among the first."""
    return sum(any(map(is_landmark, row)) for row in cells.head(_SAMPLE_ROWS).to_numpy())


def _read_parquet(path: Path) -> Grid:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            _check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} cannot be read as Parquet ({error}). Write it again."
        ) from None
    return Grid(path.name, path.stem, _frame_cells(frame, path.name))


def _frame_cells(frame: pd.DataFrame, label: str) -> pd.DataFrame:
    """Lays a frame out as a file would be, with its header above row 1."""
    _check_shape(label, *frame.shape)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [(level.name, level) for level in levels if level.name or level.dtype.kind not in "iu"]
    depth = frame.columns.nlevels
    columns = []
    for name, column in [*index, *frame.items()]:
        header = [*name] if isinstance(name, tuple) else [*[""] * (depth - 1), name]
        values = (column.astype(str) if column.dtype.kind == "M" else column).to_numpy()
        columns.append([_spell(cell) for cell in itertools.chain(header[-depth:], values)])
    return _tidy(columns, pd.RangeIndex(1 - depth, len(frame) + 1))


def _spell(cell: object) -> str:
    """Writes a typed cell as text that reads one way only: 1.234 could be a thousand and more."""
    text = str(cell)
    if isinstance(cell, str):
        return text
    if text in ("nan", "None", "NaT", "<NA>"):
        return ""
    return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")


def _tidy(columns: Iterable[Sequence[str]], rows: pd.Index) -> pd.DataFrame:
    texts = (pd.Series(column, rows, dtype=str) for column in columns)
    stripped = (
        text.str.replace("[\u00a0\u202f\u2009]", " ", regex=True).str.strip() for text in texts
    )
    return pd.DataFrame(dict(enumerate(stripped)), rows)
