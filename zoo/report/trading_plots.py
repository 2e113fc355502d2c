"""Plots of a trading result."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from zoo.report.figures import COLOURS, panels
from zoo.report.parts import Plot
from zoo.trading.rules import MEMBERS

Metrics = dict[str, Any]
BLUE, ORANGE, GREEN, *_, GREY = COLOURS


def equity(metrics: Metrics) -> Plot:
    figure, (axes,) = panels(height=3.6)
    dates = pd.to_datetime(metrics["dates"])
    shown = [name for name in metrics["strategies"] if not name.startswith(MEMBERS)]
    for index, name in enumerate(shown):
        dash, width = "-" if index < len(COLOURS) else "--", 1 if index else 2
        axes.plot(dates, metrics["strategies"][name]["equity"], dash, lw=width, label=name)
    _finish(axes, metrics, "Cumulative P&L, price units")
    caption = "Out-of-sample P&L after costs and rolls, as the mean over runs."
    return Plot("trading_equity", caption, figure)


def trades(metrics: Metrics) -> Plot:
    figure, (axes,) = panels(height=3.2)
    dates, prices = pd.to_datetime(metrics["dates"]), np.asarray(metrics["prices"])
    positions = np.asarray(metrics["positions"])
    changed = np.diff(positions, prepend=0) != 0
    axes.plot(dates, prices, color="black", lw=0.7)
    marks = ((1, "^", GREEN, "go long"), (0, "o", GREY, "go flat"), (-1, "v", ORANGE, "go short"))
    for position, marker, colour, label in marks:
        days = changed & (positions == position)
        axes.plot(dates[days], prices[days], marker, color=colour, ms=4, label=label)
    _finish(axes, metrics, metrics["asset"])
    caption = "The first run's trades on the true price, in which rolls show as jumps."
    return Plot("trading_trades", caption, figure)


def _finish(axes: Axes, metrics: Metrics, label: str) -> None:
    for index, stretch in enumerate(metrics["thin_stretches"]):
        name = None if index else "thin volume"
        axes.axvspan(*pd.to_datetime(stretch), color=GREY, alpha=0.2, lw=0, label=name)
    axes.set_ylabel(label)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def spread(metrics: Metrics) -> list[Plot]:
    """Returns the plot of all runs, if any strategy has several."""
    runs = {name: figures["run_sharpes"] for name, figures in metrics["strategies"].items()}
    if max(map(len, runs.values())) == 1:
        return []
    figure, (axes,) = panels(height=1 + 0.3 * len(runs))
    for row, (name, ratios) in enumerate(runs.items()):
        axes.hlines(row, *metrics["strategies"][name]["interval"], color=GREY, lw=6, alpha=0.4)
        axes.plot(ratios, [row] * len(ratios), "o", color=BLUE, ms=4, alpha=0.7)
    axes.axvline(0, color="black", lw=0.7)
    axes.set_yticks(range(len(runs)), list(runs))
    axes.set(xlabel="Sharpe ratio", ylim=(len(runs) - 0.5, -0.5))
    caption = (
        "Out-of-sample Sharpe ratio of every seed and agent (dots), and the 95% interval of "
        "their mean (bars)."
    )
    return [Plot("trading_seeds", caption, figure)]


def training_curves(metrics: Metrics) -> Plot:
    figure, (axes,) = panels()
    curves = metrics["curves"]["members"]
    for member, kept in enumerate(metrics["kept"]):
        axes.plot(curves["step"], curves[f"agent_{member}"], color=BLUE if kept else ORANGE, lw=1)
    axes.set(xlabel="Updates", ylabel="In-sample Sharpe ratio")
    which = " in the last year's training" if "kept_by_year" in metrics else ""
    caption = (
        f"In sample: each agent's score on its training days{which}. The filter kept "
        f"{sum(metrics['kept'])} of {len(metrics['kept'])}; those that it dropped are orange."
    )
    return Plot("trading_training", caption, figure)
