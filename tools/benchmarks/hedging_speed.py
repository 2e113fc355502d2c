"""Our side of the hedging contests: a training step, and the race to the delta on GBM."""

import dataclasses
import time
from functools import partial

import numpy as np
import pandas as pd

from tools.benchmarks.contest import Contest
from tools.benchmarks.hedging_gbm import KnownMarket, rms
from tools.benchmarks.peers import hedging as peer
from tools.benchmarks.peers.timing import median_seconds
from zoo.hedging import HedgerConfig, fit_hedger
from zoo.market import Prices
from zoo.training.monitor import Monitor

# PyTorch otherwise gives large activations back after each step, and takes up to three times as
# long. On a race's small batches it is faster without.
_KEEP_MEMORY = ("MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000")


def _contest(work: str, function: str, target: float, **options: bool) -> Contest:
    ours = f"tools.benchmarks.hedging_speed:{function}"
    peers = {"pfhedge": f"{peer.__name__}:{function}"}
    if function == "race":
        return Contest(work, ours, peers, target, options)
    return Contest(work, ours, peers, target, options, peer_settings=_KEEP_MEMORY, rounds=2)


CONTESTS = [
    _contest("Hedger step", "step", 3, position_input=False),
    _contest("Hedger step, position as an input", "step", 3, position_input=True),
    _contest("Hedger to 2% of the delta, from twice the volatility", "race", 10, closed_form=True),
    _contest("Hedger to 2% of the delta, with no closed form", "race", 10, closed_form=False),
]


def _market() -> KnownMarket:
    dates = pd.bdate_range("2020-01-01", periods=101)
    levels = np.exp(peer.VOLATILITY / peer.DAYS_A_YEAR**0.5 * (np.arange(len(dates)) % 2))
    prices = Prices.from_levels(pd.DataFrame({"gas": levels}, dates))
    return KnownMarket.fitted_to(prices, peer.TEST_PATHS)


def _config(size: str) -> HedgerConfig:
    batch, dates, width = peer.SHAPES[size]
    layers = (width,) * peer.LAYERS
    return HedgerConfig(
        hidden_units=layers, batch_size=batch, horizon=dates, history_length=1, strike_range=0
    )


def step(size: str, threads: int, position_input: bool) -> float:
    """Times the steps after the first call, which compiles."""
    market, marks = _market(), []
    steps = {"small": 800, "large": 70}[size]
    config = dataclasses.replace(_config(size), position_input=position_input, steps=steps)
    monitor = Monitor(progress=lambda _phase, done, *_: marks.append((done, time.perf_counter())))
    fit_hedger(config, market.gbm, market.prices, monitor=monitor)
    done, seconds = np.diff(marks, axis=0).T
    return float(np.median(seconds / done))


def race(size: str, threads: int, closed_form: bool) -> float:
    """Times the shortest of `RACE_STEPS` that ends within 2% of the delta's error.

    That counts drawing the paths and calibrating, but not compiling.
    """
    market = _market()
    for steps in peer.RACE_STEPS:
        config = dataclasses.replace(
            _config(size),
            closed_form=closed_form,
            initial_volatility=2.0 if closed_form else 1.0,
            steps=steps,
            batch_size=peer.RACE_BATCH,
            learning_rate=peer.RACE_RATE,
        )
        hedger = fit_hedger(config, market.gbm, market.prices)
        outcome, formula = market.hedge(hedger, 1.0, config.horizon)
        if rms(outcome.error) <= 1.02 * rms(formula.delta().error):
            return median_seconds(partial(fit_hedger, config, market.gbm, market.prices))
    raise RuntimeError("The hedger did not come within 2% of the delta.")
