"""Published values are from the tests or docs of tf-quant-finance, QuantLib and pfhedge."""

import numpy as np
import pytest
from scipy.stats import norm

from tests.hedging.markets import COVARIANCE, GBM, VOLATILITIES, Walk, contract_of, rms
from zoo.hedging.baselines import ClosedForm
from zoo.hedging.estimators import covariance_forecasts
from zoo.hedging.ledger import Sales
from zoo.pricing import formulas


def covariance(first, second, correlation):
    return np.outer([first, second], [first, second]) * [[1, correlation], [correlation, 1]]


def standing_still(contract, prices, strike, days=1):
    return Sales(contract, np.tile(np.array(prices, float), (1, days + 1, 1)), np.array([strike]))


@pytest.mark.parametrize(("correlation", "value"), [(-0.5, 4.7530), (0, 3.7970), (0.5, 2.5537)])
def test_kirk(correlation, value):
    options = standing_still(contract_of(payoff="spread"), [122, 120], 3.0)
    premium = ClosedForm(options, 0.1 * covariance(0.2, 0.2, correlation)).delta().premium
    assert premium * np.exp(-0.1 * 0.1) == pytest.approx(value, abs=1e-4)


def test_margrabe():
    carry = np.exp(-0.1 * np.array([0.06, 0.04]))
    options = standing_still(contract_of(payoff="spread"), [22, 20] * carry, 0.0)
    outcome = ClosedForm(options, 0.1 * covariance(0.2, 0.15, -0.5)).delta()
    assert outcome.premium == pytest.approx(2.125, abs=1e-3)
    np.testing.assert_allclose(outcome.hedges[0, 0] * carry, [0.841, -0.818], atol=1e-3)


@pytest.mark.parametrize("strike", [-30.0, 0.0, 30.0])
def test_kirk_tilts_give_the_formulas_own_deltas(strike):
    prices, variance = [60 + strike, 61], 10 * COVARIANCE
    options = standing_still(contract_of(payoff="spread"), prices, strike)
    forward, paid, loadings = formulas.kirk(np.multiply(prices, [1, -1]), strike)
    deviation = formulas.basket_volatility(loadings, variance)
    middle = np.log(forward / paid) / deviation
    deltas = norm.cdf(middle + deviation * formulas.kirk_tilts(loadings, variance)) * [1, -1]
    np.testing.assert_allclose(
        deltas, ClosedForm(options, variance).delta().hedges[0, 0], atol=3e-4
    )


@pytest.mark.parametrize(("moneyness", "value"), [(-0.05, 0.2946), (0, 0.5), (0.05, 0.7284)])
def test_whalley_wilmott(moneyness, value):
    price, deviation = np.exp(moneyness), 0.2 * 0.1**0.5
    d1 = moneyness / deviation + deviation / 2
    gamma = norm.pdf(d1) / (price * deviation)
    width = formulas.whalley_wilmott(1e-5 * price, gamma, 1)
    assert np.clip(0.5, norm.cdf(d1) - width, norm.cdf(d1) + width) == pytest.approx(
        value, abs=1e-4
    )

    # From no position the baseline buys up to the band, at any level of prices.
    options = standing_still(contract_of(cost_rate=1e-5), [100 * price], 100.0)
    outcome = ClosedForm(options, np.array([[deviation**2]])).whalley_wilmott(aversion=price)
    assert outcome.hedges[0, 0, 0] == pytest.approx(norm.cdf(d1) - width)


@pytest.mark.parametrize(
    ("walk", "settings", "strike", "name"),
    [
        (GBM, {"payoff": "put"}, 1.02, "Black-76"),
        (GBM, {"payoff": "asian", "averaging_days": 12}, 1.01, "Turnbull-Wakeman"),
        (GBM, {"payoff": "spread", "weights": (1, -1.5)}, -0.5, "Kirk"),
        (Walk("difference"), {"payoff": "asian", "averaging_days": 20}, -0.01, "Bachelier"),
        (Walk("difference"), {"payoff": "spread"}, -0.02, "Bachelier"),
    ],
)
def test_formulas_replicate_on_their_own_law(walk, settings, strike, name):
    contract = contract_of(walk.returns, **settings)
    count = len(contract.assets)
    paths = walk.paths(8000, 20)[..., :count]
    options = Sales(contract, paths, np.full(8000, strike))
    outcome = ClosedForm(options, COVARIANCE[:count, :count]).delta()
    assert contract.formula == name
    assert abs(outcome.error.mean()) < 0.01 * outcome.premium.mean()
    assert rms(outcome.error) < 0.3 * outcome.premium.mean()


def test_a_proxy_holds_the_delta_times_the_regression_beta():
    options = standing_still(contract_of(instruments="coal"), [10, 50], 10.0)
    beta = 0.6 * (0.025 * 10) / (0.015 * 50)
    hedge = ClosedForm(options, COVARIANCE).delta().hedges[0, 0, 0]
    assert hedge == pytest.approx(beta * norm.cdf(VOLATILITIES[0] / 2))


def test_covariance_forecasts_know_only_the_past():
    moves = GBM.prices().moves(["log"])
    forecasts = covariance_forecasts(moves, moves[:200])
    changed = covariance_forecasts(np.vstack([moves[:300], 3 * moves[300:]]), moves[:200])
    for name, values in forecasts.items():
        np.testing.assert_array_equal(values[:301], changed[name][:301])
    expected = 0.94 * forecasts["EWMA"][300] + 0.06 * np.outer(moves[300], moves[300])
    np.testing.assert_allclose(forecasts["EWMA"][301], expected)
    parts = [forecasts["training"][0], expected, moves[49:301].T @ moves[49:301] / 252]
    np.testing.assert_allclose(forecasts["blend"][301], np.mean(parts, 0))
