"""Hedges months 7 to 12 of a curve with its first three, each day, as `tools.book` does.

    python -m tools.benchmarks.hedging_months --curves=DATA/curves/henry_hub.csv

The book is long one unit of each of the six. Its rivals regress the book's daily profit on the
three months' over a trailing window, in prices or in returns. Nothing later than the day is used.
"""

import dataclasses

import numpy as np
import pandas as pd

from trainers import cli
from zoo.config import Config, setting
from zoo.instruments.contracts import Contracts
from zoo.market import Curves
from zoo.market.config import DataConfig
from zoo.risk.history import History
from zoo.risk.liquid import least_variance
from zoo.stats.bootstrap import block_interval

RANKS, LIQUID = np.array([0, 1, 2, *range(6, 12)]), 3
WINDOWS = (21, 63, 126, 252, 756)
OURS = "Scenarios"


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(Config):
    first_year: int = setting(2014, "First year tested.")
    last_year: int = setting(2020, "Last year tested.")
    last_tuning_year: int = setting(2017, "Later years, which chose no setting, are shown apart.")
    refit_days: int = setting(21, "The scenarios' filter is fitted this often.", minimum=1)


def profits(curves: Curves, study: StudyConfig) -> pd.DataFrame:
    """Returns each hedge's profit over the next day, in % of the book's value."""
    # On its last day the front month has no tomorrow, so all months move on by one.
    rolls = np.diff(curves.front[:, 0])
    places = [Contracts(np.array(curves.assets[:1] * len(RANKS)), RANKS + roll) for roll in rolls]
    strips = curves.strips(np.arange(len(rolls)), past=1, future=1).prices[:, :, 0]
    today, tomorrow = np.take_along_axis(strips, (RANKS + rolls[:, None])[:, None], 2).swapaxes(
        0, 1
    )
    changes, years = tomorrow - today, curves.dates[:-1].year
    rows = np.flatnonzero((years >= study.first_year) & (years <= study.last_year))

    def left(row: int | np.integer, scenarios: np.ndarray) -> float:
        hedge = least_variance(scenarios[:, LIQUID:].sum(1), scenarios[:, :LIQUID])
        return changes[row, LIQUID:].sum() + changes[row, :LIQUID] @ hedge

    results: dict[str, list[float]] = {OURS: []}
    for some in np.array_split(rows, len(rows) // study.refit_days):
        history = History.fit(curves, places[some[0]], some[0], 0.99)
        drawn = history.tomorrows(some.tolist(), [places[row] for row in some])
        results[OURS] += [left(row, prices[:, 0]) for row, prices in zip(some, drawn, strict=True)]
    returns = changes / today
    for days in WINDOWS:
        results[f"Prices, {days} days"] = [left(row, changes[row - days : row]) for row in rows]
        results[f"Returns, {days} days"] = [
            left(row, returns[row - days : row] * today[row]) for row in rows
        ]
    results["No hedge"] = changes[rows, LIQUID:].sum(1)
    return pd.DataFrame(results, curves.dates[rows]).div(today[rows, LIQUID:].sum(1) / 100, axis=0)


def main(study: StudyConfig, data: DataConfig) -> None:
    curves = data.load()
    assert isinstance(curves, Curves), "Give --curves."
    table = profits(curves, study)
    tuned = table.index.year <= study.last_tuning_year
    for period in (table, table[tuned], table[~tuned]) if not tuned.all() else (table,):
        low, high = block_interval(lambda x: x[:, 0].var() / x.var(0), period.to_numpy(), block=21)
        shown = {
            "deviation": period.std(),
            "our variance over this": period[OURS].var() / period.var(),
        }
        span = f"{period.index[0]:%Y}-{period.index[-1]:%Y}, {len(period):,} days"
        print(f"\n{span}\n{pd.DataFrame(shown).assign(low=low, high=high).round(3)}")


if __name__ == "__main__":
    cli.run(main, StudyConfig, DataConfig)
