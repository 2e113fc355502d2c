"""Times the hedger's training on GBM: one step, and the way to within 2% of the delta's error.

    python -m tools.benchmarks.hedging_speed

The market is pfhedge's default: a volatility of 20% a year, and 250 steps a year.
"""

import dataclasses
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from tools.benchmarks.hedging_gbm import KnownMarket, rms
from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.hedging import HedgerConfig, fit_hedger
from zoo.market import Prices
from zoo.training.monitor import Monitor

DAILY_VOLATILITY = 0.2 / 250**0.5
# pfhedge's default network and batch, with at-the-money options and no history to read.
LIKE_PFHEDGE = HedgerConfig(
    hidden_units=(32, 32, 32, 32), batch_size=1000, history_length=1, strike_range=0
)

Clock = Callable[[], float]


def _market() -> KnownMarket:
    dates = pd.bdate_range("2020-01-01", periods=101)
    levels = np.exp(DAILY_VOLATILITY * (np.arange(len(dates)) % 2))
    return KnownMarket.fitted_to(Prices.from_levels(pd.DataFrame({"gas": levels}, dates)), 20_000)


def step_seconds(
    *, position_input: bool, steps: int = 300, clock: Clock = time.perf_counter
) -> float:
    """Returns the time of one step on 1,000 new paths of 30 dates, drawing them included."""
    market, marks = _market(), []
    config = dataclasses.replace(
        LIKE_PFHEDGE, position_input=position_input, steps=steps, fresh_paths=True
    )
    monitor = Monitor(progress=lambda _phase, done, *_: marks.append((done, clock())))
    fit_hedger(config, market.gbm, market.prices, monitor=monitor)
    # The first call compiles.
    (first, started), (last, ended) = marks[0], marks[-1]
    return (ended - started) / (last - first)


def seconds_to_match_delta(
    *, closed_form: bool = True, seed: int = 0, clock: Clock = time.perf_counter
) -> float:
    """Returns the time of the shortest training that comes within 2% of the delta's error.

    That counts drawing paths and calibrating, but not compiling. With the closed form, training
    starts from twice the true volatility; without it, from nothing.
    """
    market = _market()
    for steps in (25 * 2**doublings for doublings in range(10)):
        config = dataclasses.replace(
            LIKE_PFHEDGE,
            closed_form=closed_form,
            initial_volatility=2.0 if closed_form else 1.0,
            steps=steps,
            batch_size=128,
            pool_paths=min(128 * steps, LIKE_PFHEDGE.pool_paths),
            learning_rate=0.01,
        )
        outcome, formula = market.hedge(
            fit_hedger(config, market.gbm, market.prices, seed=seed), 1.0, config.horizon
        )
        if rms(outcome.error) <= 1.02 * rms(formula.delta().error):
            started = clock()
            fit_hedger(config, market.gbm, market.prices, seed=seed)
            return clock() - started
    return float("inf")


def main(_: ThreadsConfig) -> None:
    for position_input in (False, True):
        print(
            f"Step, {position_input=}: {1000 * step_seconds(position_input=position_input):.2f} ms"
        )
    for closed_form in (True, False):
        print(f"To 2%, {closed_form=}: {seconds_to_match_delta(closed_form=closed_form):.2f} s")


if __name__ == "__main__":
    cli.run(main, ThreadsConfig)
