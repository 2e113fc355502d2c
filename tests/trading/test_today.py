"""A request from a stated open is the one that the file gives once it has today's row."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from zoo.errors import UserError
from zoo.market import demo_candles, read_candles
from zoo.trading import trader_request

CANDLES = demo_candles().between("2017-01-01", "2017-12-01")
CARD = {"closes_only": False, "derived": ["carry"], "fundamentals": ["storage", "roll_carry"]}
BARE = {"closes_only": False, "derived": ["carry", "season"]}
BARE["fundamentals"] = ["roll_carry", "season_sin"]


def quotes(dates):
    close = 50 + np.random.default_rng(0).normal(size=len(dates)).cumsum()
    opens = np.r_[50, close[:-1]] + 0.1
    return pd.DataFrame(
        {"date": dates, "open": opens, "high": close + 9, "low": close - 9, "close": close}
    ).assign(volume=100)


def stated(candles, row, card=BARE, **more):
    before = candles.between(None, candles.dates[row - 1])
    return trader_request(before, card, open=candles.bars.open.iloc[row], **more)


def assert_as_in_the_file(candles, row, card=BARE, **more):
    request = stated(candles, row, card, **more)
    for name, value in trader_request(candles.between(None, candles.dates[row]), card).items():
        np.testing.assert_allclose(request[name], value, rtol=1e-6, atol=1e-7, err_msg=name)


def test_a_request_holds_the_adjusted_history():
    request = trader_request(CANDLES, CARD)
    np.testing.assert_allclose(request["candles"][0], CANDLES.adjusted()[-68:-1], rtol=1e-6)
    np.testing.assert_allclose(request["fundamentals"][0, :, 0], CANDLES.fundamentals.storage[-67:])


@pytest.mark.parametrize(
    ("rule", "step"),
    [("nymex_ng", "B"), ("ice_ttf", "B"), ("monthly", "B"), ("monthly", "D"), ("none", "B")],
)
def test_a_roll_rule_says_whether_an_open_is_a_move(rule, step):
    candles = read_candles(quotes(pd.date_range("2019-01-01", "2019-11-08", freq=step)), rolls=rule)
    last_roll = max(np.flatnonzero(candles.rolls), default=len(candles) - 5)
    for row in range(last_roll - 2, last_roll + 3):
        assert_as_in_the_file(candles, row)


def test_a_roll_whose_gap_the_file_measures_asks_for_the_previous_close():
    assert CANDLES.rolls.iloc[-1]
    with pytest.raises(UserError, match=r"after 2017-11-30 starts a new .* `previous_close`"):
        stated(CANDLES, len(CANDLES) - 1)
    previous = CANDLES.bars.close.iloc[-2] + CANDLES.gaps.iloc[-1]
    assert_as_in_the_file(CANDLES, len(CANDLES) - 1, CARD, previous_close=previous)
    assert_as_in_the_file(CANDLES, len(CANDLES) - 2, CARD)


def test_a_stated_open_sees_what_was_published_on_the_last_row():
    dates = pd.bdate_range("2019-01-01", periods=100)
    storage = pd.DataFrame({"date": dates, "published": dates, "storage": np.arange(100.0) ** 2})
    candles = read_candles(quotes(dates), rolls="none", fundamentals=storage)
    request = trader_request(candles, {**BARE, "fundamentals": ["storage"]}, open=50)
    assert request["fundamentals"][0, -1, 0] == 99**2


def test_a_misprinted_open_does_not_pass_for_a_rolls_gap():
    candles = read_candles(quotes(pd.bdate_range("2019-01-01", "2019-07-31")), rolls="monthly")
    with pytest.raises(UserError, match="looks like a misprint"):
        trader_request(candles, BARE, open=10 * candles.bars.close.iloc[-1])


def test_a_holiday_that_ends_the_month_leaves_the_roll_in_question():
    before_easter = read_candles(quotes(pd.bdate_range("2023-06", "2024-03-28")), rolls="monthly")
    with pytest.raises(UserError, match="may start a new contract"):
        trader_request(before_easter, BARE, open=50)


def test_rolls_by_no_rule_are_asked_about_on_every_day():
    table = quotes(pd.bdate_range("2019-01-01", periods=130))
    table["contract"] = np.repeat(["H19", "J19", "K19", "M19", "N19"], [20, 27, 31, 24, 28])
    candles = read_candles(table)
    for row in (103, 110, 125):
        with pytest.raises(UserError, match="may start a new contract"):
            stated(candles, row)
        assert_as_in_the_file(candles, row, previous_close=candles.bars.close.iloc[row - 1])


def test_a_request_that_cannot_be_built_says_why():
    stale = CANDLES.fundamentals.where(pd.Series(CANDLES.dates < "2017-11-01", CANDLES.dates))
    for candles, card, terms, message in [
        (dataclasses.replace(CANDLES, fundamentals=stale), CARD, {}, "'storage' has no current"),
        (CANDLES.between("2017-11-01", None), CARD, {}, "needs 67 completed days"),
        (CANDLES, {**CARD, "fundamentals": ["wind"]}, {}, "needs the fundamentals 'wind'"),
        (CANDLES, {**CARD, "closes_only": True}, {}, "trained on closes alone"),
        (CANDLES, CARD, {"previous_close": 50}, "goes with `open`"),
    ]:
        with pytest.raises(UserError, match=message):
            trader_request(candles, card, **terms)
