"""Plots of generators against the test period."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from scipy.special import ndtri

from zoo.generators.scores.stylised import TAIL_LEVELS
from zoo.report.figures import COLOURS, panels
from zoo.report.parts import Plot

Tests = Mapping[str, Mapping[str, Any]]

# More panels than this cannot be read on a page. The tables cover every asset.
_MOST_ASSETS = 4


def out_of_sample(tested: Tests, assets: list[str]) -> list[Plot]:
    """Takes each generator's out-of-sample results, best first."""
    shown = assets[:_MOST_ASSETS]
    plots = [_fans(tested, shown), _samples(tested, shown[0]), _tails(tested, shown)]
    plots.append(_autocorrelations(tested, shown))
    return [*plots, _correlations(tested, assets)] if len(assets) > 1 else plots


def loss_curves(curves: Mapping[str, Mapping[str, Mapping[str, list[float]]]]) -> Plot:
    phases = [(name, phase, losses) for name in curves for phase, losses in curves[name].items()]
    figure, axes = panels(len(phases), columns=3, height=2.1)
    for panel, (name, phase, losses) in zip(axes, phases, strict=True):
        for key in (key for key in losses if key != "step"):
            panel.plot(losses["step"], losses[key], ".-", markersize=2, label=key.replace("_", " "))
        if len(losses) > 2:
            panel.set_yscale("symlog", linthresh=0.01)
            panel.yaxis.set_major_formatter("{x:g}")
        panel.set(title=name if len(curves[name]) == 1 else f"{name}: {phase}", xlabel="Step")
        panel.legend(fontsize=6, framealpha=0.6)
    return Plot("generator_losses", "In sample: training losses.", figure)


def _fans(tested: Tests, assets: list[str]) -> Plot:
    figure, axes = panels(len(tested) * len(assets), columns=len(assets), height=1.7)
    grid = np.array(axes).reshape(len(tested), len(assets))
    for row, (name, test), colour in zip(grid, tested.items(), _colours(tested), strict=True):
        row[0].set_ylabel(name)
        for index, panel in enumerate(row):
            for fan in test["fans"]:
                dates, bands = (
                    pd.to_datetime(fan["dates"]),
                    np.array(fan["quantiles"], float)[..., index],
                )
                for low, high in ((0, 4), (1, 3)):
                    panel.fill_between(
                        dates, bands[low], bands[high], color=colour, alpha=0.3, lw=0
                    )
                panel.plot(dates, np.array(fan["real"])[:, index], color="black", linewidth=0.9)
            locator = AutoDateLocator(minticks=2, maxticks=5)
            panel.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
            panel.tick_params(labelsize=7, labelbottom=panel in grid[-1])
            if panel not in grid[0]:
                panel.sharey(grid[0, index])
            panel.xaxis.get_offset_text().set(visible=panel in grid[-1], size=7)
    for panel, asset in zip(grid[0], assets, strict=True):
        panel.set_title(asset)
    caption = (
        "Out of sample: the real price (black) through each generator's 50% and 90% bands, in the "
        "data's units. Each fan knows only the prices up to its tip."
    )
    return Plot("generator_fans", caption, figure)


def _samples(tested: Tests, asset: str) -> Plot:
    figure, axes = panels(len(tested), columns=4, height=2.1)
    for panel, (name, test), colour in zip(axes, tested.items(), _colours(tested), strict=True):
        fan = test["fans"][-1]
        panel.plot(
            np.array(fan["samples"], float)[..., 0].T, color=colour, alpha=0.6, linewidth=0.8
        )
        panel.plot(np.array(fan["real"])[:, 0], color="black")
        panel.set(title=name, xlabel="Step")
        if panel is not axes[0]:
            panel.sharey(axes[0])
    caption = (
        f"Out of sample: paths of {asset} from {fan['dates'][0]}, beside the real one (black)."
    )
    return Plot("generator_paths", caption, figure)


def _tails(tested: Tests, assets: list[str]) -> Plot:
    figure, axes = panels(len(assets))
    places = ndtri(TAIL_LEVELS)
    for index, (panel, asset) in enumerate(zip(axes, assets, strict=True)):
        _lines(panel, tested, "tails", index, places, factor=100)
        panel.set_xticks(
            places[[0, 2, 5, 7, 9, 12, 14]], ["0.1", "1", "10", "50", "90", "99", "99.9"]
        )
        panel.set(title=asset, xlabel="Quantile, %", ylabel="Daily move, %")
    _legend(figure, axes[0])
    caption = "Out of sample: tails of daily moves. A normal distribution is a straight line here."
    return Plot("generator_tails", caption, figure)


def _autocorrelations(tested: Tests, assets: list[str]) -> Plot:
    facts = {"autocorrelation": "Moves", "squared_autocorrelation": "Squared moves"}
    figure, axes = panels(2 * len(assets), columns=len(assets), height=2.2)
    for row, (fact, label) in zip(np.array(axes).reshape(2, -1), facts.items(), strict=True):
        row[0].set_ylabel(label)
        lags = 1 + np.arange(len(next(iter(tested.values()))["real"][fact]))
        for index, (panel, asset) in enumerate(zip(row, assets, strict=True)):
            _lines(panel, tested, fact, index, lags)
            panel.set(title=asset, xlabel="Lag, steps")
    _legend(figure, axes[0])
    caption = "Out of sample: autocorrelations. Those of squared moves show volatility clusters."
    return Plot("generator_autocorrelations", caption, figure)


def _correlations(tested: Tests, assets: list[str]) -> Plot:
    first = next(iter(tested.values()))
    sources = {"real": first["real"]} | {name: test["generated"] for name, test in tested.items()}
    figure, axes = panels(len(sources), columns=4, height=2.4)
    for panel, (name, facts) in zip(axes, sources.items(), strict=True):
        daily, lasting = (
            np.array(facts[f"{key}_correlation"], float) for key in ("daily", "horizon")
        )
        matrix = np.where(np.tri(len(assets), dtype=bool), daily, lasting)
        panel.imshow(matrix, vmin=-1, vmax=1, cmap="RdBu", alpha=0.7)
        panel.grid(False)
        panel.set_title(name)
        panel.set_xticks(range(len(assets)), assets, rotation=45, ha="right", fontsize=7)
        panel.set_yticks(range(len(assets)), assets, fontsize=7)
        if len(assets) <= 6:
            for (row, column), value in np.ndenumerate(matrix):
                panel.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=7)
    caption = (
        "Out of sample: correlations of daily moves (below the diagonal) and of moves over "
        f"{first['steps']} steps (above it). Blue is positive."
    )
    return Plot("generator_correlations", caption, figure)


def _lines(
    panel: Axes, tested: Tests, fact: str, asset: int, x: np.ndarray, factor: float = 1
) -> None:
    for (name, test), colour in zip(tested.items(), _colours(tested), strict=True):
        values = factor * np.array(test["generated"][fact], float)[:, asset]
        panel.plot(x, values, color=colour, linewidth=1, label=name)
    real = factor * np.array(test["real"][fact], float)[:, asset]
    panel.plot(x, real, "o", color="black", markersize=3, label="real")


def _colours(tested: Tests) -> list[str]:
    return [COLOURS[index % len(COLOURS)] for index in range(len(tested))]


def _legend(figure: Figure, panel: Axes) -> None:
    figure.legend(
        *panel.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=8,
        fontsize=8,
        frameon=False,
    )
