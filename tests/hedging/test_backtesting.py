import dataclasses

import numpy as np
import pandas as pd
import pytest

from tests.hedging.markets import GBM, HORIZON, contract_of
from tests.support import DATA, needs_data
from zoo.errors import UserError
from zoo.hedging import HEDGER, OptionConfig, backtest, error_on_generator
from zoo.hedging.results import NO_HEDGE, hedging_metrics
from zoo.market import Prices, read_prices
from zoo.report import hedging
from zoo.report.figures import to_png


class Fixed:
    """A hedger known by its card and signature alone: it holds `units`, and charges 2%."""

    def __init__(self, units=0.5, **card):
        self.units = units
        settings = {"risk": "variance", "risk_aversion": 20.0, "cvar_level": 0.9}
        sizes = {"history_length": 5, "horizon": HORIZON, "train_end": "2019-12-31"}
        self.card = {"kind": "hedger", **contract_of().to_card(), **settings, **sizes, **card}

    def serve(self, *, history, position, **_):
        return {"hedge": np.full(position.shape, self.units), "premium": 0.02 * history[:, -1, 0]}


def test_errors_of_a_fixed_hedge():
    prices = GBM.prices()
    result = backtest(Fixed(), prices)
    growth = (prices.levels["gas"].shift(-HORIZON) / prices.levels["gas"] - 1)[
        "2019-12-31":
    ].dropna()
    errors = 100 * (0.02 + 0.5 * growth - growth.clip(lower=0))
    np.testing.assert_allclose(result.errors[HEDGER], errors, atol=1e-6)
    assert result.table().loc[HEDGER, "error"] == pytest.approx(np.sqrt(errors.pow(2).mean()))
    assert result.table().loc[HEDGER, "turnover"] == pytest.approx(100 + 50 * growth.mean())
    assert result.table().loc[NO_HEDGE, "turnover"] == 0
    assert not result.in_sample
    assert backtest(Fixed(), prices, "2019-12-01").in_sample
    assert backtest(Fixed(generator={"train_end": "2020-02-28"}), prices).dates[0].month == 2


def test_the_error_is_split_at_the_premium_that_knew_the_volatility():
    dates = pd.bdate_range("2019-01-01", periods=300)
    levels = pd.DataFrame({"gas": np.resize([1.0, 1.01], 300)}, dates)
    scores = backtest(Fixed(units=0.0), Prices.from_levels(levels)).table().loc[HEDGER]
    # Every option ends at its strike, so the whole 2% is kept, and moves of 1% were worth this.
    known = 100 * 0.01 * (HORIZON / (2 * np.pi)) ** 0.5
    parts = scores[["error", "from_hedge", "from_premium"]].tolist()
    assert parts == pytest.approx([2, known, 2 - known], rel=0.01)


def test_the_band_is_tuned_on_the_training_rows_alone():
    hedger, prices = Fixed(risk="entropic", cost_rate=[0.02]), GBM.prices(1500)
    result, short = (backtest(hedger, prices, last=last) for last in (None, "2020-03-31"))
    tuned, textbook = (f"Whalley-Wilmott, {name}" for name in ("tuned", "blend"))
    assert result.table().loc[tuned, "risk"] < result.table().loc[textbook, "risk"]
    pd.testing.assert_series_equal(short.errors[tuned], result.errors[tuned][: len(short.dates)])


def test_a_roll_is_no_gain_or_loss():
    plain = GBM.prices()
    jump = np.where(plain.dates >= "2020-03-02", 1.3, 1.0)[:, None]
    rolled = Prices(plain.levels * jump, plain.previous * jump)
    errors = [backtest(Fixed(), prices).errors for prices in (plain, rolled)]
    pd.testing.assert_frame_equal(*errors, atol=1e-4)


def test_later_prices_change_no_earlier_error():
    prices = GBM.prices()
    short, whole = (backtest(Fixed(), prices, last=last).errors for last in ("2020-03-31", None))
    pd.testing.assert_frame_equal(short, whole[: len(short)])


@pytest.mark.parametrize("settings", [{"quantity": 5}, {"strike": 1.0, "moneyness": 1.1}])
def test_settings_of_an_option_that_would_be_ignored(settings):
    with pytest.raises(UserError, match=list(settings)[-1]):
        OptionConfig(**settings)


def test_strikes_and_lots():
    option = OptionConfig(days=3, moneyness=1.1, quantity=100, lot_size=30)
    prices = GBM.prices()
    hedges = backtest(Fixed(), prices, option=option).hedges
    np.testing.assert_allclose(hedges["strike"], 1.1 * prices.levels["gas"][hedges["sold"]])
    np.testing.assert_allclose(hedges["hedge_gas"], 0.6)
    assert hedges["days_left"][:4].tolist() == [3, 2, 1, 3]
    assert set(backtest(Fixed(), prices, option=OptionConfig(strike=0.7)).strikes) == {0.7}
    with pytest.raises(UserError, match="from 1 to 10"):
        backtest(Fixed(), prices, option=OptionConfig(days=11))


def test_charging_more_does_not_lower_the_risk():
    class Dear(Fixed):
        def serve(self, **request):
            reply = super().serve(**request)
            return {**reply, "premium": 10 * reply["premium"]}

    fair, dear = (backtest(kind(risk="cvar"), GBM.prices()).table() for kind in (Fixed, Dear))
    assert dear.loc[HEDGER, "risk"] == fair.loc[HEDGER, "risk"]
    assert dear.loc[HEDGER, "cvar"] == pytest.approx(fair.loc[HEDGER, "cvar"] - 18)


def test_a_negative_price_is_left_out_and_said():
    levels = GBM.prices().levels.copy()
    levels.loc["2020-04-20", "gas"] = -0.4
    hedger = Fixed()
    result = backtest(hedger, Prices.from_levels(levels))
    assert result.skipped == HORIZON + 1
    clean = backtest(hedger, GBM.prices()).outcomes["Black-76, blend"].premium
    assert result.outcomes["Black-76, blend"].premium[-1] == pytest.approx(clean[-1], rel=0.02)
    assert "11 more options are left out" in hedging.answer(hedging_metrics(hedger.card, [result]))


def test_the_report_says_when_a_baseline_wins():
    hedger = Fixed(units=0.0, cost_rate=[0.001])
    results = [backtest(hedger, GBM.prices(), *dates) for dates in [(), ("2019", "2019-12-31")]]
    metrics = hedging_metrics(hedger.card, results)
    section = hedging.section(metrics)
    assert section.answer.startswith("A classical baseline beat the deep hedger.")
    assert metrics["scores"]["gap_interval"][0] > 0
    test, *plots, in_sample = section.parts
    assert "Whalley-Wilmott, blend" in test.frame["Method"].tolist()
    assert "out of sample" in test.caption
    assert "in sample" in in_sample.caption
    assert all(to_png(plot.figure).startswith(b"\x89PNG") for plot in plots)


def test_a_short_period_gets_no_interval():
    hedger = Fixed()
    metrics = hedging_metrics(hedger.card, [backtest(hedger, GBM.prices(), last="2020-01-31")])
    assert metrics["scores"]["error_interval"] == [None, None]
    assert "too few dates" in hedging.section(metrics).answer
    assert "untested" in hedging.section(hedging_metrics(hedger.card, [])).answer


def test_error_on_a_generator(call):
    trained, fixed = error_on_generator([call, Fixed()], GBM, GBM.prices())
    # Kamal and Derman's rule for N hedges: sqrt(pi / 4N) times the price of the option.
    assert trained == pytest.approx(100 * (np.pi / 4) ** 0.5 * 0.4 * 0.025, rel=0.08)
    assert fixed > 2 * trained
    drifting = dataclasses.replace(GBM, drift=0.02)
    assert error_on_generator([Fixed()], drifting, GBM.prices())[0] > 2 * fixed


@needs_data
def test_baselines_give_the_reference_figures():
    prices, errors = read_prices(DATA / "europe_forwards.csv"), []
    for year in range(2014, 2021):
        for asset in prices.assets:
            names = dict.fromkeys(["assets", "underlying", "instruments"], (asset,))
            hedger = Fixed(horizon=30, train_end=f"{year - 1}-12-31", **names)
            errors.append(backtest(hedger, prices, last=f"{year}-12-31").errors)
    pooled = pd.concat(errors).filter(like="Black-76")
    assert len(pooled) == 4 * 1593
    published = [1.722, 1.407, 1.421, 1.263, 1.218]
    np.testing.assert_allclose(pooled.pow(2).mean() ** 0.5, published, atol=2e-3)


def test_resampled_risks_are_the_draws_behind_the_interval_and_pair_up():
    held, bare = (backtest(Fixed(units=units), GBM.prices()) for units in (0.5, 0.0))
    draws, summary = held.resampled_risks(), held.summary()["methods"]
    assert np.quantile(draws, [0.025, 0.975]).tolist() == summary[HEDGER]["intervals"]["risk"]
    assert np.corrcoef(draws, bare.resampled_risks())[0, 1] > 0.2
    assert not len(backtest(Fixed(), GBM.prices(), last="2020-01-31").resampled_risks())
