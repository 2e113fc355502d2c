"""Options on delivery months and on calendar spreads."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

from tests.battery import check_export, check_keras_round_trip
from tests.hedging.markets import HORIZON, quote, small_config
from tools.benchmarks.hedging_arbitrage import breaches
from zoo.errors import UserError
from zoo.hedging import (
    HEDGER,
    OptionConfig,
    backtest,
    error_on_generator,
    fit_hedger,
    todays_request,
)
from zoo.hedging.deliveries import Deliveries
from zoo.market import Curves

MONTHS = 8


def volatility(days_left):
    """Of the factor that all contracts share. Each also has a tenth as much of its own."""
    return 0.03 * ((np.maximum(days_left, 0) + 20) / 60) ** -0.4


def moves(days_left, random):
    shared, own = (
        random.normal(size=(*days_left.shape[:-1], 1)),
        random.normal(size=days_left.shape),
    )
    size = volatility(days_left) * (days_left > 0)
    return size * (shared + 0.1 * own) - 1.01 * size**2 / 2


class Quickening:
    card: ClassVar = {
        "kind": "generator",
        "assets": ["NG"],
        "returns": ["log"],
        "history_length": 2,
        "months": MONTHS,
    }

    def serve(self, *, history, days_left, front_month, num_paths, num_steps, seed):
        left = (days_left[:, None, None] - np.arange(num_steps)[:, None]).repeat(num_paths, 1)
        steps = np.pad(moves(left, np.random.default_rng(seed)), [(0, 0), (0, 0), (1, 0), (0, 0)])
        return {"paths": np.float32(history[:, None, -1:] * np.exp(steps.cumsum(2)))}


def simulated_curves():
    dates, months = (
        pd.bdate_range("2018-01-01", periods=700),
        pd.period_range("2018-02", periods=45, freq="M"),
    )
    expiries = months.start_time - pd.offsets.BDay(3)
    left = np.busday_count(
        dates.to_numpy("datetime64[D]")[:, None], expiries.to_numpy("datetime64[D]")
    )
    prices = 3 * np.exp(moves(left + 1, np.random.default_rng(0)).cumsum(0))
    rows, columns = np.nonzero((left >= 0) & ((left >= 0).cumsum(1) <= MONTHS))
    table = {
        "date": dates[rows],
        "asset": "NG",
        "delivery": months[columns],
        "expiry": expiries[columns],
    }
    return Curves.from_table(pd.DataFrame({**table, "price": prices[rows, columns]}))


CURVES = simulated_curves()
TRAINING = CURVES.between(None, "2019-12-31")


@pytest.fixture(scope="module")
def month():
    return fit_hedger(small_config(), Quickening(), TRAINING)


@pytest.fixture(scope="module")
def calendar():
    return fit_hedger(small_config(payoff="spread"), Quickening(), TRAINING)


@pytest.mark.parametrize("contract_days", [HORIZON, 60, 130])
def test_the_premium_rises_as_the_contract_nears_its_end(month, contract_days):
    variance = 1.01 * np.square(volatility(contract_days - np.arange(HORIZON))).sum()
    premium = quote(month, contract_days=[contract_days])[1]
    assert premium == pytest.approx((variance / (2 * np.pi)) ** 0.5, rel=0.05)


def test_an_option_cannot_outlive_its_contract(month):
    with pytest.raises(UserError, match="contract_days must be from days_left"):
        quote(month, contract_days=[HORIZON - 1])
    with pytest.raises(UserError, match="stops trading within 10 steps"):
        todays_request(month.card, CURVES.between(None, "2020-02-20"), delivery="Mar-20")


def test_a_request_follows_the_named_contracts(calendar):
    curves = CURVES.between(None, "2020-02-20")
    request = todays_request(calendar.card, curves, delivery="2020-05")
    table = curves.to_frame().pivot(index="date", columns="delivery", values="price")
    np.testing.assert_allclose(
        request["history"][0], table[["2020-05", "2020-06"]][-20:], rtol=1e-6
    )
    assert request["contract_days"] == np.busday_count("2020-02-20", "2020-04-28")
    assert (calendar.card.assets, calendar.card.contracts) == (("NG",), ("NG", "NG+1"))


def test_a_calendar_spread_is_hedged_as_well_as_by_any_formula(calendar, tmp_path):
    for later_month in (0, 2):
        errors = backtest(calendar, CURVES, option=OptionConfig(later_month=later_month)).table()
        assert errors.loc[HEDGER, "error"] < 1.1 * errors["error"].drop(HEDGER).min()
        assert errors.loc[HEDGER, "error"] < 0.5 * errors.loc["No hedge", "error"]
    assert error_on_generator([calendar], Quickening(), TRAINING, paths=256)[0] < 0.5
    check_keras_round_trip(calendar, tmp_path)
    check_export(calendar, tmp_path)


def test_a_calendar_spreads_premiums_leave_no_arbitrage(calendar):
    broken = breaches(calendar, CURVES, np.random.default_rng(0))
    assert max(broken.values()) < 2e-6


def test_days_before_a_leg_was_listed_keep_the_spread_as_calm_as_it_is():
    legs, today = Deliveries(CURVES, ["NG", "NG+1"], np.array([True, True])), np.array([600])
    history = legs.windows(today, legs.nearest(today, 60)[0], past=253, future=0)[0]
    spread = np.diff(np.log(history[:, 0] / history[:, 1]))
    assert spread[:150].std() == pytest.approx(spread[-50:].std(), rel=0.3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"underlying": "NG+8"}, "up to 7 months later"), ({"horizon": 252}, "more `months`")],
)
def test_contracts_that_the_generator_does_not_reach(settings, message):
    with pytest.raises(UserError, match=message):
        fit_hedger(small_config(**settings), Quickening(), TRAINING)
