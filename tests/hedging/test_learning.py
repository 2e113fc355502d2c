"""What training finds, on laws whose best hedge is known."""

import numpy as np
import pytest

from tests.battery import assert_same_weights
from tests.hedging.markets import (
    COVARIANCE,
    GBM,
    HISTORY,
    HORIZON,
    Walk,
    quote,
    rms,
    sell,
    small_config,
    train,
)
from zoo.hedging import fit_hedger
from zoo.hedging.baselines import ClosedForm
from zoo.hedging.scenarios import draw_scenarios, moves_of, without_drift
from zoo.stats.risk import entropic_risk, expected_shortfall
from zoo.training.monitor import Monitor

GAS = COVARIANCE[:1, :1]


def assert_matches_formula(hedger, strike, *, days=HORIZON, walk=GBM, error=0.02, premium=0.01):
    outcome, options = sell(hedger, strike, days, walk)
    count = len(options.contract.assets)
    delta = ClosedForm(options, COVARIANCE[:count, :count]).delta()
    assert rms(outcome.error) < (1 + error) * rms(delta.error)
    at_the_money = 0.4 * GAS.item() ** 0.5 * days**0.5
    assert rms(outcome.premium - delta.premium) < premium * at_the_money


@pytest.mark.parametrize(("strike", "days"), [(0.9, 10), (1.0, 10), (1.1, 10), (1.0, 3)])
def test_a_call_finds_black_76_from_a_wrong_volatility(call, strike, days):
    assert_matches_formula(call, strike, days=days, premium=0.015)


def test_an_exchange_option_finds_margrabe():
    assert_matches_formula(train(payoff="spread", initial_volatility=0.7), 0.0, premium=0.015)


def test_an_asian_finds_turnbull_wakeman(asian):
    assert_matches_formula(asian, 1.01, premium=0.015)


def test_a_put_at_negative_prices_hedged_by_proxy_finds_the_regression_hedge():
    walk = Walk("difference")
    hedger = train(walk, payoff="put", instruments="coal")
    assert_matches_formula(hedger, -0.02, walk=walk, premium=0.04)


def test_the_papers_network_learns_the_delta_from_nothing():
    hedger = train(
        closed_form=False,
        hidden_units=(10, 10, 10),
        history_length=1,
        strike_range=0,
        learning_rate=0.01,
        steps=800,
    )
    assert_matches_formula(hedger, 1.0, error=0.05, premium=0.03)


def test_a_batch_that_is_shared_between_two_programs_learns_as_well():
    hedger = train(initial_volatility=1.6, batch_size=2048, steps=150, learning_rate=0.01)
    assert_matches_formula(hedger, 1.0, premium=0.015)


def test_under_costs_entropic_risk_is_below_both_baselines(costly):
    outcome, options = sell(costly, 1.0, count=8192)
    formula = ClosedForm(options, GAS)
    hedger, delta, band = (
        entropic_risk(one.pnl, 20)
        for one in (outcome, formula.delta(), formula.whalley_wilmott(20))
    )
    assert hedger < min(delta, band)
    assert outcome.hedges.max() == pytest.approx(0.85)
    assert outcome.premium.mean() == pytest.approx(hedger, rel=0.05)


def test_the_cvar_premium_is_the_cvar_and_below_the_deltas():
    hedger = train(risk="cvar", cvar_level=0.8, cost_rate=0.005, position_input=True, steps=600)
    outcome, options = sell(hedger, 1.0, count=8192)
    risk = expected_shortfall(outcome.pnl, 0.8)
    assert risk < expected_shortfall(ClosedForm(options, GAS).delta().pnl, 0.8)
    assert outcome.premium.mean() == pytest.approx(risk, rel=0.05)


def test_an_option_that_cannot_pay_is_not_hedged(costly):
    outcome, _ = sell(costly, 5.0, count=64)
    assert np.abs(outcome.hedges).max() < 1e-6
    assert outcome.premium.max() < 1e-6


def test_zero_weights_are_not_hedged_even_if_the_drift_is_kept():
    hedger = train(
        Walk(drift=0.01), payoff="spread", weights=(0, 0), risk="cvar", remove_drift=False, steps=50
    )
    outcome, _ = sell(hedger, 0.0, count=64)
    assert not outcome.hedges.any()
    assert outcome.premium.max() < 1e-9


def test_momentum_does_not_tilt_the_hedge(costly):
    rising = np.exp(0.025 * np.arange(1 - HISTORY, 1))[None, :, None]
    after_rise, after_fall = (quote(costly, history=past)[0] for past in (rising, 1 / rising))
    assert after_rise == pytest.approx(after_fall, abs=0.05)


@pytest.mark.parametrize("returns", ["log", "difference"])
def test_drift_and_momentum_are_taken_out_of_the_paths(returns):
    walk, is_log = Walk(returns, drift=0.005, momentum=0.4), np.array([returns == "log"])
    drawn = draw_scenarios(
        walk, walk.prices(), ["gas"], history_length=HISTORY, steps=10, count=20_000, seed=0
    )
    moves = moves_of(without_drift(drawn, is_log).paths, is_log)[..., 0]
    yesterday = moves_of(drawn.histories, is_log)[drawn.starts, -1, 0]
    assert np.abs(moves.mean(0)).max() < 2e-4
    assert abs(np.corrcoef(moves[:, 0], yesterday)[0, 1]) < 0.03
    assert abs(np.corrcoef(moves[:, 1:].ravel(), moves[:, :-1].ravel())[0, 1]) < 0.01
    assert moves.std() == pytest.approx(0.025, rel=0.02)


def test_resuming_gives_the_same_weights(tmp_path):
    config = small_config(steps=12, pool_paths=1024, fresh_paths=True)

    def stop(phase, done, total, losses):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_hedger(config, GBM, GBM.prices(), monitor=Monitor(tmp_path, stop, 0))
    other_seed = fit_hedger(config, GBM, GBM.prices(), seed=1)
    steps = []
    monitor = Monitor(tmp_path, lambda phase, done, *_: steps.append(done))
    resumed = fit_hedger(config, GBM, GBM.prices(), monitor=monitor)
    assert steps == [12]
    assert_same_weights(resumed, fit_hedger(config, GBM, GBM.prices()))
    assert quote(resumed)[1] != quote(other_seed)[1]
