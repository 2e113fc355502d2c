"""Calls and puts from one model, at premiums that leave no arbitrage."""

import numpy as np
import pytest

from tests.hedging.markets import GBM, HISTORY, HORIZON, Walk, small_config, train
from tools.benchmarks.hedging_arbitrage import breaches
from zoo.hedging import todays_request
from zoo.hedging.contract import Contract
from zoo.hedging.forecast import Forecast, pooled_forecast
from zoo.hedging.hedger import Hedger


def scrambled(walk, seed, **settings):
    """A hedger with any weights at all, which is more than training could give."""
    config, random = small_config(**settings), np.random.default_rng(seed)
    contract = Contract.settle(config, walk.prices(), [walk.returns] * 2)
    hedger = Hedger(contract.to_card(), config.to_dict(), legacy=False)
    for weight in (*hedger.policy.weights, *hedger.premium.weights):
        weight.assign(random.normal(0, 0.15, weight.shape))
    mixing = random.normal(0, 0.02, hedger.market.covariance.shape)
    hedger.market.covariance.assign(mixing @ mixing.T)
    hedger.market.mixture.assign(random.uniform(0, 1, 2))
    hedger.market.usual.assign(random.uniform(0.2, 3, hedger.market.usual.shape))
    return hedger


@pytest.mark.parametrize(
    ("returns", "settings"),
    [
        ("log", {"horizon": 252}),
        ("log", {"payoff": "put", "risk": "entropic"}),
        ("log", {"payoff": "spread", "weights": (1, -2), "risk": "cvar"}),
        ("log", {"instruments": "coal"}),
        ("difference", {"payoff": "spread"}),
        ("log", {"risk": "entropic", "cost_rate": 0.01}),
    ],
)
def test_no_weights_give_an_arbitrage(returns, settings):
    walk = Walk(returns)
    for seed in range(2):
        hedger, prices = scrambled(walk, seed, **settings), walk.prices(100 + 100 * seed)
        broken = breaches(hedger, prices, np.random.default_rng(seed))
        if "cost_rate" in settings:
            # A seller charges for trading either way, so a call less a put is no exact forward.
            assert broken.pop("parity") > 1e-3
        assert broken == pytest.approx(dict.fromkeys(broken, 0), abs=2e-6)


def test_a_put_is_hedged_as_the_call_less_the_forward(call):
    request = todays_request(call.card, GBM.prices(), strike=np.linspace(0.5, 2, 31))
    reply = call.serve(**request)
    np.testing.assert_allclose(reply["hedge"] - reply["put_hedge"], 1, atol=1e-6)


def test_a_model_trained_for_puts_is_the_same_model(call):
    put = train(payoff="put", initial_volatility=1.6, steps=600)
    request = call.example_inputs()
    one, other = call.serve(**request), put.serve(**request)
    for name in ("hedge", "premium"):
        np.testing.assert_array_equal(other[name], one[f"put_{name}"])
        np.testing.assert_array_equal(other[f"call_{name}"], one[name])


def test_under_costs_a_put_has_its_own_band_and_the_mirrored_limits(costly):
    request = {
        "history": np.ones((3, HISTORY, 1)),
        "strike": [1.0, 2.0, 0.3],
        "days_left": [HORIZON] * 3,
        "position": [[-0.5], [0.0], [0.0]],
    }
    reply = costly.serve(**request)
    assert reply["put_hedge"].ravel() == pytest.approx([-0.5, -0.85, 0], abs=1e-6)
    assert reply["put_premium"][2] < 1e-6


def test_total_variance_is_the_integral_of_the_squared_volatility():
    ahead = np.arange(0.005, 90, 0.01)
    volatility = 0.02 + (0.05 - 0.02) / (1 + ahead / 30)
    expected = np.sqrt(0.01 * np.square(volatility).sum())
    assert Forecast(0.05, 0.02).deviation(90.0) == pytest.approx(expected)


@pytest.mark.parametrize(("factor", "days", "within"), [(1, 252, 0.03), (5, 60, 0.11)])
def test_the_forecast_finds_a_steady_volatility_and_soon_a_fivefold_one(factor, days, within):
    moves = np.random.default_rng(0).normal(size=(500, 252))
    moves[:, -days:] *= factor
    forecast = pooled_forecast(moves, 252, usual=1.0)
    assert forecast.deviation(30.0).mean() / 30**0.5 == pytest.approx(factor, rel=within)
