"""One look for every plot, without touching the caller's matplotlib settings."""

import io
import math

from matplotlib.axes import Axes
from matplotlib.axis import XAxis
from matplotlib.dates import AutoDateFormatter, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.text import Text

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6D31", "#999999")


def panels(count: int = 1, *, columns: int = 2, height: float = 2.8) -> tuple[Figure, list[Axes]]:
    """Returns a page-wide figure and its axes, row by row."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(9, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes


def to_png(figure: Figure) -> bytes:
    """Draws a figure, with short labels on every axis of dates."""
    for axis in figure.findobj(XAxis):
        if isinstance(axis.get_major_formatter(), AutoDateFormatter):
            axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator()))
    # An asset named "$/bbl ($)" is text, not a formula.
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
