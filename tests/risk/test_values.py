"""Values, Greeks and hedges of books."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tests.risk.support import CURVES, DAILY, TODAY, assess, black, with_prices
from zoo.errors import UserError
from zoo.market import Prices

CALL = {"type": "call", "strike": 3.2, "expiry": "2021-02-23", "implied_vol": 0.5}
GREEKS = ["value", "delta", "gamma", "vega", "theta"]


def test_figures_are_the_positions_in_the_stated_units():
    def worth(forward=3.0, volatility=0.5, days=46.0):
        return -20_000 * black(1, forward, 3.2, volatility, days, 0.04)

    row = assess(config={"rate": 0.04}, **CALL, side="S", quantity=2, multiplier=10_000).values
    h = 1e-4
    expected = [
        worth(),
        (worth(3 + h) - worth(3 - h)) / (2 * h),
        (worth(3 + h) - 2 * worth() + worth(3 - h)) / h**2,
        (worth(volatility=0.5 + h) - worth(volatility=0.5 - h)) / (2 * h) / 100,
        (worth(days=46 - h) - worth(days=46 + h)) / (2 * h),
    ]
    np.testing.assert_allclose(row[GREEKS].iloc[0], expected, rtol=1e-6)
    assert row[["volatility_source", "formula"]].to_numpy().tolist() == [["book", "Black-76"]]


def test_a_forward_is_never_discounted_and_with_no_price_is_worth_nothing():
    values = assess(config={"rate": 0.1}, quantity=10, price=[2.5, None]).values
    np.testing.assert_allclose(values[GREEKS], [[5, 10, 0, 0, 0], [0, 10, 0, 0, 0]], atol=1e-12)


def test_a_strip_is_the_sum_of_its_months():
    terms = {**CALL, "delivery": "Q2-21", "expiry": "2021-03-24"}
    months = {
        "delivery": ["J21", "K21", "M21"],
        "expiry": ["2021-03-24", "2021-04-22", "2021-05-24"],
    }
    strip, apart = assess(**terms), assess(**{**terms, **months})
    np.testing.assert_allclose(strip.values[GREEKS].iloc[0], apart.values[GREEKS].sum())
    pd.testing.assert_frame_equal(strip.buckets, apart.buckets)


@pytest.mark.parametrize("exercise", ["european", "american"])
@pytest.mark.parametrize(
    "sure", [{"expiry": TODAY}, {"implied_vol": 0}, {"strike": [1e-4, 1e4] * 2}]
)
def test_with_no_doubt_left_an_option_is_worth_its_payoff(sure, exercise):
    terms = {**CALL, "type": ["call", "call", "put", "put"], "strike": [2, 4, 2, 4], **sure}
    values = assess(**terms, exercise=exercise).values
    gaps = np.array([1, 1, -1, -1]) * (3 - values.strike)
    expected = [gaps.clip(0), [1, 0, 0, -1], *np.zeros((3, 4))]
    np.testing.assert_allclose(values[GREEKS].T, expected, atol=1e-9)


@pytest.mark.parametrize(
    "more",
    [{}, {"exercise": "american"}, {"average_start": TODAY}, {"asset_2": "CL", "weight_2": -1e-9}],
)
def test_every_kind_is_finite_at_the_money_on_expiry_day(more):
    result = assess(config={"rate": 0.05}, **{**CALL, "strike": 3, "expiry": TODAY}, **more)
    assert result.values[["value", "gamma", "vega", "theta"]].abs().max(axis=None) < 1e-6
    assert np.isfinite(result.risk["var"]).all()


def test_early_exercise_counts_only_at_a_rate():
    terms = {**CALL, "type": "put", "strike": 6, "exercise": ["european", "american"]}
    level, apart = (assess(config={"rate": rate}, **terms).values for rate in (0, 0.1))
    np.testing.assert_allclose(*level[GREEKS].to_numpy())
    assert apart.value[0] == pytest.approx(black(-1, 3, 6, 0.5, 46, 0.1))
    np.testing.assert_allclose(apart[GREEKS].iloc[1], [3, -1, 0, 0, 0], atol=1e-3)


@pytest.mark.parametrize(("forward", "strike"), [(-2.0, 1.0), (3.0, -1.0), (3.0, 0.0), (0.0, 0.5)])
@pytest.mark.parametrize("volatility", ["implied_vol", "normal_vol"])
def test_what_is_not_positive_goes_by_bachelier(forward, strike, volatility):
    terms = {**CALL, "type": "put", "strike": strike, "implied_vol": None, volatility: 2.0}
    result = assess(with_prices(CURVES, -1, "NG", 1, forward), **terms)
    deviation = 2 * (46 / 365) ** 0.5 * ((abs(forward) or 1) if volatility == "implied_vol" else 1)
    gap = (strike - forward) / deviation
    assert result.values.value[0] == pytest.approx(
        deviation * (gap * norm.cdf(gap) + norm.pdf(gap))
    )
    assert np.isfinite(result.rows[[*GREEKS, "var_contribution"]]).all(axis=None)
    assert np.isfinite(result.explain.iloc[:, 1:]).all(axis=None)


def test_an_average_takes_its_fixings_so_far_and_agrees_with_simulation():
    value = assess(**{**CALL, "strike": 3.0, "expiry": "2021-01-22"}, average_start="2021-01-04")
    past = CURVES.strips([len(CURVES) - 1], past=5).prices[0, :, 0, 1]
    days = (pd.bdate_range("2021-01-11", "2021-01-22") - TODAY).days.to_numpy()
    steps = 0.5 * np.sqrt(np.diff(days, prepend=0) / 365)
    moves = np.random.default_rng(0).normal(-(steps**2) / 2, steps, (400_000, 10))
    means = (past.sum() + 3 * np.exp(moves.cumsum(1)).sum(1)) / 15
    assert value.values.value[0] == pytest.approx((means - 3).clip(0).mean(), rel=0.01)


@pytest.mark.parametrize(
    ("legs", "formula"),
    [
        ({"asset_2": "CL", "weight_2": -0.055}, "Kirk"),
        ({"delivery_2": "J21", "weight_2": -0.9}, "Bachelier"),
    ],
)
def test_a_spread_agrees_with_simulation_and_has_a_delta_in_each_leg(legs, formula):
    result = assess(**{**CALL, "strike": 0.2}, implied_vol_2=0.3, correlation=0.7, **legs)
    deviations = np.array([0.5, 0.3]) * (46 / 365) ** 0.5
    normals = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 400_000)
    growth = np.exp(normals * deviations - deviations**2 / 2)
    growth = growth if formula == "Kirk" else 1 + normals * deviations
    gaps = growth @ [3, legs["weight_2"] * (50 if formula == "Kirk" else 3)] - 0.2
    assert result.values.formula[0] == formula
    assert result.values.value[0] == pytest.approx(gaps.clip(0).mean(), rel=0.01)
    deltas = ((gaps > 0) @ (growth if formula == "Kirk" else 0 * growth + 1)) / len(gaps)
    expected = sorted(deltas * [1, legs["weight_2"]])
    np.testing.assert_allclose(sorted(result.buckets.delta), expected, rtol=0.01)


def test_currencies_convert_money_and_leave_units():
    terms = {**CALL, "asset_2": "CL", "implied_vol_2": 0.3, "strike": 0}
    plain = assess(**terms, weight_2=-0.06)
    mixed = assess(**terms, weight_2=-0.075, currency="GBP", currency_2="USD", fx={"GBP": 1.25})
    assert mixed.book.currency == "USD"
    money = ["value", "vega", "theta", "var_contribution"]
    np.testing.assert_allclose(mixed.rows[money], 1.25 * plain.rows[money])
    np.testing.assert_allclose(mixed.buckets.delta, plain.buckets.delta * [1.25, 1])


def test_hedges_are_whole_lots():
    terms = {
        "asset": ["NG", "NG", "CL"],
        "quantity": [2.6, -1, 7],
        "multiplier": [10_000, 10_000, 100],
    }
    buckets = assess(config={"lot_size": ("CL=1000",)}, **terms).buckets
    assert buckets[["asset", "trade_lots", "delta_left"]].to_numpy().tolist() == [
        ["CL", -1, -300],
        ["NG", -2, -4000],
    ]


def test_history_gives_the_volatility_and_correlation_of_its_law():
    result = assess(**{**CALL, "implied_vol": None}, asset_2="CL")
    assert result.values.volatility_source[0] == "history"
    np.testing.assert_allclose(result.marks.volatility[0, :2], DAILY * 252**0.5, rtol=0.15)
    assert result.marks.correlation[0, 0, 1] == pytest.approx(0.6, abs=0.12)
    with pytest.raises(UserError, match="needs 20 daily moves"):
        assess(CURVES.between("2021-01-01", None), **{**CALL, "implied_vol": None}).values  # noqa: B018


def test_a_negative_print_or_a_flat_stretch_leaves_a_forecast_as_it_was():
    def forecast(levels):
        prices = Prices(levels, levels.shift().bfill(), accept_data=True)
        return assess(prices, **{**CALL, "implied_vol": None}, delivery=None).values.volatility[0]

    clean = CURVES.rolled(5).levels
    printed, flat = clean.copy(), clean.copy()
    printed.iloc[-40], flat.iloc[-60:-20] = -6.0, flat.iloc[-60]
    np.testing.assert_allclose([forecast(printed), forecast(flat)], forecast(clean), rtol=0.08)
