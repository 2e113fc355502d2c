import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from tools.benchmarks.generator_laws import autoregression, correlated, market
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.scores import forecast
from zoo.generators.scores.paper import cells_won, novelty, paper_cells
from zoo.generators.scores.rolling import origins_after, score_origins, summarise
from zoo.generators.scores.stylised import autocorrelation
from zoo.generators.windows import overlapping, prices_from
from zoo.market import Prices
from zoo.market.jump_filter import filter_jumps

NORMAL = np.random.default_rng(0).standard_normal((2, 200_000))


def test_crps_and_energy_match_the_normal_closed_form():
    y = 0.7
    expected = y * (2 * norm.cdf(y) - 1) + 2 * norm.pdf(y) - 1 / np.sqrt(np.pi)
    assert forecast.crps(np.sort(NORMAL[0]), np.array(y)) == pytest.approx(expected, abs=0.003)
    assert forecast.energy_score(NORMAL[:1], np.array([y])) == pytest.approx(expected, abs=0.005)
    few = np.sort(NORMAL.reshape(-1, 4))
    assert forecast.crps(few, np.array(y)).mean() == pytest.approx(expected, abs=0.003)


def test_the_variogram_score_of_two_fixed_points():
    samples = np.array([[0.0, 0.0], [9.0, 9.0]])
    assert forecast.variogram_score(samples, np.array([1.0, 2.0])) == pytest.approx((3 - 1) ** 2)


def test_autocorrelation_of_an_ar1():
    windows = overlapping(autoregression(50_000, [0.6], 0, seed=0), 30)[::30]
    np.testing.assert_allclose(autocorrelation(windows, 3)[:, 0], [0.6, 0.36, 0.216], atol=0.02)


def test_the_papers_cells_for_a_shift_and_a_stretch():
    real = prices_from(NORMAL.reshape(-1, 10, 2), np.ones(2), ["difference"] * 2)
    shifted = paper_cells(real + 0.1, real)
    for cell in ("p05", "avg", "p95"):
        np.testing.assert_allclose(shifted[cell], 0.01)
    stretched = paper_cells(2 * real - 1, real)
    np.testing.assert_allclose(stretched["qvar"], (40 - 10) ** 2, rtol=0.02)
    # Half of the entries are variances, t against 4t.
    assert stretched["corr"] == pytest.approx(np.mean((3 * np.arange(11)) ** 2) / 2, rel=0.03)
    assert cells_won(paper_cells(real, real), stretched) == 9


def test_novelty_tells_copies_from_fresh_paths():
    real, fresh = (
        prices_from(overlapping(correlated(300, 2, 0, seed), 30), np.ones(2), ["difference"] * 2)
        for seed in (0, 1)
    )
    assert novelty(real, real) == pytest.approx(0, abs=1e-3)
    assert novelty(fresh, real) == pytest.approx(1, abs=0.1)


@pytest.fixture(scope="module")
def walk():
    prices = market(0.01 * correlated(12_000, 2, 0.5, seed=0), "log")
    config = GENERATORS["gbm"](horizon=4)
    return prices, fit_generator(config, prices.between(None, prices.dates[4000]))


def test_the_true_law_is_calibrated_and_has_its_closed_form_crps(walk):
    prices, model = walk
    origins = origins_after(prices, prices.dates[4000], steps=4, most=2000)
    assert origins[0] == 4000
    scores = summarise(score_origins(model, prices, origins, num_paths=200))
    assert scores["crps"] == pytest.approx(0.01 * np.sqrt(np.arange(1, 5) / np.pi).mean(), rel=0.03)
    assert scores["coverage"] == pytest.approx(0.9, abs=0.02)
    assert scores["spread_coverage"] == pytest.approx(0.9, abs=0.02)
    assert scores["below_1"] == pytest.approx(0.01, abs=0.005)


def test_a_fall_below_zero_is_scored_as_a_miss_and_later_origins_are_counted(walk):
    prices, model = walk
    levels = prices.levels[:40].copy()
    levels.iloc[30, 0] = -37.0
    scored = score_origins(model, Prices.from_levels(levels), np.arange(20, 35), num_paths=100)
    assert scored["refused"] == 1
    assert scored["by_origin"]["below_1"][6, 0]
    assert np.isfinite(scored["by_origin"]["crps"]).all()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-100, 100), min_size=2, max_size=60))
def test_the_jump_filter_caps_moves_and_loses_nothing(values):
    moves = np.array(values)[:, None]
    cap = np.quantile(np.abs(moves), 0.95)
    filtered = filter_jumps(moves)
    assert np.abs(filtered).max() <= cap
    # The last price falls short only by a carry, which a capped last move shows.
    carry = (moves.sum() - filtered.sum()).item()
    assert abs(carry) < 1e-9 or filtered[-1, 0] == np.sign(carry) * cap
