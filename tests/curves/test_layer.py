"""The curve layer and the two-factor fit, on markets whose law is known."""

import numpy as np
import pytest
from scipy import stats

from tests.curves.markets import LAW, curves_of, two_factor_table
from zoo.generators import GbmConfig, TwoFactorConfig, fit_generator, sample
from zoo.generators.curves.history import FilteredHistory
from zoo.generators.curves.layer import Today
from zoo.generators.curves.strips import Strip
from zoo.generators.scores.curve_baselines import score_baselines
from zoo.generators.scores.curves import Cases, score_curves
from zoo.market import demo_prices

NOISY = curves_of(two_factor_table(1500, 10, own=0.002))


@pytest.fixture(scope="module")
def history():
    return FilteredHistory.fit(NOISY)


def tomorrow(history, curves):
    return np.log(next(history.tomorrows(curves, [len(curves) - 1])))[:, 0]


def test_two_factor_recovers_its_law():
    curves = curves_of(two_factor_table(5000, 24, seed=3))
    fitted = fit_generator(TwoFactorConfig(), curves).card["parameters"]
    for name, value in LAW.items():
        assert fitted[name][0] == pytest.approx(value, abs=0.04 if name == "rho" else 0.04 * value)


def test_two_factor_keeps_the_correlation_between_commodities():
    twins = curves_of(two_factor_table(600), two_factor_table(600, asset="twin", scale=2))
    strangers = curves_of(two_factor_table(600), two_factor_table(600, asset="twin", seed=1))
    for curves, expected in ((twins, 1), (strangers, 0)):
        paths = sample(
            fit_generator(TwoFactorConfig(), curves), curves, num_paths=4000, num_steps=1
        )
        assert paths.xs(1, level="step").corr().iloc[3, 11] == pytest.approx(expected, abs=0.1)


def test_the_parts_of_a_days_moves_give_those_moves_back(history):
    layer, ones = history.layer, np.ones((1, 1, 10), np.float32)
    before, after = (Strip.of(NOISY, np.array([row]), past=2, months=10) for row in (999, 1000))
    assert (before.days_left == after.days_left + 1).all()
    parts, _ = layer.parts(after)
    moves = (
        layer.loadings(before, Today(ones, ones, None, None), np.zeros(1, int))[0, 0, 0]
        @ parts[0, 0, 0]
    )
    np.testing.assert_allclose(moves, np.diff(np.log(after.prices[0, :, 0]), axis=0)[0], atol=1e-6)


def test_volatility_rises_towards_expiry_as_the_law_says(history):
    short, long, speed, rho = LAW.values()
    decayed = short * np.exp(-speed * np.array([10, 50, 100, 180]) / 252)
    deviation = np.sqrt((decayed**2 + 2 * rho * decayed * long + long**2) / 252 + 0.002**2)
    profile = history.layer.outright.by_days[0, [10, 50, 100, 180]]
    np.testing.assert_allclose(profile, deviation * (2 / np.pi) ** 0.5, rtol=0.06)


def test_the_spreads_of_a_wild_month_are_known_from_their_first_day():
    own = np.where(np.arange(12) == 2, 0.01, 0.002)
    curves = curves_of(two_factor_table(3000, 10, own=own))
    by_month = FilteredHistory.fit(curves).layer.spread.by_month[0]
    assert set(np.argsort(by_month)[-2:]) == {1, 2}
    assert by_month[2] > 2 * np.median(by_month)


def test_outrights_and_spreads_each_follow_todays_market(history):
    calm = tomorrow(history, NOISY)
    crisis = np.where(np.arange(1500) < 1440, 1, 5)
    wild = tomorrow(history, curves_of(two_factor_table(1500, 10, own=0.002, scale=crisis)))
    np.testing.assert_allclose(wild.std(0)[1:] / calm.std(0)[1:], 5, rtol=0.15)
    loose = tomorrow(history, curves_of(two_factor_table(1500, 10, own=0.008)))
    assert np.median(np.diff(loose).std(0)[4:] / np.diff(calm).std(0)[4:]) > 3
    assert np.median(loose.std(0) / calm.std(0)) < 1.3


def test_a_wide_spread_is_skewed_towards_widening(history):
    table = two_factor_table(1500, 10, own=0.002)
    table.loc[table.delivery <= table.delivery.iloc[-6], "price"] *= 1.3
    table.loc[table.delivery >= table.delivery.iloc[-2], "price"] *= 1.3
    ends = history.paths(curves_of(table), 1499, num_paths=20_000, num_steps=21)[:, -1, 0]
    skew = stats.skew(-np.diff(np.log(ends)))
    assert skew[4] > 0.5 > -0.5 > skew[7]


def test_the_export_and_numpy_run_the_same_layer(history):
    ends = sample(fit_generator(GbmConfig(), NOISY), NOISY, num_paths=20_000, num_steps=21)
    plain = history.paths(NOISY, len(NOISY) - 1, num_paths=20_000, num_steps=21)[:, -1, 0]
    for measure in (np.asarray, np.diff):
        theirs = stats.iqr(measure(ends.xs(21, level="step")), axis=0)
        np.testing.assert_allclose(stats.iqr(measure(plain), axis=0), theirs, rtol=0.08)


def test_scenarios_use_no_later_row_and_serve_rolled_series_too(history):
    early = NOISY.between(None, NOISY.dates[900])
    np.testing.assert_array_equal(*(next(history.tomorrows(c, [900])) for c in (NOISY, early)))
    prices = demo_prices()
    drawn = next(FilteredHistory.fit(prices).tomorrows(prices, [len(prices) - 1]))[..., 0]
    np.testing.assert_allclose(drawn.mean(0), prices.levels.iloc[-1])
    recent = prices.moves(["log"])[-60:]
    np.testing.assert_allclose(np.log(drawn).std(0), recent.std(0), rtol=0.35)
    np.testing.assert_allclose(np.corrcoef(drawn.T), np.corrcoef(recent.T), atol=0.25)


def test_a_right_model_scores_as_the_formula_says():
    curves = curves_of(two_factor_table(4000, 14, seed=2))
    model, origins = fit_generator(TwoFactorConfig(horizon=5), curves), np.arange(300, 3990, 5)
    scored = score_curves(model, curves, origins, num_paths=300)["by_origin"]
    baselines = score_baselines(curves, Cases.of(curves, origins, 5, 14, ["log"]), num_paths=300)
    for one in (scored, *baselines.values()):
        # For a normal law, the CRPS is the mean absolute outcome over the root of 2.
        assert one["crps"][:, 0].mean() == pytest.approx(0.5**0.5, abs=0.03)
        assert one["coverage"][:, 0].mean() == pytest.approx(0.9, abs=0.035)
    np.testing.assert_allclose(scored["coverage"].mean(axis=0), 0.9, atol=0.035)
    np.testing.assert_allclose(scored["below_1_day"].mean(axis=0), 0.01, atol=0.01)
