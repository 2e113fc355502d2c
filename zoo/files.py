"""Writing results: whole or not at all, and with users' text kept as text."""

import contextlib
import json
import math
import os
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any, *, indent: int | None = 1) -> None:
    """Writes strict JSON: arrays as lists, dates as ISO and what is not finite as null."""
    write_text(path, json.dumps(plain(value), indent=indent, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def plain(value: Any) -> Any:
    """Converts a result to the types that JSON has."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple | pd.Index | pd.Series):
        return [plain(item) for item in value]
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_text(cell: Any) -> Any:
    """Quotes text that a spreadsheet would run as a formula.

    >>> as_text("=SUM(A1)"), as_text("gas"), as_text(-1.5)
    ("'=SUM(A1)", 'gas', -1.5)
    """
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell


def asset_columns(assets: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Names a column for each asset, in a table whose other columns are `labels`.

    >>> asset_columns(["gas", "Step"], ["path", "step"])
    ['gas', 'Step_price']
    """
    taken, columns = {name.casefold() for name in (*assets, *labels)}, list(assets)
    for place in (place for place, asset in enumerate(assets) if asset.casefold() in labels):
        while columns[place].casefold() in taken:
            columns[place] += "_price"
        taken.add(columns[place].casefold())
    return columns


def to_csv(frame: pd.DataFrame) -> str:
    """Returns a table, without its index, as CSV that is safe to open in a spreadsheet."""
    safe = frame.apply(lambda column: column.map(as_text) if column.dtype.kind == "O" else column)
    safe = safe.rename(columns=as_text)
    return safe.to_csv(index=False, date_format="%Y-%m-%d", lineterminator="\n")
