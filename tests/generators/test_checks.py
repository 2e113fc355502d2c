"""A right model passes every check, and each fault fails its own."""

import numpy as np
import pytest
from scipy.stats import binom, chi2

from tools.benchmarks.generator_laws import correlated, market
from zoo.generators.scores.checks import run_checks
from zoo.generators.scores.rolling import score_origins
from zoo.stats.breaches import kupiec

MOVES = 0.01 * correlated(6000, 2, 0.6, seed=0)


class Normal:
    def __init__(self, volatility=0.01, correlation=0.6, drift=0.0):
        self.card = {"assets": ["asset0", "asset1"], "history_length": 1, "horizon": 5}
        self.law = volatility, correlation, drift

    def serve(self, history, num_paths, num_steps, seed):
        volatility, correlation, drift = self.law
        noise = correlated(len(history) * num_paths * num_steps, 2, correlation, seed % 2**32)
        moves = drift + volatility * noise.reshape(len(history), num_paths, num_steps, 2)
        return {"paths": history[:, None] * np.exp(np.insert(moves, 0, 0, axis=2).cumsum(axis=2))}


def failed(model, moves=MOVES, novelty=1.0, period="all"):
    test = score_origins(model, market(moves, "log"), np.arange(20, 5990, 5), num_paths=200)
    checks = [check for check in run_checks(test, novelty) if check["period"] == period]
    assert len(checks) == 7
    return {check["name"] for check in checks if not check["passed"]}


@pytest.mark.parametrize("period", ["all", "wildest quarter"])
def test_the_true_law_passes(period):
    assert failed(Normal(), period=period) == set()


def test_each_fault_fails_its_check():
    assert "drift" in failed(Normal(drift=0.003))
    assert failed(Normal(volatility=0.006)) == {
        "coverage",
        "spread coverage",
        "VaR breaches",
        "tails",
    }
    assert failed(Normal(correlation=0.0)) == {"correlation", "spread coverage"}
    assert failed(Normal(), novelty=0.1) == {"memorising"}


def test_a_model_that_is_right_on_average_fails_in_the_wildest_quarter():
    moves = MOVES * np.where(np.arange(6000) // 300 % 4, 0.65, 1.65)[:, None]
    assert "coverage" not in failed(Normal(), moves)
    assert "coverage" in failed(Normal(), moves, period="wildest quarter")


@pytest.mark.parametrize("breaches", [0, 2, 10, 250])
def test_kupiec_is_the_binomial_likelihood_ratio(breaches):
    ratio = 2 * (binom.logpmf(breaches, 250, breaches / 250) - binom.logpmf(breaches, 250, 0.01))
    assert kupiec(breaches, 250, 0.01) == pytest.approx((ratio, chi2.sf(ratio, 1)))
