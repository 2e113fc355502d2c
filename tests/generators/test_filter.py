"""The volatility filter follows today's market, whatever drives it."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from tools.benchmarks.generator_laws import correlated, drawn_moves, garch_process, market
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.config import ScoreConfig
from zoo.generators.filtering.tails import Tails
from zoo.generators.resampled.config import ResampledConfig
from zoo.generators.scores.evaluation import evaluate

CALM = 0.01 * correlated(1500, 2, 0.3, seed=0)
CONFIGS = {
    "resampled": ResampledConfig(),
    "neural_garch": GENERATORS["neural_garch"](),
    "cegen": GENERATORS["cegen"](steps=10),
}
pytestmark = pytest.mark.xdist_group("filter")


@functools.cache
def trained(name):
    return fit_generator(CONFIGS[name], market(CALM, "log"))


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize(("factor", "days"), [(1, 252), (5, 252), (5, 60), (0.2, 252)])
def test_the_volatility_is_that_of_the_last_days(name, factor, days):
    past = 0.01 * np.sqrt(2 / np.pi) * np.sign(CALM[-252:])
    past[-days:] *= factor
    assert drawn_moves(trained(name), past[None], 4000, 30).std() == pytest.approx(
        0.01 * factor, rel=0.15
    )


@pytest.mark.parametrize("name", CONFIGS)
def test_the_daily_correlation_moves_half_way_to_the_recent_one(name):
    past = 0.01 * correlated(252, 2, 0.95, seed=1)
    moves = drawn_moves(trained(name), past[None], 8000, 1).reshape(-1, 2)
    assert np.corrcoef(moves.T)[0, 1] == pytest.approx((0.3 + 0.95) / 2, abs=0.06)


def test_a_market_that_follows_another_by_a_day_agrees_with_it_over_the_horizon():
    noise = 0.01 * correlated(3001, 2, 0, seed=2)
    moves = np.column_stack([noise[1:, 0], 0.8 * noise[:-1, 0] + 0.6 * noise[1:, 1]])
    model = fit_generator(ResampledConfig(), market(moves, "log"))
    drawn = drawn_moves(model, moves[None, -252:], 8000, 30)[0]
    assert np.corrcoef(drawn[:, 0].T)[0, 1] == pytest.approx(0, abs=0.1)
    assert np.corrcoef(drawn.sum(axis=1).T)[0, 1] == pytest.approx(0.8 * 29 / 30, abs=0.1)


def test_shocks_are_divided_by_a_volatility_that_knows_no_later_move():
    moves, seen = 0.01 * garch_process(900, seed=0)[0], []
    # Swapping the last two leaves every scale as it is.
    for order in (np.arange(900), np.r_[:898, 899, 898]):
        model = fit_generator(ResampledConfig(), market(moves[:100], "log"))
        model.learn = lambda shocks, monitor: seen.append(shocks[:, 0])
        model.fit_moves(moves[order], None)
    ratio = seen[0][:-2] / seen[1][:-2]
    np.testing.assert_allclose(ratio, ratio[0], rtol=1e-4)
    assert seen[0][-2] / moves[-2] == pytest.approx(ratio[0] * seen[1][-2] / moves[-1], rel=1e-4)


def test_normal_shocks_get_the_quantiles_of_the_real_ones():
    random, tails, levels = np.random.default_rng(0), Tails(1, 3), [0.01, 0.3, 0.99]
    generated = np.float32(
        random.normal([[[5]], [[0]], [[1]]], [[[3]], [[1]], [[2]]], (3, 1, 50_000))
    )
    tails.fit(generated, stats.t(3).ppf(np.linspace(0, 1, 5002)[1:-1])[:, None])
    for step in tails(tf.constant(generated)).numpy():
        np.testing.assert_allclose(np.quantile(step, levels), stats.t(3).ppf(levels), rtol=0.07)


def test_only_a_deep_generator_is_scored_beside_its_filter_alone():
    prices = market(np.vstack([CALM, 0.01 * correlated(200, 2, 0.3, seed=5)]), "log")
    config = ScoreConfig(score_origins=20, score_paths=200)
    deep, shallow = (
        evaluate(trained(name), prices, config=config) for name in ("cegen", "neural_garch")
    )
    assert "without_network" not in shallow
    # On normal moves both are the true law.
    crps = [np.mean(test["by_origin"]["crps"]) for test in (deep["test"], deep["without_network"])]
    assert crps[0] != crps[1] == pytest.approx(crps[0], rel=0.03)
