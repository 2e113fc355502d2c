import numpy as np
import pytest
from scipy.stats import norm

from tools.benchmarks.generator_laws import correlated, market
from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.risk import RiskConfig, measure_risk

MOVES = correlated(500, 2, 0.5, seed=0)
PRICES = market(MOVES)
HELD = {"asset1": -50.0, "asset0": 200.0}


@pytest.fixture(scope="module")
def model():
    return fit_generator(GENERATORS["gbm"](returns="difference"), PRICES)


def test_normal_moves_give_the_textbook_figures_under_each_stress(model):
    config = RiskConfig(
        horizon=(1, 100),
        confidence=0.99,
        num_paths=200_000,
        price_shock=("asset0=-10%", "asset1=+2"),
        volatility_shock=3,
    )
    base, shocked, wild = np.split(measure_risk(model, PRICES, HELD, config).to_numpy()[:, 3:5], 3)
    deviation = np.sqrt(np.mean((MOVES @ [200, -50]) ** 2) * np.array([[1], [100]]))
    expected = deviation * [norm.ppf(0.99), norm.pdf(norm.ppf(0.99)) / 0.01]
    np.testing.assert_allclose(base.astype(float), expected, rtol=0.015)
    np.testing.assert_allclose((wild / base).astype(float), 3)
    at_once = 200 * 0.1 * PRICES.levels["asset0"].iloc[-1] + 50 * 2
    np.testing.assert_allclose((shocked - base).astype(float), at_once, rtol=1e-5)


def test_a_replay_applies_the_periods_returns_to_todays_prices():
    prices = market(0.02 * MOVES, "log")
    model = fit_generator(GENERATORS["gbm"](), prices)
    row = measure_risk(model, prices, HELD, RiskConfig(replay="1900-02-01:1900-03-01")).iloc[-1]
    period = prices.levels["1900-02-01":"1900-03-01"]
    losses = -((period / period.iloc[0] - 1) * prices.levels.iloc[-1]) @ [200, -50]
    assert (row["horizon"], row["mean_loss"]) == (28, pytest.approx(losses.iloc[-1]))
    assert row["worst_loss"] == pytest.approx(losses.max())


@pytest.mark.parametrize(
    ("positions", "settings", "message"),
    [
        ({"coal": 1.0}, {}, "the model knows 'asset0', 'asset1'"),
        (HELD, {"price_shock": "asset0"}, "ASSET=NUMBER"),
        (HELD, {"replay": "1800-01-01:1900-03-01"}, "inside the data"),
        (HELD, {"num_paths": 100}, "fewer than 10 paths"),
    ],
)
def test_mistakes_are_named(model, positions, settings, message):
    with pytest.raises(UserError, match=message):
        measure_risk(model, PRICES, positions, RiskConfig(**settings))
