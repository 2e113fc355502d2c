"""Stray prints and flat stretches, in a request and in training."""

import dataclasses

import keras
import numpy as np
import pytest

from tests.hedging.markets import GBM, HORIZON, RecentVolatility, Walk, quote, train
from zoo.errors import UserError
from zoo.hedging import HEDGER, backtest, todays_request
from zoo.hedging.hedger import Hedger
from zoo.hedging.history import may_need_mending, mended
from zoo.hedging.scenarios import draw_scenarios
from zoo.market import Prices

LENGTH = 130
# An at-the-money call is worth 0.4 times the deviation over its life.
FAIR = 0.4 * 0.025 * HORIZON**0.5


def spoiled(fault, rows=400):
    levels = GBM.prices(rows).levels
    levels = levels / levels.iloc[-1]
    gas = levels["gas"].to_numpy().copy()
    if fault == "monthly":
        gas = gas[::-21].repeat(21)[rows - 1 :: -1]
    elif isinstance(fault, slice):
        gas[fault] = gas[fault][-1]
    elif fault is not None:
        gas[-60] = fault
    return dataclasses.replace(Prices.from_levels(levels.assign(gas=gas)), accept_data=True)


class Unmending(Hedger):
    """Takes a history as it comes, as a hedger stored by release 0.1.1 does."""

    def describe(self):
        return {**super().describe(), "mends_history": False}

    def _mended(self, history):
        return history


@pytest.fixture(scope="module")
def hedgers():
    """One that follows recent volatility, and the same without its own mending."""
    new = train(RecentVolatility(length=LENGTH), history_length=LENGTH, steps=20)
    old = Unmending(**new.get_config())
    old.set_weights(new.get_weights())
    return new, old


@pytest.mark.parametrize("fault", [-2.0, 0.0, 0.002, slice(-70, -5), slice(-70, None), "monthly"])
def test_the_premium_is_that_of_the_market_behind_the_fault(hedgers, fault):
    (new, old), prices = hedgers, spoiled(fault)
    raw = prices.levels[["gas"]].to_numpy()[None, -LENGTH:]
    served = quote(new, history=raw)[1]
    assert served == pytest.approx(FAIR, rel=0.35 if fault == "monthly" else 0.2)
    for hedger in hedgers:
        premium = hedger.serve(**todays_request(hedger.card, prices))["premium"]
        assert premium == pytest.approx(served, rel=1e-3)
    if fault != "monthly":
        assert quote(old, history=raw)[1] != pytest.approx(FAIR, rel=0.2)


def test_a_backtest_mends_alike_for_both(hedgers):
    results = [backtest(hedger, spoiled(-2.0), "2020-05-01") for hedger in hedgers]
    new, old = (result.outcomes[HEDGER].premium / result.notionals for result in results)
    np.testing.assert_allclose(new, old, rtol=1e-3)
    np.testing.assert_allclose(new, FAIR, rtol=0.2)


def test_a_history_that_never_moves(hedgers):
    assert quote(hedgers[0])[1] == pytest.approx(FAIR, rel=0.3)
    with pytest.raises(UserError, match="'gas' has moved 0 times from 2020-01-14"):
        todays_request(hedgers[1].card, spoiled(slice(-200, None)))


@pytest.mark.parametrize("xp", [np, keras.ops])
def test_price_differences_lose_a_stray_print_and_keep_all_else(xp):
    walk = Walk("difference").paths(50, 100).astype(np.float32)
    kinds = np.array([False, False])
    np.testing.assert_array_equal(mended(walk, kinds, 0.0, xp), walk)
    history = walk + 2
    assert not may_need_mending(history, kinds, xp)
    history[:, 40, 0] = -4
    assert may_need_mending(history, kinds, xp)
    result = np.asarray(mended(history, kinds, 0.0, xp))
    np.testing.assert_array_equal(result[..., 1], history[..., 1])
    np.testing.assert_allclose(result[:, 41:], history[:, 41:], atol=1e-5)
    assert np.diff(result[..., 0]).std() == pytest.approx(0.025, rel=0.03)


@dataclasses.dataclass(frozen=True)
class Exploding(Walk):
    every: int = 1

    def serve(self, **request):
        paths = super().serve(**request)["paths"]
        paths[:: self.every, 0, 3:] *= 1e26
        return {"paths": paths}


def test_a_few_paths_that_blow_up_are_replaced_and_many_are_refused():
    sizes = {"history_length": 2, "steps": HORIZON, "count": 4096, "seed": 0}
    drawn = draw_scenarios(Exploding(every=4), GBM.prices(), ["gas"], **sizes)
    assert np.diff(np.log(drawn.paths), axis=1).std() == pytest.approx(0.025, rel=0.02)
    np.testing.assert_array_equal(drawn.paths[:, 0], drawn.histories[drawn.starts, -1])
    with pytest.raises(UserError, match="6% of the generator's paths blow up"):
        draw_scenarios(Exploding(), GBM.prices(), ["gas"], **sizes)
