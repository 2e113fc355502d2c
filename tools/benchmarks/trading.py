"""Measures the trading agents, for docs/results/trading.md.

planted  the share of the best policy's Sharpe ratio earned on simulated markets
markets  walk-forward studies at the default settings, on three real series
ideas    one setting changed at a time, on NBP

    python -m tools.benchmarks.trading --data_dir=DATA
"""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tools.benchmarks.trading_markets import COST, STRENGTHS, planted_market
from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.config import setting
from zoo.generators import GarchConfig, fit_generator
from zoo.market import Candles, read_candles, read_prices
from zoo.stats.calendar import WEEKDAYS_A_YEAR
from zoo.trading import StudyConfig, TraderConfig, fit_trader, generated_candles, walk_forward
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import HISTORY_LENGTH
from zoo.trading.scoring import evaluate
from zoo.trading.study import Backtest

Rows = Iterator[dict[str, Any]]
STUDIES = ("planted", "markets", "ideas")
AGENTS = ("dqn", "apex")
LONG, SHORT = 10_000, 4 * WEEKDAYS_A_YEAR
# Only the first period had a say in the defaults.
NBP_PERIODS = ((2009, 2013), (2014, 2018), (2009, 2018))
MARKETS = {
    "nbp_candles": ("", COST, NBP_PERIODS),
    "nbp_nearby": ("monthly", COST, ((2014, 2020),)),
    "henry_hub_candles": ("nymex_ng", None, ((2009, 2020),)),
}
IDEAS: dict[str, dict[str, Any]] = {
    "no penalty": {"penalty": 0.0},
    "discount 0.99": {"discount": 0.99},
    "discount 0.5": {"discount": 0.5},
    "only the action taken": {"all_actions": False},
    "margin 0.05": {"margin": 0.05},
    "carry": {"derived": ("carry",)},
    "season": {"derived": ("season",)},
    "pre-training": {},
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class BenchmarkConfig(ThreadsConfig):
    study: tuple[str, ...] = setting(STUDIES, "What to measure.", choices=STUDIES)
    data_dir: str = setting("", f"Folder with {', '.join(MARKETS)}, as CSV.", path=True)
    seeds: int = setting(3, "Seeds of each study of a real market.", minimum=1)


def planted(_: BenchmarkConfig) -> Rows:
    from zoo.trading.attribution import explain

    first = HISTORY_LENGTH + LONG + 1
    rows = np.arange(first, first + LONG)
    for feature in STRENGTHS:
        markets = [planted_market(feature, first + LONG + 1, seed) for seed in range(5)]
        best = [market.best_sharpe(rows) for market in markets]
        for agent, days in itertools.product(AGENTS, (LONG, SHORT)):
            earned, ranked_first = [], 0
            for seed, candles in enumerate(market.candles for market in markets):
                training = candles.between(*candles.dates[[LONG - days, first - 1]])
                trader = fit_trader(TraderConfig(agent=agent, cost=COST), training, seed=seed)
                positions = follow(trader.decide(candles, rows)[0])
                earned.append(float(Ledger.of(candles, rows, COST).sharpe(positions)))
                if STRENGTHS[feature]:
                    found = explain(trader, candles, candles.dates[first], days=40)
                    ranked_first += found["importance"].index[0] == feature
            row = {"signal": feature, "agent": agent, "days": days, "Sharpe": np.round(earned, 2)}
            if STRENGTHS[feature]:
                row["best"] = np.median(best)
                row["median share"] = np.median(np.divide(earned, best))
                row["ranked first"] = ranked_first
            yield row


def markets(config: BenchmarkConfig) -> Rows:
    for agent, (name, (rolls, cost, periods)) in itertools.product(AGENTS, MARKETS.items()):
        candles = read_candles(Path(config.data_dir) / f"{name}.csv", rolls=rolls)
        settings = TraderConfig(agent=agent, cost=cost)
        study = StudyConfig(first_year=periods[0][0], last_year=periods[-1][1], seeds=config.seeds)
        if agent != AGENTS[0]:
            study = dataclasses.replace(study, baselines=())
        for row in _by_period(walk_forward(candles, settings, study), candles, settings, periods):
            yield {"market": name, "agent": agent, **row}


def ideas(config: BenchmarkConfig) -> Rows:
    path = Path(config.data_dir) / "nbp_candles.csv"
    candles, study = read_candles(path), StudyConfig(first_year=2009, last_year=2018, baselines=())
    generator = fit_generator(GarchConfig(), read_prices(path).between(None, "2008-12-31"))
    generated = generated_candles(generator, candles.between(None, "2008-12-31"), seed=0)
    for idea, changes in IDEAS.items():
        settings = TraderConfig(cost=COST, **changes)
        result = walk_forward(candles, settings, study, pretraining=None if changes else generated)
        for row in _by_period(result, candles, settings, NBP_PERIODS[:2]):
            yield {"idea": idea, **row}


def _by_period(
    result: Backtest, candles: Candles, config: TraderConfig, periods: tuple[tuple[int, int], ...]
) -> Rows:
    runs = {name: len(x["run_sharpes"]) for name, x in result.metrics["strategies"].items()}
    for first, last in periods:
        positions = result.positions[str(first) : str(last)]
        columns = np.split(positions.to_numpy(), np.cumsum(list(runs.values()))[:-1], axis=1)
        rows = candles.dates.get_indexer(positions.index)
        metrics = evaluate(candles, rows, dict(zip(runs, columns, strict=True)), config)
        for name, figures in metrics["strategies"].items():
            keys = ("sharpe", "yearly_sharpe", "deflated_sharpe", "turnover", "late_sharpe")
            yield {
                "years": f"{first}-{last}",
                "strategy": name,
                **{key: figures[key] for key in (*keys, "liquid_sharpe")},
                "no costs": figures["by_cost"]["0"],
                "interval": figures["interval"].round(2),
                "seeds": figures["run_sharpes"].round(2) if runs[name] < 10 else "",
            }


def main(config: BenchmarkConfig) -> None:
    studies = {"planted": planted, "markets": markets, "ideas": ideas}
    for study in config.study:
        table = pd.DataFrame(studies[study](config))
        print(
            f"\n{study}\n{table.to_string(index=False, float_format='{:.2f}'.format)}", flush=True
        )


if __name__ == "__main__":
    cli.run(main, BenchmarkConfig)
