"""A later fold or seed compiles nothing, and learns what it would have learned in a new process.

XLA reads its flags once, so each model runs this file in a process of its own.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

NAMES = ["neural_garch", "cegen", "siggan", "cotgan", "tsgan", "hedger", "dqn"]


@pytest.mark.parametrize("name", NAMES)
def test_a_refit_compiles_nothing_and_inherits_nothing(name, tmp_path):
    flags = {"XLA_FLAGS": f"--xla_dump_to={tmp_path} --xla_dump_hlo_as_text"}
    command = [sys.executable, "-m", "tests.training.test_refitting", name, tmp_path]
    result = subprocess.run(command, cwd=ROOT, env=os.environ | flags, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()[-3000:]


def refit(name, dumps):
    from tests.battery import assert_same_weights
    from tests.generators.test_battery import config
    from zoo.generators import GbmConfig, fit_generator, fitting
    from zoo.hedging import HedgerConfig, fit_hedger, training
    from zoo.market import demo_candles, demo_prices
    from zoo.trading import TraderConfig, fit_trader
    from zoo.training import cache

    def fit(rows, seed):
        data = demo_candles() if name == "dqn" else demo_prices()
        data = data.between(None, data.dates[rows])
        if name == "dqn":
            return fit_trader(TraderConfig(steps=20, members=2), data, seed=seed)
        if name == "hedger":
            option = HedgerConfig(underlying=data.assets[:1], steps=4, horizon=5)
            return fit_hedger(option, fit_generator(GbmConfig(), data), data, seed=seed)
        return fit_generator(config(name), data, seed=seed)

    fit(800, seed=0)
    compiled = set(dumps.iterdir())
    reused = fit(1300, seed=1)
    assert set(dumps.iterdir()) == compiled
    cache.clear()
    getattr(fitting, "_workbenches", {}).clear()
    if hasattr(training, "_last_trainer"):
        training._last_trainer.cache_clear()
    assert_same_weights(reused, fit(1300, seed=1))
    assert set(dumps.iterdir()) > compiled


if __name__ == "__main__":
    refit(sys.argv[1], Path(sys.argv[2]))
