"""What a report is made of. Commands print or save the same parts that the page shows."""

import dataclasses
import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from zoo.cards import Card


@dataclasses.dataclass(frozen=True)
class Result:
    """One saved version of a model. `metrics` is empty if no trainer made it."""

    name: str
    version: str
    card: Card
    metrics: dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Table:
    """`name` is a file stem. The caption gives the units, and says in or out of sample."""

    name: str
    caption: str
    frame: pd.DataFrame

    def formatted(self) -> pd.DataFrame:
        """Returns the cells as text. The index is not shown."""
        return self.frame.apply(_format_column)

    def __str__(self) -> str:
        return f"{textwrap.fill(self.caption, 100)}\n{self.formatted().to_string(index=False)}"


@dataclasses.dataclass(frozen=True)
class Plot:
    """`name` is a file stem."""

    name: str
    caption: str
    figure: Figure


@dataclasses.dataclass(frozen=True)
class Section:
    """One question: its answer in a few plain sentences, then the evidence."""

    title: str
    answer: str
    parts: list[Table | Plot]


def format_cell(value: Any) -> str:
    """Shows four significant digits, and whole numbers from 1,000.

    >>> [format_cell(value) for value in (0.036712, 12345.6, None, "gas")]
    ['0.03671', '12,346', '-', 'gas']
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _format_column(column: pd.Series) -> pd.Series:
    """Gives a column of floats one number of decimals, so that they line up."""
    if column.dtype.kind != "f" or not np.isfinite(column.abs().max()):
        return column.map(format_cell)
    digits = np.floor(np.log10(column.abs().max() or 1.0))
    most = int(np.clip(3 - digits, 0, 12))
    needed = (n for n in range(most) if np.allclose(column.round(n), column, 1e-9, 0, True))
    decimals = next(needed, most)
    return column.map(lambda value: "-" if math.isnan(value) else f"{value:,.{decimals}f}")
