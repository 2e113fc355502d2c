"""Scores a trader, or any positions, against the ledger, with intervals and stresses."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from zoo.cards import TraderCard
from zoo.errors import UserError
from zoo.files import plain
from zoo.market.candles import Candles
from zoo.market.checks import check_data
from zoo.model import Model
from zoo.stats.bootstrap import block_interval
from zoo.stats.performance import deflated_sharpe_of, max_drawdown, sharpe
from zoo.trading.config import AccountConfig
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import (
    HISTORY_LENGTH,
    POSITIONS,
    answerable,
    as_trained,
    market_inputs,
    require_current,
)
from zoo.trading.rules import ENSEMBLE, LABELS, rule_positions

COST_MULTIPLES = (0.0, 0.5, 1.0, 2.0, 4.0)
MONTH = 21
_DAYS_A_REQUEST = 500
Date: TypeAlias = pd.Timestamp | str | None
# Positions `[days, runs]` by strategy, the one under test first. A run is a seed or an agent.
Positions = Mapping[str, np.ndarray]


def decision_rows(candles: Candles, first: Date, last: Date) -> np.ndarray:
    """Returns the consecutive rows from a period's first possible decision to its last."""
    period = np.arange(len(candles) - 1)[candles.dates.slice_indexer(first, last)]
    if len(period):
        require_current(candles, candles.dates[period[-1]])
    rows = period[answerable(candles)[period]]
    if len(rows) < MONTH:
        raise UserError(
            f"The period has {len(rows)} days to trade, and a score needs {MONTH}. Each needs "
            f"{HISTORY_LENGTH} rows before it, one after it and current fundamentals. Give a "
            "longer period or more data."
        )
    return np.arange(rows[0], period[-1] + 1)


def traded_period(
    card: Mapping[str, Any], candles: Candles, first: Date, last: Date
) -> tuple[Candles, np.ndarray]:
    """Returns the candles as a trader reads them and its `decision_rows`, once both are checked."""
    own = as_trained(candles, card)
    rows = decision_rows(own, first, last)
    check_data(card, candles.between(None, candles.dates[rows[-1] + 1]))
    return own, rows


def trader_positions(
    model: Model, candles: Candles, first: Date = None, last: Date = None
) -> pd.Series:
    """Returns the position chosen on each date, from a flat start.

    Earlier rows serve as history. While a fundamental is missing the position is flat.
    """
    candles, rows = traded_period(model.card, candles, first, last)
    asked = rows[answerable(candles)[rows]]
    targets = np.zeros((len(candles), len(POSITIONS)), dtype=int)
    # Asking from all three positions lets whole stretches of days go in one request.
    for start in range(0, len(asked), _DAYS_A_REQUEST):
        days = asked[start : start + _DAYS_A_REQUEST]
        inputs = market_inputs(candles, days.repeat(len(POSITIONS)))
        reply = model.serve(**inputs, position=np.tile(np.array(POSITIONS, np.int32), len(days)))
        targets[days] = reply["target"].reshape(len(days), -1)
    return pd.Series(follow(targets[rows]), candles.dates[rows], name="position")


def score_trader(
    model: Model,
    candles: Candles,
    first: Date = None,
    last: Date = None,
    config: AccountConfig | None = None,
    *,
    beside: Positions | None = None,
) -> dict[str, Any]:
    """Scores decisions dated `first` to `last`, beside always long and always short.

    The cost is the one on the model's card, unless `config` has another. The result's `scores`
    entry is the summary, and `zoo.report.trading.section` shows the whole.
    """
    config = config or AccountConfig()
    if config.cost is None:
        config = dataclasses.replace(config, cost=TraderCard.of(model.card).cost)
    positions = trader_positions(model, candles, first, last)
    rows = candles.dates.get_indexer(positions.index)
    strategies = {ENSEMBLE: positions.to_numpy()[:, None], **(beside or {})}
    for rule in ("long", "short"):
        strategies[LABELS[rule]] = rule_positions(rule, candles)[rows, None]
    return evaluate(as_trained(candles, model.card), rows, strategies, config)


def thin_days(volume: pd.Series, share: float) -> np.ndarray:
    """Marks the days whose surrounding month is far quieter than the period, in hindsight."""
    around = volume.rolling(MONTH, center=True, min_periods=1).median()
    return (around < share * volume[volume > 0].median()).to_numpy()


def evaluate(
    candles: Candles, rows: np.ndarray, strategies: Positions, config: AccountConfig
) -> dict[str, Any]:
    """Returns each strategy's figures, as means over its runs, and a summary under `scores`."""
    ledger = Ledger.of(candles, rows, config.cost)
    capital = config.capital or config.lot_size * (float(np.abs(ledger.prices).mean()) or 1.0)
    thin = thin_days(candles.bars.volume.iloc[rows], config.thin_volume)
    year = ledger.days_a_year
    pnl = {name: ledger.pnl(positions) for name, positions in strategies.items()}
    intervals, leads = _intervals(list(pnl.values()), year)
    figures = {}
    for index, (name, positions) in enumerate(strategies.items()):
        daily, by_year = pnl[name], _by_year(pnl[name], ledger.dates, year)
        figures[name] = {
            "pnl": daily.sum(axis=0).mean(),
            "cash": daily.sum(axis=0).mean() * config.lot_size,
            "sharpe": sharpe(daily, year).mean(),
            "interval": intervals[index],
            "lead_interval": leads[index],
            "run_sharpes": sharpe(daily, year),
            "yearly_sharpe": np.mean(list(by_year.values())) if by_year else None,
            "by_year": by_year,
            "deflated_sharpe": np.mean([deflated_sharpe_of(x, config.trials) for x in daily.T]),
            "drawdown": max_drawdown(daily * config.lot_size, capital).mean(),
            "turnover": ledger.turnover(positions).mean(),
            "late_sharpe": _late_sharpe(candles, rows, positions, config.cost).mean(),
            "liquid_sharpe": sharpe(daily[~thin], year).mean() if not thin.all() else None,
            "by_cost": {
                f"{multiple:g}": ledger.sharpe(positions, cost_multiple=multiple).mean()
                for multiple in COST_MULTIPLES
            },
            "equity": daily.mean(axis=1).cumsum().round(6),
        }
    blind_days = int((~answerable(candles)[rows]).sum())
    tested = next(iter(strategies))
    summary = ("sharpe", "interval", "deflated_sharpe", "pnl", "drawdown", "turnover")
    scores = {
        **{key: figures[tested][key] for key in summary},
        "days": len(rows),
        "days_a_year": year,
        "blind_days": blind_days,
        "trials": config.trials,
        "baseline_sharpes": {name: figures[name]["sharpe"] for name in list(figures)[1:]},
    }
    edges = np.flatnonzero(np.diff(thin, prepend=False, append=False)).reshape(-1, 2)
    return {
        "asset": candles.name,
        "simulated": candles.simulated,
        "closes_only": candles.closes_only,
        "cost": config.cost,
        "lot_size": config.lot_size,
        "capital": capital,
        "trials": config.trials,
        "dates": ledger.dates,
        "prices": ledger.prices,
        "positions": strategies[tested][:, 0],
        "rolls": int(candles.rolls.iloc[rows + 1].sum()),
        "blind_days": blind_days,
        "thin_days": int(thin.sum()),
        "thin_stretches": [[ledger.dates[first], ledger.dates[end - 1]] for first, end in edges],
        "strategies": figures,
        "scores": plain(scores),
    }


def _late_sharpe(
    candles: Candles, rows: np.ndarray, positions: np.ndarray, cost: float | None
) -> np.ndarray:
    """Fills each decision at the first close after the price that prompted it."""
    if candles.closes_only:
        positions = np.vstack([np.zeros_like(positions[:1]), positions[:-1]])
    return Ledger.of(candles, rows, cost, fill="close").sharpe(positions)


def _by_year(pnl: np.ndarray, dates: pd.DatetimeIndex, days_a_year: int) -> dict[int, float]:
    """Leaves out a year with under six months, which would be mostly noise."""
    years, days = np.unique(dates.year, return_counts=True)
    whole = years[days >= days_a_year // 2].tolist()
    return {year: float(sharpe(pnl[dates.year == year], days_a_year).mean()) for year in whole}


def _intervals(pnl: list[np.ndarray], days_a_year: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns 95% intervals of each Sharpe ratio, and of the first one's lead over it."""
    runs = np.array([daily.shape[1] for daily in pnl])

    def ratios(drawn: np.ndarray) -> np.ndarray:
        means = np.add.reduceat(sharpe(drawn, days_a_year), runs.cumsum() - runs) / runs
        return np.stack([means, means[0] - means], axis=1)

    intervals, leads = block_interval(ratios, np.hstack(pnl), block=MONTH).T
    return intervals, leads
