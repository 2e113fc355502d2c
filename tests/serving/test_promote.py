import shutil

import numpy as np
import pandas as pd
import pytest

import export
from export import promotion, versions
from export.comparison import compare, first_unseen
from tests.serving.support import publish
from tests.support import run_here
from zoo.cards import Card
from zoo.errors import UserError
from zoo.hedging import HEDGER, backtest
from zoo.market import demo_candles, demo_prices
from zoo.trading import score_trader


@pytest.fixture
def base(tmp_path):
    return tmp_path / "models" / "daily"


def in_use(base):
    return int(export.resolve(base).name)


class Altered:
    """A model whose reply is changed on its way out."""

    def __init__(self, model, change):
        self.card, self._model, self._change = model.card, model, change

    def serve(self, **inputs):
        return self._change(self._model.serve(**inputs))


def test_promotion_holds_and_each_rollback_goes_one_further(base, models):
    for _ in range(3):
        publish(models["gbm"], base)
    promotion.promote(base, 3, reason="signed off")
    publish(models["gbm"], base)
    publish(models["gbm"], base)
    assert in_use(base) == 3
    promotion.promote(base, 5)
    shutil.rmtree(base / "2")
    # Version 4 was never in use, and version 2 is gone.
    assert [promotion.roll_back(base), promotion.roll_back(base), in_use(base)] == [3, 1, 1]
    with pytest.raises(UserError, match="No earlier version"):
        promotion.roll_back(base)
    log = promotion.read_log(base)
    assert [(entry["from"], entry["to"]) for entry in log] == [(3, 3), (3, 5), (5, 3), (3, 1)]
    assert log[0]["reason"] == "signed off"


def test_a_lost_version_is_never_replaced_by_the_newest(base, models):
    for _ in range(3):
        publish(models["gbm"], base)
    promotion.promote(base, 2)
    shutil.rmtree(base / "2")
    with pytest.raises(UserError, match="promoted but missing"):
        export.resolve(base)
    (base / "1/saved_model.pb").unlink()
    with pytest.raises(UserError, match=r"lost its saved_model\.pb"):
        promotion.promote(base, 1)
    promotion.promote(base, 3)
    assert in_use(base) == 3


@pytest.mark.parametrize(("order", "chosen"), [("wild gbm", 2), ("gbm wild", 1), ("gbm gbm", 1)])
def test_only_a_clearly_better_candidate_is_promoted(base, models, capsys, order, chosen):
    for name in order.split():
        publish(models[name], base)
    assert run_here("tools.promote", f"--model={base}", "--if_better") == 0
    assert versions.promoted_version(base) == chosen
    assert ("do not tell them apart" in capsys.readouterr().out) == (order == "gbm gbm")
    assert promotion.read_log(base)[0]["comparison"]["versions"] == [2, 1]
    assert run_here("tools.promote", f"--model={base}") == 0
    assert f"promote 2 -> {chosen}  gain" in capsys.readouterr().out


def test_a_comparison_starts_after_both_and_changes_nothing(base, models, capsys):
    seen = demo_prices().dates[-18]
    publish(models["gbm"], base, train_end=seen)
    publish(models["wild"], base)
    assert run_here("tools.promote", f"--model={base}", "--compare") == 0
    printed = capsys.readouterr().out
    assert f"on 13 dates from {seen:%Y-%m-%d}" in printed and "too few dates" in printed
    assert versions.promoted_version(base) is None


def test_a_hedger_has_seen_what_its_generator_has(models):
    card, dates = export.read_card(models["hedger"]), demo_prices().dates
    other = Card.of({**card, "generator": {"train_end": dates[-50]}})
    assert first_unseen(card, other, dates) == first_unseen(other, card, dates) == dates[-49]


def test_hedgers_are_compared_by_their_backtests(models):
    hedger, prices = export.load(models["hedger"]), demo_prices()
    idle = Altered(hedger, lambda reply: {**reply, "hedge": 0 * reply["hedge"]})
    result = compare(hedger, idle, prices)
    assert result.candidate == pytest.approx(backtest(hedger, prices).table().loc[HEDGER, "risk"])
    assert result.interval[0] < result.gain == result.incumbent - result.candidate
    assert result.gain < result.interval[1] and result.winner == "candidate"


def test_traders_are_compared_by_their_sharpe_ratios(models):
    trader, candles = export.load(models["dqn"]), demo_candles()
    long, flat = (
        Altered(trader, lambda reply, side=side: {"target": np.full_like(reply["target"], side)})
        for side in (1, 0)
    )
    result = compare(long, flat, candles)
    assert result.first > pd.Timestamp(trader.card["train_end"])
    expected = score_trader(long, candles, result.first)["scores"]["sharpe"]
    assert (result.gain, result.incumbent) == (pytest.approx(expected, abs=1e-3), 0)


@pytest.mark.parametrize(
    ("card", "flags", "message"),
    [
        ({"train_end": "2999-01-01"}, ["--compare"], "the data has no later row"),
        ({"returns": ["difference"] * 4}, ["--if_better"], "differ in returns"),
        ({"simulated": False}, ["--compare"], "not trained on the demo market"),
        ({}, ["--compare", "--version=1", "--against=1"], "no rival"),
        ({}, ["--version=9"], "Choose one of 1, 2"),
        ({}, ["--version=1", "--rollback"], "Give one of"),
        ({}, ["--version=1", "--data=prices.csv"], "--data would have no effect"),
    ],
)
def test_mistakes(base, models, capsys, card, flags, message):
    publish(models["gbm"], base)
    publish(models["gbm"], base, **card)
    assert run_here("tools.promote", f"--model={base}", *flags) == 1
    assert message in capsys.readouterr().err
    assert versions.promoted_version(base) is None
