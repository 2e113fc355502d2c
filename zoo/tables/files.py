"""Text files, workbooks, Parquet and DataFrames as grids, so that one reader serves them all."""

import csv
import dataclasses
import datetime
import decimal
import io
import itertools
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow
import python_calamine
from bs4 import UnicodeDammit

from zoo.errors import UserError
from zoo.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES
from zoo.tables import names
from zoo.tables.grid import Grid
from zoo.tables.hints import PARQUET, WORKBOOKS, Hints

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_SEPARATORS = ",;\t| "
_SAMPLE_ROWS, _BATCH_ROWS = 300, 10_000
# A sheet with fewer is taken for release notes or a table of contents, if another has more.
_LANDMARKS_OF_A_DATA_SHEET = 10


def read_grids(source: Source, hints: Hints, is_landmark: Callable[[str], bool]) -> list[Grid]:
    """Returns one grid, or one for each sheet that is asked for.

    `is_landmark` knows a cell that the table must have, such as a date. That settles which
    separator a text file has, and which sheet of a workbook holds the data.
    """
    if isinstance(source, pd.DataFrame | pd.Series):
        return [_read_frame(pd.DataFrame(source), "DataFrame", "price")]
    path = Path(source).expanduser()
    if path.is_dir() or not path.exists():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{str(source)!r} {fault}. Give the path of a file.")
    _check_size(path.name, path.stat().st_size)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, is_landmark, hints.sheet)
    if path.suffix.lower() in PARQUET:
        return [_read_parquet(path)]
    return [_read_text(path, is_landmark, hints.encoding)]


def _check_size(label: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(
            f"{label} holds more than the limit of {MAX_FILE_BYTES // 2**20} MB. "
            "Keep only the rows and columns that you need."
        )


def _check_shape(label: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise UserError(
            f"{label} has {rows:,} rows and {columns:,} columns; the limits are {MAX_COLUMNS:,} "
            f"columns and {MAX_CELLS:,} cells. Keep only those that you need."
        )


def _decode(path: Path, encoding: str = "") -> str | None:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)  # A pipe has no size to check beforehand.
    _check_size(path.name, len(content))
    if not content:
        raise UserError(f"{path.name} is empty. Export it again.")
    if not encoding:
        return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise UserError(f"`encoding={encoding}` cannot read {path.name} ({error}).") from None


def _read_text(path: Path, is_landmark: Callable[[str], bool], encoding: Sequence[str]) -> Grid:
    lines = io.StringIO(_decode(path, *encoding), newline=None)
    opening = [line[:10_000] for line in itertools.islice(lines, _SAMPLE_ROWS)]
    separator = max(_SEPARATORS, key=lambda mark: _fitness(opening, mark, is_landmark))
    lines.seek(0)
    rows = _numbered_rows(lines, separator, path.name)
    parts, widths = [pd.DataFrame()], [pd.Series(dtype=int)]
    # In batches, since Python's strings take ten times the room of a table's.
    while batch := dict(itertools.islice(rows, _BATCH_ROWS)):
        columns = dict(enumerate(itertools.zip_longest(*batch.values())))
        parts.append(pd.DataFrame(columns, list(batch), dtype=str))
        widths.append(pd.Series(map(len, batch.values()), list(batch)))
    lines.close()  # It takes four bytes a character.
    grid = Grid.of(path.name, path.stem, pd.concat(parts))
    return dataclasses.replace(grid, separator=separator, widths=pd.concat(widths))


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


def _fitness(lines: list[str], separator: str, is_landmark: Callable[[str], bool]) -> int:
    """Counts the lines that a separator cuts a landmark from, and the landmarks of a header.

    `csv.Sniffer` goes by frequency, so titles and decimal commas mislead it.
    """
    cut = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    rows = [row for row in cut if len(row) > 1]
    in_header = max((sum(map(is_landmark, row)) for row in rows[:20]), default=0)
    return in_header + sum(any(map(is_landmark, row)) for row in rows)


def _read_workbook(
    path: Path, is_landmark: Callable[[str], bool], wanted: Sequence[str]
) -> list[Grid]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(path.name, sum(part.file_size for part in archive.infolist()))
        # From an open file, the library goes by the content and not by the extension.
        with path.open("rb") as file, python_calamine.load_workbook(file) as book:
            sheets = {name: _read_sheet(book, name, path) for name in _sheets(book, wanted, path)}
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path.name} cannot be read as a workbook ({error}). Save it again as .xlsx with no "
            "password or, if it is text, name it .csv."
        ) from None
    if len(sheets) == 1:
        return list(sheets.values())
    if wanted:
        return [dataclasses.replace(grid, stem=name) for name, grid in sheets.items()]
    counts = {
        name: sum(any(map(is_landmark, row)) for row in grid.text.head(_SAMPLE_ROWS).to_numpy())
        for name, grid in sheets.items()
    }
    enough = min(_LANDMARKS_OF_A_DATA_SHEET, max(counts.values()))
    found = [name for name in sheets if counts[name] >= enough]
    if enough and len(found) > 1:
        raise UserError(
            f"{path.name} has data on several sheets: {names.listed(found)}. "
            f'Choose with `sheet="{found[0]}"`.'
        )
    return [sheets[found[0]]]


def _sheets(book: python_calamine.CalamineWorkbook, wanted: Sequence[str], path: Path) -> list[str]:
    tabs = [s for s in book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
    shown = [s.name for s in tabs if s.visible == python_calamine.SheetVisibleEnum.Visible]
    titles, lack = [tab.name for tab in tabs], f"{path.name} has no sheet"
    return [titles[place] for place in names.pick(wanted or shown or [""], titles, lack, "sheet")]


def _read_sheet(book: python_calamine.CalamineWorkbook, name: str, path: Path) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    label = f"{path.name}, sheet {name!r}"
    _check_shape(label, sheet.total_height + 1, sheet.total_width + 1)
    cells = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
    return _typed(label, path.stem, cells, pd.DataFrame())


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
    return _read_frame(frame, path.name, path.stem)


def _read_frame(frame: pd.DataFrame, label: str, stem: str) -> Grid:
    """Lays a frame out as a file would be, with its header above row 1."""
    _check_shape(label, *frame.shape)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [(level.name, level) for level in levels if level.name or level.dtype.kind not in "iu"]
    depth, header, cells = frame.columns.nlevels, {}, {}
    for place, (name, column) in enumerate([*index, *frame.items()]):
        header[place] = [*[""] * depth, *(name if isinstance(name, tuple) else [name])][-depth:]
        cells[place] = column.array
    return _typed(
        label, stem, pd.DataFrame(cells), pd.DataFrame(header, range(1 - depth, 1), None, str)
    )


def _typed(label: str, stem: str, cells: pd.DataFrame, header: pd.DataFrame) -> Grid:
    """Keeps the cells that are numbers or dates as such, beside the look of all."""
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    text, values, stamps = {}, {}, {}
    for place, column in cells.items():
        if column.dtype.kind == "M":
            text[place] = column.astype(str)
            stamps[place] = pd.Series(pd.DatetimeIndex(column), cells.index)
        elif isinstance(column.dtype, pd.StringDtype | pd.PeriodDtype):
            text[place] = column.astype(str)
        elif column.dtype.kind in "iuf":
            text[place] = column.astype(str).str.removesuffix(".0")
            # Widening a float32 would add digits that nobody wrote.
            is_narrow = column.dropna().to_numpy().itemsize < 8
            values[place] = (text[place] if is_narrow else column).astype(float)
        else:
            column = column.dropna().astype(object)
            is_number, look = column.map(_is_number).astype(bool), column.map(str).astype(str)
            text[place] = look.mask(is_number, look.str.removesuffix(".0"))
            values[place] = column[is_number].astype(float)
            stamps[place] = pd.to_datetime(column[column.map(_is_local_date).astype(bool)])
    grid = Grid.of(label, stem, pd.concat([header, pd.DataFrame(text, cells.index)]))
    return dataclasses.replace(grid, numbers=values, stamps=stamps)


def _is_number(cell: Any) -> bool:
    kinds: Any = int | float | np.integer | np.floating | decimal.Decimal
    return isinstance(cell, kinds) and type(cell) is not bool and abs(cell) < 1e300


def _is_local_date(cell: object) -> bool:
    return isinstance(cell, datetime.date) and not getattr(cell, "tzinfo", None)
