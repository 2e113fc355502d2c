"""Which features an ensemble relies on, and how its members' holdings differ."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import shap

from zoo.market.candles import Candles
from zoo.trading.features import feature_names
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import FRAMES, POSITIONS, answerable, market_inputs
from zoo.trading.rules import ENSEMBLE
from zoo.trading.scoring import Date, traded_period
from zoo.trading.trader import Trader
from zoo.training.seeds import derive_seed

BACKGROUND_DAYS = 8
COALITIONS_A_FEATURE = 12


def preference(trader: Trader, features: np.ndarray) -> np.ndarray:
    """Returns the kept agents' mean value of long over short, in daily volatilities."""
    values, kept = trader.network(features).numpy(), trader.kept.numpy() > 0
    return (values[kept, :, -1] - values[kept, :, 0]).mean(axis=0)


def shap_values(trader: Trader, candles: Candles, rows: np.ndarray, seed: int) -> pd.DataFrame:
    """Splits each row's `preference` into a `base` and a part for each feature.

    A feature's four frames count as one. The base is the mean over days drawn from `rows`.
    """
    names = feature_names(trader.fundamentals)
    table = trader.observe(**market_inputs(candles, rows))[0].numpy()
    owner = np.tile(np.arange(len(names)), FRAMES)

    # SHAP is given, for each feature, the day to take it from, which keeps its frames together.
    def from_days(days: np.ndarray) -> np.ndarray:
        return preference(trader, table[days.astype(int)[:, owner], np.arange(len(owner))])

    days = np.arange(len(rows), dtype=float)[:, None].repeat(len(names), axis=1)
    background = np.random.default_rng(seed).permutation(days)[:BACKGROUND_DAYS]
    explainer = shap.KernelExplainer(from_days, background)
    with _borrowed_global_seed(derive_seed(seed, "shap")):
        values = explainer.shap_values(
            days, nsamples=COALITIONS_A_FEATURE * len(names), l1_reg=False, silent=True
        )
    frame = pd.DataFrame(values, candles.dates[rows], names)
    frame.insert(0, "base", explainer.expected_value, allow_duplicates=True)
    return frame


@contextlib.contextmanager
def _borrowed_global_seed(seed: int) -> Iterator[None]:
    """SHAP draws from NumPy's global generator and takes no other, so it is put back after."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)


def explain(
    trader: Trader,
    candles: Candles,
    first: Date = None,
    last: Date = None,
    *,
    days: int = 300,
    seed: int = 0,
) -> dict[str, Any]:
    """Returns `shap` values on up to `days` evenly spread dates, and all daily `holdings`.

    `importance` is the mean absolute SHAP value, largest first, with a column for all dates and
    one for each year. `agents` has a row for the ensemble and one for each member.
    """
    candles, rows = traded_period(trader.card, candles, first, last)
    known = rows[answerable(candles)[rows]]
    spread = known[np.linspace(0, len(known) - 1, min(days, len(known))).round().astype(int)]
    values = shap_values(trader, candles, spread, seed)
    size = values.iloc[:, 1:].abs()
    importance = size.groupby(size.index.year.rename(None)).mean().T.rename(columns=str)
    importance.insert(0, "all", size.mean())

    ensemble, members = (follow(targets) for targets in trader.decide(candles, rows))
    positions = np.column_stack([ensemble, members])
    names = [ENSEMBLE, *(f"agent {member}" for member in range(members.shape[1]))]
    shares = zip(("short", "flat", "long"), POSITIONS, strict=True)
    ledger = Ledger.of(candles, rows, trader.config.cost)
    agents = {
        "kept": [None, *(trader.kept.numpy() > 0).tolist()],
        **{f"{name} %": 100 * (positions == held).mean(axis=0) for name, held in shares},
        "with ensemble %": 100 * (positions == ensemble[:, None]).mean(axis=0),
        "turnover": ledger.turnover(positions),
        "Sharpe": ledger.sharpe(positions),
    }
    return {
        "shap": values,
        "importance": importance.sort_values("all", ascending=False),
        "holdings": pd.DataFrame(positions, candles.dates[rows], names),
        "agents": pd.DataFrame(agents, names),
    }
