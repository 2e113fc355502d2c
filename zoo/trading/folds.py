"""One independent job of a walk-forward study: fit before a year, then decide its days."""

import dataclasses

import numpy as np
import pandas as pd

from zoo.market.candles import Candles
from zoo.trading.config import TraderConfig
from zoo.trading.requests import HISTORY_LENGTH, POSITIONS, answerable, with_derived
from zoo.trading.rules import rule_positions
from zoo.training.monitor import Monitor
from zoo.training.seeds import derive_seed

REFIT_MONTHS = 4
SELECTED_RULES = ("long", "macd", "bollinger")
Arrays = dict[str, np.ndarray]


@dataclasses.dataclass(frozen=True)
class Fold:
    """Who trades which year.

    Attributes:
        learner: `agents`, `selector`, `regression` or `forest`.
        start_year: Where training begins, at the start of the year traded.
        prices_only: Whether to withhold the fundamentals.
    """

    learner: str
    scheme: str
    start_year: int
    year: int
    seed: int
    prices_only: bool

    @property
    def name(self) -> str:
        return "-".join(map(str, dataclasses.astuple(self)))

    def training(self, candles: Candles, months: int = 0) -> Candles:
        """Cuts out the window that ends `months` into the year, with history for its first day."""
        later = pd.DateOffset(months=months)
        start, end = pd.Timestamp(self.start_year, 1, 1), pd.Timestamp(self.year, 1, 1) + later
        first = candles.dates.searchsorted(start + later if self.scheme == "sliding" else start)
        return candles.between(
            candles.dates[max(first - HISTORY_LENGTH, 0)], end - pd.Timedelta(days=1)
        )


def run_fold(
    fold: Fold, config: TraderConfig, candles: Candles, pretraining: Candles | None = None
) -> Arrays:
    """Returns `targets` for each of the year's rows, `[days, 3]`, as `follow` takes them.

    Agents add their `members`' targets, which were `kept`, and their training `curves`.
    """
    if fold.prices_only:
        candles = dataclasses.replace(candles, fundamentals=candles.fundamentals[[]])
    candles = with_derived(candles, config.derived)
    rows = np.flatnonzero(candles.dates.year == fold.year)
    seed = derive_seed(fold.seed, "fold", fold.year)
    if fold.learner in ("regression", "forest"):
        return {"targets": _forecast(fold, candles, rows, seed)}

    from zoo.trading.fitting import fit

    monitor, choices = Monitor(), None
    if fold.learner == "selector":
        rules = {rule: rule_positions(rule, candles) for rule in SELECTED_RULES}
        choices, pretraining = pd.DataFrame(rules, candles.dates), None
    trader = fit(config, fold.training(candles), seed, monitor, choices, pretraining)
    targets, members = trader.decide(candles, rows, choices)
    return {
        "targets": targets,
        "members": members,
        "kept": trader.kept.numpy() > 0,
        "curves": np.array(list(monitor.curves["members"].values())),
    }


def _forecast(fold: Fold, candles: Candles, rows: np.ndarray, seed: int) -> np.ndarray:
    from zoo.trading.regressors import forecast_signs

    positions, known = np.zeros(len(candles), dtype=int), rows[answerable(candles)[rows]]
    months = (candles.dates.month[known] - 1) // REFIT_MONTHS * REFIT_MONTHS
    for month in months.unique():
        days, training = known[months == month], fold.training(candles, month)
        positions[days] = forecast_signs(fold.learner, training, candles, days, seed)
    return positions[rows, None].repeat(len(POSITIONS), axis=1)
