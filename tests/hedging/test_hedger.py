"""The served model."""

import numpy as np
import pytest

import export
from tests.battery import assert_same_reply, check_export, check_keras_round_trip
from tests.hedging.markets import GBM, HISTORY, HORIZON, RecentVolatility, quote, train
from zoo.errors import UserError
from zoo.hedging import HEDGER, backtest


def test_the_backtest_python_and_the_export_give_the_same_hedges(costly, tmp_path):
    check_keras_round_trip(costly, tmp_path)
    exported = export.load(check_export(costly, tmp_path))
    prices = GBM.prices(440)
    result = backtest(exported, prices)
    sold, hedges, position = len(prices.between(None, result.dates[0])), [], 0.0
    gas = prices.levels["gas"].to_numpy()
    for day in range(HORIZON):
        history = gas[None, sold + day - HISTORY : sold + day, None]
        position, _ = quote(
            costly,
            history=history,
            strike=gas[sold - 1],
            days_left=HORIZON - day,
            position=position,
        )
        hedges.append(position[0])
    np.testing.assert_allclose(result.outcomes[HEDGER].hedges[0, :, 0], hedges, atol=1e-6)
    np.testing.assert_allclose(result.hedges["hedge_gas"][:HORIZON], hedges, atol=1e-6)


@pytest.mark.parametrize("level", [1e-3, 300.0, 1e7])
def test_any_level_of_prices(costly, level):
    history = GBM.paths(1, HISTORY - 1)[..., :1]
    hedge, premium = quote(costly, history=history, strike=1.02)
    scaled = quote(costly, history=level * history, strike=level * 1.02)
    assert scaled[0] == pytest.approx(hedge, abs=1e-4)
    assert scaled[1] / level == pytest.approx(premium, rel=1e-4)


@pytest.mark.parametrize(
    ("strike", "hedge", "premium"), [(-2.0, 1, 3), (0.0, 1, 1), (0.2, 1, 0.8), (1e6, 0, 0)]
)
def test_far_from_the_money(call, strike, hedge, premium):
    assert np.hstack(quote(call, strike=strike, days_left=1)) == pytest.approx([hedge, premium])


def test_a_wild_history_gives_a_finite_answer(call):
    history = np.resize([1e9, -40.0, 0.0, 1e-9], (1, HISTORY, 1))
    assert np.isfinite(np.hstack(quote(call, history=history))).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"days_left": 0}, "from 1 to 10"),
        ({"days_left": 11}, "from 1 to 10"),
        ({"price": -5.0}, "above zero"),
        ({"strike": 1e30}, "within"),
    ],
)
def test_requests_past_a_limit(call, change, message):
    with pytest.raises(UserError, match=message):
        quote(call, **change)


def test_a_position_inside_the_band_is_kept(costly):
    lowest, highest = (quote(costly, position=far)[0][0] for far in (-5.0, 5.0))
    assert 0.1 < lowest < 0.5 < highest < 0.85
    hedge, premium = quote(costly, position=0.5)
    assert hedge == 0.5
    assert premium < quote(costly)[1]


def test_a_band_that_a_limit_closes_still_has_a_premium(costly):
    hedge, premium = quote(costly, strike=0.5)
    assert hedge == pytest.approx(0.85)
    assert 0.5 < premium < 0.55


def test_keras_calls_give_the_signatures_answer(costly):
    request, lines = costly.example_inputs(), []
    for reply in (costly(request), costly.predict(request, verbose=0)):
        assert_same_reply(reply, costly.serve(**request))
    costly.summary(print_fn=lambda line, **_: lines.append(line))
    assert "policy" in "".join(lines)


def test_the_average_counts_from_the_first_fixing(asian):
    before = [quote(asian, days_left=4, average=[average])[1] for average in (0.0, 9.0)]
    assert before[0] == before[1]
    # Three of four fixings at 2 leave the option sure to pay, and a quarter of it to hedge.
    reply = np.hstack(quote(asian, days_left=1, average=[2.0]))
    assert reply == pytest.approx([0.25, (3 * 2 + 1) / 4 - 1], rel=1e-5)


@pytest.mark.parametrize("volatility", [0.01, 0.025, 0.15])
def test_the_premium_follows_a_volatility_far_from_the_training_one(volatility, follower):
    moves = np.random.default_rng(0).normal(0, volatility, (200, HISTORY, 1))
    histories = np.exp(moves.cumsum(1) - moves.sum(1, keepdims=True))
    premiums = [quote(follower, history=history[None])[1] for history in histories]
    assert np.mean(premiums) == pytest.approx(0.4 * volatility * HORIZON**0.5, rel=0.12)


@pytest.fixture(scope="module")
def follower():
    return train(RecentVolatility())
