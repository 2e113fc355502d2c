import dataclasses

import numpy as np
import pandas as pd
import pytest

from tests.trading.support import APEX, DQN, candles_of, every_day, scrambled
from tools.benchmarks.trading_markets import planted_market
from zoo.errors import UserError
from zoo.files import plain
from zoo.report.figures import to_png
from zoo.report.parts import Plot
from zoo.report.trading import section
from zoo.trading import AccountConfig, StudyConfig, fit_trader, walk_forward
from zoo.trading import study as study_module
from zoo.trading.rules import rule_positions
from zoo.trading.scoring import decision_rows, evaluate
from zoo.trading.study import plan_study

CANDLES = planted_market("storage", 1_000, seed=2).candles
STUDY = StudyConfig(train_years=2)


@pytest.fixture(scope="module")
def backtests():
    return {config.agent: walk_forward(CANDLES, config, STUDY) for config in (DQN, APEX)}


# The first day of a fold is where a training label would leak, and 1 May is a regression's refit.
@pytest.mark.parametrize(
    ("config", "date"), [(DQN, "1953-01-01"), (DQN, "1952-05-01"), (APEX, "1953-01-01")]
)
def test_no_agent_or_baseline_looks_ahead(backtests, config, date):
    clean = backtests[config.agent].positions
    dirty = walk_forward(scrambled(CANDLES, date), config, STUDY).positions
    assert len(clean.columns) == 1 + config.members + 7
    pd.testing.assert_frame_equal(clean[:date], dirty[:date])
    assert (clean != dirty).any().drop(["always long", "always short"]).all()


def test_windows_slide_or_stay_anchored():
    _, plan = plan_study(CANDLES, StudyConfig(train_years=1, scheme=("sliding", "anchored")))
    sliding, anchored = (plan[f"forest, {name}"][0][-1] for name in ("sliding", "anchored"))

    def span(fold, months=0):
        return [f"{day:%Y-%m-%d}" for day in fold.training(CANDLES, months).dates[[67, -1]]]

    assert span(sliding) == ["1952-01-01", "1952-12-31"]
    assert span(sliding, 4) == ["1952-05-01", "1953-04-30"]
    assert anchored.training(CANDLES, 4).dates.equals(CANDLES.between(None, "1953-04-30").dates)


def test_an_interrupted_study_runs_only_the_folds_that_are_left(backtests, tmp_path, monkeypatch):
    study = dataclasses.replace(STUDY, baselines=())

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        walk_forward(CANDLES, DQN, study, folder=tmp_path, progress=interrupt)
    years, run_fold = [], study_module.run_fold
    monkeypatch.setattr(
        study_module,
        "run_fold",
        lambda fold, **rest: years.append(fold.year) or run_fold(fold, **rest),
    )
    resumed = walk_forward(CANDLES, DQN, study, folder=tmp_path).positions
    assert years == [1953]
    pd.testing.assert_frame_equal(resumed, backtests["dqn"].positions[resumed.columns])


def test_learners_are_flat_while_a_fundamental_is_missing():
    fundamentals = CANDLES.fundamentals.copy()
    fundamentals.loc["1952-03-01":"1952-03-31", "demand"] = np.nan
    study = StudyConfig(train_years=2, baselines=("regression",))
    result = walk_forward(dataclasses.replace(CANDLES, fundamentals=fundamentals), DQN, study)
    assert not result.positions["1952-03-01":"1952-04-03"].any(axis=None)
    assert result.positions.regression["1952-04-04":].all()
    assert result.metrics["blind_days"] == result.metrics["scores"]["blind_days"] == 21 + 3


@pytest.mark.parametrize(
    ("study", "message"),
    [(StudyConfig(), "No year is left"), (StudyConfig(first_year=1950), "No year is left")],
)
def test_a_study_that_cannot_run_says_why(study, message):
    with pytest.raises(UserError, match=message):
        plan_study(CANDLES, study)


def test_rules_on_a_spike_that_decays():
    prices = np.r_[50 + np.tile([0.1, -0.1], 20), 55, 54, 53, 52, 49.9, 50, 50, 50]
    candles = candles_of(prices, prices, 0)
    assert rule_positions("bollinger", candles)[39:].tolist() == [0, -1, -1, -1, -1, 0, 0, 0, 0]
    assert rule_positions("macd", candles)[[40, 41, -1]].tolist() == [1, 1, -1]
    rolled = candles_of(prices + 9 * (np.arange(48) >= 30), prices, 9 * (np.arange(48) == 30))
    assert (rule_positions("bollinger", rolled) == rule_positions("bollinger", candles)).all()


def test_bollinger_bands_are_two_population_deviations_wide():
    prices = np.r_[50 + np.tile([1, -1], 15), 52.33]
    window = prices[-20:]
    assert 2 * window.std() < prices[-1] - window.mean() < 2 * window.std(ddof=1)
    assert rule_positions("bollinger", candles_of(prices, prices, 0))[-2:].tolist() == [0, -1]


def test_a_market_that_trades_every_day_has_a_year_of_365():
    rows, positions = np.arange(900), np.random.default_rng(0).integers(-1, 2, (900, 1))
    five, seven = (
        evaluate(candles, rows, {"ensemble": positions}, AccountConfig())["strategies"]["ensemble"]
        for candles in (CANDLES, every_day(CANDLES))
    )
    daily = np.diff(seven["equity"], prepend=0)
    assert seven["sharpe"] == pytest.approx(365**0.5 * daily.mean() / daily.std(ddof=1), rel=1e-5)
    for name in ("sharpe", "interval", "late_sharpe", "liquid_sharpe"):
        np.testing.assert_allclose(seven[name], five[name] * (365 / 252) ** 0.5, err_msg=name)
    assert seven["turnover"] == pytest.approx(five["turnover"] * 365 / 252)
    assert seven["deflated_sharpe"] == five["deflated_sharpe"]
    assert list(seven["by_year"]) == [1950, 1951], "170 days are under half a year"


def test_a_fundamental_that_has_ended_stops_whatever_needs_its_later_values():
    fundamentals = CANDLES.fundamentals.copy()
    fundamentals.loc["1953-03-01":, "demand"] = np.nan
    ended = dataclasses.replace(CANDLES, fundamentals=fundamentals)
    for attempt in (
        lambda: fit_trader(DQN, ended),
        lambda: decision_rows(ended, "1952-01-01", None),
        lambda: plan_study(ended, STUDY),
    ):
        with pytest.raises(UserError, match="'demand' has no current value after 1953-02-27"):
            attempt()
    rows, _ = plan_study(ended, dataclasses.replace(STUDY, last_year=1952))
    assert ended.dates[rows[-1]] == pd.Timestamp("1952-12-31")


def test_late_fills_and_thin_volume_expose_an_edge_that_cannot_be_traded():
    # Opens bounce around a close that never moves, and only while nobody trades.
    random, quiet = np.random.default_rng(0), (np.arange(400) >= 100) & (np.arange(400) < 200)
    bounce = random.choice([-1, 1], 400) * quiet
    candles = candles_of(50 + bounce, np.full(400, 50), 0)
    candles.bars["volume"] = np.where(quiet, 5.0, 1000.0)
    config = AccountConfig(cost=0.0, lot_size=1000, capital=1e6)
    metrics = evaluate(candles, np.arange(399), {"ensemble": -bounce[:-1, None]}, config)
    figures = metrics["strategies"]["ensemble"]
    assert figures["interval"][0] > 0
    assert figures["late_sharpe"] == figures["liquid_sharpe"] == 0
    assert figures["cash"] == 1000 * (-bounce[:-1] @ np.diff(bounce))
    assert metrics["thin_stretches"] == [list(candles.dates[[100, 199]])]


def test_the_section_is_built_from_saved_metrics_and_names_a_winning_baseline(backtests):
    metrics = plain(backtests["dqn"].metrics)
    metrics["strategies"]["MACD"]["sharpe"] = 9.0
    result = section(metrics)
    assert "(simulated)" in result.answer
    assert "The best baseline, MACD, beats it with 9.00" in result.answer
    plots = [part for part in result.parts if isinstance(part, Plot)]
    assert len({to_png(plot.figure) for plot in plots}) == 4
