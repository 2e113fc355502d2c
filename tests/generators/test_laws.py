"""Each generator recovers a known law. The benchmark runs the same laws at full length."""

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from tools.benchmarks.generator_laws import correlated, drawn_moves, market, recover
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.noise import quick_normals
from zoo.generators.scores.paper import score_in_sample
from zoo.market import demo_prices


@pytest.mark.parametrize(
    ("law", "settings", "bounds"),
    [
        ("gbm: Black-Scholes", {}, [0.02, 0.02]),
        ("garch: GARCH(1,1)", {}, [0.03]),
        # A constant forecast is off by 0.15.
        ("neural_garch: GARCH(1,1)", {}, [0.06]),
        ("cegen: Black-Scholes", {"steps": 200}, [0.03, 0.03]),
        ("cegen: Ornstein-Uhlenbeck", {"steps": 400}, [0.015, 0.03]),
        ("siggan: VAR(1), 1 asset", {"steps": 400}, [0.02, 0.005]),
        # White noise, where these two start, is off by 0.3 and 0.5.
        ("cotgan: AR(1), 10 assets", {"steps": 800, "horizon": 12}, [0.1, 0.15]),
        ("tsgan: AR(1), 3 assets", {"steps": 250, "horizon": 12}, [0.15, 0.15]),
    ],
)
def test_known_law(law, settings, bounds):
    gaps = recover(law, seed=5, **settings)
    assert np.less(list(gaps.values()), bounds).all(), gaps


def test_gbm_prices_have_no_drift():
    model = fit_generator(
        GENERATORS["gbm"](), market(0.05 * correlated(500, 1, 0, 0) + 0.01, "log")
    )
    growth = np.exp(drawn_moves(model, np.empty((1, 0, 1)), 200_000, 30).sum(axis=2))
    # Without the correction for half the variance it would be 1.04.
    assert growth.mean() == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("drift", [False, True])
def test_the_training_periods_drift_is_kept_only_by_choice(drift):
    moves = 0.01 * correlated(1000, 1, 0, 0)
    config = GENERATORS["cegen"](steps=10, drift=drift, volatility_filter=False)
    model = fit_generator(config, market(moves - moves.mean() + 0.005, "log"))
    past = np.zeros((1, model.history_length - 1, 1))
    growth = np.exp(drawn_moves(model, past, 20_000, 30).sum(axis=2))
    assert growth.mean() == pytest.approx(np.exp(30 * 0.005) if drift else 1, abs=0.02)


def test_recolouring_gives_the_training_windows_quadratic_variation():
    prices = demo_prices()
    model = fit_generator(GENERATORS["cotgan"](steps=50, volatility_filter=False), prices)
    np.testing.assert_allclose(score_in_sample(model, prices)["qvar_ratio"], 1, atol=0.1)


def test_neural_garch_follows_a_market_far_wilder_than_its_training():
    moves = 0.01 * correlated(1500, 2, 0.5, seed=0)
    model = fit_generator(GENERATORS["neural_garch"](), market(moves, "log"))
    for factor in (1, 6):
        drawn = drawn_moves(model, factor * moves[None, -252:], 4000, 30)
        assert drawn.std() == pytest.approx(0.01 * factor, rel=0.2)


def test_quick_normals_have_the_normal_law():
    drawn = quick_normals([401, 499], tf.constant([1, 2])).numpy()
    assert stats.kstest(drawn.ravel(), "norm").pvalue > 0.01
    assert drawn.std() == pytest.approx(1, abs=0.005)
    assert abs(np.corrcoef(drawn.ravel()[1:], drawn.ravel()[:-1])[0, 1]) < 0.01
