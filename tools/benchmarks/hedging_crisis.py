"""Trains a hedger on a simulated market, and tests it on a year of five times larger moves.

    python -m tools.benchmarks.hedging_crisis

Each seed draws its own markets. A `steady` one has normal moves of one size, and a `clustered` one
is the demo market.
"""

import dataclasses

import numpy as np
import pandas as pd

from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.config import setting
from zoo.generators import NeuralGarchConfig, fit_generator
from zoo.hedging import HedgerConfig, backtest, fit_hedger
from zoo.market import Prices, demo_prices

TRAINING_ROWS, TEST_ROWS = 1000, 282


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(ThreadsConfig):
    seeds: tuple[int, ...] = setting((0, 1, 2), "The study is run for each.")
    factor: float = setting(5.0, "What multiplies the moves after training.")
    futures: int = setting(12, "Test years drawn after each training period.", minimum=1)


def study_errors(kind: str, study: StudyConfig, seed: int) -> pd.Series:
    random, demo = np.random.default_rng(seed), demo_prices()
    moves = demo.moves(["log"])
    if kind == "steady":
        moves = random.normal(0, moves.std(0), (5 * TRAINING_ROWS, moves.shape[1]))
    dates = pd.bdate_range("2015-01-01", periods=TRAINING_ROWS + TEST_ROWS)

    def market(first_move: int) -> Prices:
        later = study.factor * moves[first_move : first_move + TEST_ROWS]
        # Without the last term a wilder price would also drift upwards.
        later = later - (later.var(0) - moves.var(0)) / 2
        levels = 50 * np.exp(np.vstack([moves[:TRAINING_ROWS], later]).cumsum(0))
        prices = Prices.from_levels(pd.DataFrame(levels, dates, demo.assets), simulated=True)
        return dataclasses.replace(prices, accept_data=True)

    firsts = random.integers(0, len(moves) - TEST_ROWS, study.futures)
    markets = [market(first) for first in firsts]
    training = markets[0].between(None, dates[TRAINING_ROWS - 1])
    generator, errors = fit_generator(NeuralGarchConfig(), training, seed=seed), []
    for asset in training.assets:
        hedger = fit_hedger(HedgerConfig(underlying=(asset,)), generator, training, seed=seed)
        errors += [backtest(hedger, prices).errors for prices in markets]
    return pd.concat(errors).pow(2).mean() ** 0.5


def main(study: StudyConfig) -> None:
    for kind in ("steady", "clustered"):
        errors = pd.DataFrame({seed: study_errors(kind, study, seed) for seed in study.seeds})
        print(f"\n{kind}: root mean square error in % of the price, by seed\n{errors.round(3)}")


if __name__ == "__main__":
    cli.run(main, StudyConfig)
