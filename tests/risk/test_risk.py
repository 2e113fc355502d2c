"""VaR, contributions, P&L explained and backtests."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tests.risk.support import CURVES, DAILY, TODAY, assess, black, book_of, simulated, with_prices
from zoo.errors import UserError
from zoo.generators import GbmConfig, fit_generator
from zoo.generators.risk import RiskConfig, measure_risk
from zoo.instruments import read_book
from zoo.market import demo_curves
from zoo.risk import Assessment, BookConfig, basis, demo_book
from zoo.risk.explain import PARTS
from zoo.stats.breaches import christoffersen

CALL = {"type": "call", "strike": 3.0, "expiry": "2021-02-23", "implied_vol": 0.5}
YESTERDAY = CURVES.strips([len(CURVES) - 1], past=2).prices[0, 0, 0, 1]


@pytest.fixture(scope="module")
def demo():
    curves = demo_curves().between("2023-06-01", None)
    config = BookConfig(rate=0.03, num_paths=2000)
    return Assessment(read_book(demo_book(curves), curves), curves, config)


def test_a_forwards_var_is_near_its_laws_and_a_spreads_is_far_less():
    long, spread = assess(quantity=1000), assess(delivery=["H21", "J21"], quantity=[1000, -1000])
    assert long.risk["var"][1] == pytest.approx(3000 * DAILY * norm.ppf(0.99), rel=0.3)
    assert spread.risk["var"][1] == pytest.approx(0.2 * long.risk["var"][1], rel=0.35)


def test_options_are_priced_again_in_full_and_settle_on_their_own_day():
    result = assess(
        config={"horizon": (10,), "num_paths": 1000},
        **{**CALL, "expiry": ["2021-01-13", "2021-02-23"]},
    )
    sample = result.samples[10]
    early, late = sample.prices(np.array([3.0]))[..., 0].T
    pnl = (early - 3).clip(0) + black(1, late, 3, 0.5, 46 - 14) - result.values.value.sum()
    assert sample.steps.tolist() == [3, 10]
    assert result.risk["var"][0] == pytest.approx(np.sort(-pnl)[949])


def test_an_average_that_ends_within_the_horizon_settles_on_the_path():
    terms = {**CALL, "expiry": "2021-01-14", "average_start": "2021-01-12", "quantity": -1}
    result = assess(config={"horizon": (5,), "num_paths": 1000}, **terms)
    sample = result.samples[5]
    fixings = sample.prices(np.array([3.0]))[:, np.isin(sample.steps, [2, 3, 4]), 0]
    losses = (fixings.mean(1) - 3).clip(0) + result.values.value[0]
    assert result.risk["var"][0] == pytest.approx(np.sort(losses)[949])


def test_contributions_add_up_by_row_and_by_month(demo):
    total = demo.risk.loc[1, ["var", "expected_shortfall"]].astype(float)
    for table in (demo.rows, demo.months, demo.buckets):
        np.testing.assert_allclose(
            table[["var_contribution", "shortfall_contribution"]].sum(), total
        )
    assert demo.hedged_var < 0.5 * total["var"]


def test_a_hedge_contributes_against_its_position():
    result = assess(quantity=[3, -1])
    np.testing.assert_allclose(
        result.rows.var_contribution, result.risk["var"][1] * np.array([1.5, -0.5])
    )


def test_stresses_price_options_again():
    config = {
        "price_shock": ("NG=+10%", "NG 2021-03=0.2"),
        "volatility_shock": (2,),
        "replay": ("2021-01-07:2021-01-08",),
    }
    losses = assess(config=config, **CALL).risk.mean_loss.drop_duplicates()
    moved = [(3, 0.5), (3.5, 0.5), (3, 1.0), (9 / YESTERDAY, 0.5)]
    expected = [black(1, 3, 3, 0.5, 46) - black(1, price, 3, vol, 46) for price, vol in moved]
    np.testing.assert_allclose(losses, expected, atol=1e-12)


def test_implied_volatilities_move_where_they_have_a_history():
    logs = np.random.default_rng(1).normal(0, 0.1, len(CURVES)).cumsum()
    implied = pd.DataFrame({"NG": 0.5 * np.exp(logs - logs[-1])}, CURVES.dates)
    terms = {**CALL, "type": ["call", "put"], "quantity": -1, "expiry": "2021-02-05"}
    fixed, moving = assess(**terms), assess(sources={"implied_vol": implied}, **terms)
    by_vega = -100 * moving.values.vega.sum() * 0.5 * np.expm1(0.1 * norm.ppf(0.99))
    assert moving.risk["var"][1] == pytest.approx(by_vega, rel=0.25)
    assert fixed.risk["var"][1] < 0.5 * by_vega
    assert "holds the volatilities of 'NG' fixed" in basis.of_risk(fixed)[1]


def test_a_generator_gives_a_book_of_forwards_the_figures_of_measure_risk():
    model = fit_generator(GbmConfig(), CURVES)
    result = assess(config={"horizon": (1, 10)}, sources={"generator": model}, quantity=-5)
    pd.testing.assert_frame_equal(
        result.risk, measure_risk(model, CURVES, {"NG 2021-03": -5}, RiskConfig())
    )
    assert len(result.backtest("2021-01-01", TODAY).days) == 5


def test_too_short_a_history_gives_no_var():
    with pytest.raises(UserError, match="needs 122 dates"):
        assess(CURVES.between("2020-10-01", None)).risk  # noqa: B018


def test_each_part_of_the_days_change():
    def worth(forward=YESTERDAY, volatility=0.4, days=47):
        return 100 * black(1, forward, 3, volatility, days)

    previous = book_of(date="2021-01-07", **{**CALL, "implied_vol": 0.4})
    row = assess(sources={"previous": previous}, **CALL, quantity=100).explain.iloc[0]
    price = (worth(YESTERDAY + 1e-6) - worth(YESTERDAY - 1e-6)) / 2e-6 * (3 - YESTERDAY)
    alone = np.array([worth(3), worth(volatility=0.5), worth(days=46)]) - worth()
    expected = [worth(3, 0.5, 46) - worth(), price, alone[0] - price, *alone[1:], 0]
    np.testing.assert_allclose(row[["change", *PARTS[:-1]]].astype(float), expected, atol=1e-6)


def test_a_new_trade_counts_from_its_price():
    terms = {**CALL, "type": ["forward", "call"], "strike": [None, 3], "price": [2.9, 0.2]}
    table = assess(**terms, trade_date=TODAY).explain
    np.testing.assert_allclose(table.new_trades, [0.1, black(1, 3, 3, 0.5, 46) - 0.2])
    assert table.change.equals(table.new_trades)


@pytest.mark.parametrize("date", ["2024-12-30", "2024-12-31"])
def test_the_change_of_every_kind_is_that_between_two_days_values(demo, date):
    trades = demo_book(demo.data)[:-1]
    days = demo.data.between(None, date).dates[-2:]
    before, after = (
        Assessment(read_book(trades, demo.data, date=day), demo.data, demo.config) for day in days
    )
    np.testing.assert_allclose(after.explain.change, after.values.value - before.values.value)
    np.testing.assert_allclose(after.explain[list(PARTS)].sum(axis=1), after.explain.change)


def test_a_month_with_no_price_the_day_before_is_said():
    result = assess(with_prices(CURVES, -2, "NG", 1, np.nan))
    assert result.explain.change[0] == 0
    assert "'NG 2021-03' counts as unchanged" in basis.of_explain(result)[-1]


def test_nothing_after_the_date_is_used():
    date, terms = "2020-12-15", {**CALL, "implied_vol": None}
    wild = with_prices(CURVES, slice(CURVES.dates.get_loc(date) + 1, None), "NG", slice(None), 90)
    implied = pd.DataFrame({"NG": np.linspace(0.3, 0.6, len(CURVES))}, CURVES.dates)
    cut, whole = (
        assess(
            curves,
            {"horizon": (1, 3), "num_paths": 1000},
            {"implied_vol": history},
            date=date,
            **terms,
        )
        for curves, history in ((CURVES.between(None, date), implied[:date]), (wild, implied))
    )
    for table in ("rows", "risk", "explain"):
        pd.testing.assert_frame_equal(getattr(cut, table), getattr(whole, table))


def test_a_backtest_keeps_the_books_shape_and_knows_only_the_past():
    result = assess(quantity=-10)
    days = result.backtest("2020-11-02", TODAY).days
    pairs = CURVES.strips(CURVES.dates.get_indexer(days.date) + 1, past=2).prices[:, :, 0, 1]
    np.testing.assert_allclose(days.pnl, -10 * (pairs[:, 1] - pairs[:, 0]))
    assert days.breach.equals(-days.pnl > days["var"])
    later = slice(CURVES.dates.get_loc("2020-12-01") + 1, None)
    changed = dataclasses.replace(result, data=with_prices(CURVES, later, "NG", slice(None), 3.0))
    np.testing.assert_allclose(
        changed.backtest("2020-11-02", "2020-12-01").days["var"], days["var"][:22]
    )


def test_a_backtests_first_var_is_what_the_book_would_have_shown():
    terms = {**CALL, "implied_vol": None, "date": "2021-01-05", "quantity": -1}
    result = assess(**terms)
    assert result.backtest("2021-01-05", TODAY).days["var"][0] == pytest.approx(
        result.risk["var"][1], rel=0.02
    )


def test_a_right_model_is_breached_as_often_as_it_should_be():
    scores = assess(simulated(1300, 6, seed=3)).backtest("2017-01-01", TODAY).summary()
    assert scores["days"] > 1000
    assert min(scores["kupiec_p"], scores["christoffersen_p"]) > 0.01


def test_christoffersens_statistic():
    breached = [0] * 100 + [1] * 3 + [0] * 100 + [1] + [0] * 46
    # Of the 245 days after no breach 2 are breaches, and of the 4 after one, 2.
    apart = 243 * np.log(243 / 245) + 2 * np.log(2 / 245) + 4 * np.log(0.5)
    pooled = 245 * np.log(245 / 249) + 4 * np.log(4 / 249)
    assert christoffersen(breached)[0] == pytest.approx(2 * (apart - pooled))
    assert christoffersen([0] * 50) == (0, 1)
