"""Shows what `zoo.trading.attribution.explain` found."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

from zoo.report.figures import panels
from zoo.report.parts import Plot, Section, Table
from zoo.report.trading_plots import BLUE, GREEN, ORANGE

FEATURES_PLOTTED = 20


def section(found: dict[str, Any], *, sample: str) -> Section:
    """`sample` says of what the dates are: in sample or out, simulated or not."""
    importance, holdings = found["importance"], found["holdings"]
    members = holdings.to_numpy()[:, 1:]
    agreement = pd.DataFrame(
        100 * (members[:, :, None] == members[:, None]).mean(axis=0),
        holdings.columns[1:],
        holdings.columns[1:],
    )
    top = ", ".join(f"{name} ({size:.2g})" for name, size in importance["all"].head(3).items())
    answer = (
        f"From {holdings.index[0]:%Y-%m-%d} to {holdings.index[-1]:%Y-%m-%d} ({sample}), the "
        f"features that move the ensemble most, in daily volatilities, are {top}. An agent holds "
        f"what the ensemble holds on {found['agents']['with ensemble %'].iloc[1:].mean():.0f}% of "
        "days. Reliance on a feature is no evidence that it predicts prices."
    )
    measure = "Mean absolute SHAP value of the preference for long over short, in volatilities"
    parts: list[Table | Plot] = [
        Table("importance", f"{measure}.", importance.round(5).reset_index(names="feature")),
        Table(
            "agents",
            f"Holdings, turnover in units a year and Sharpe ratio after costs ({sample}).",
            found["agents"].round(2).reset_index(names="who"),
        ),
        Table(
            "agreement",
            "Percentage of days on which two agents hold the same position.",
            agreement.round(1).reset_index(names="who"),
        ),
        _importance(importance.head(FEATURES_PLOTTED), f"{measure}, overall and by year."),
        _holdings(holdings),
    ]
    return Section("What the ensemble relies on", answer, parts)


def _importance(importance: pd.DataFrame, caption: str) -> Plot:
    figure, (overall, yearly) = panels(2, height=1.5 + 0.22 * len(importance))
    rows, years = range(len(importance)), importance.drop(columns="all")
    overall.barh(rows, importance["all"], color=BLUE)
    overall.set_yticks(rows, importance.index)
    overall.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Mean |SHAP value|")
    figure.colorbar(yearly.imshow(years, aspect="auto", cmap="Blues", vmin=0))
    labelled = range(0, years.shape[1], 1 + years.shape[1] // 15)
    yearly.set_xticks(labelled, years.columns[labelled], rotation=90)
    yearly.set_yticks([])
    yearly.grid(False)
    return Plot("importance", caption, figure)


def _holdings(holdings: pd.DataFrame) -> Plot:
    figure, (axes,) = panels(height=1 + 0.25 * holdings.shape[1])
    rows, colours = np.arange(holdings.shape[1]), ListedColormap([ORANGE, "white", GREEN])
    mesh = axes.pcolormesh(holdings.index, rows, holdings.T, cmap=colours, vmin=-1.5, vmax=1.5)
    figure.colorbar(mesh).set_ticks([-1, 0, 1], labels=["short", "flat", "long"])
    axes.set_yticks(rows, holdings.columns)
    axes.invert_yaxis()
    axes.grid(False)
    return Plot("holdings", "The position of the ensemble and of each agent, day by day.", figure)
