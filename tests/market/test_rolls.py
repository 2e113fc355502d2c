"""Rolls and candles: a jump from one contract to the next is never a move."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import dated, said, seeded, write
from tests.support import DATA, needs_data
from zoo.errors import UserError
from zoo.market import read_candles, read_prices
from zoo.market.rolls import calendar_rolls

MONTH_END = "2020-01-30,{}|2020-01-31,{}|2020-02-03,{}"


@pytest.mark.parametrize(
    "rule, month, first_row",
    [
        ("nymex_ng", "2020-01", "2020-01-30"),  # 31, 30, 29 January are the three business days.
        ("nymex_ng", "2019-11", "2019-11-27"),  # Thanksgiving is on the 28th.
        ("nymex_ng", "2018-03", "2018-03-28"),  # Good Friday is on the 30th.
        ("nymex_ng", "2012-10", "2012-10-30"),  # Only the stock exchange shut.
        ("ice_nbp", "2020-08", "2020-08-28"),  # The 31st is a bank holiday.
        ("ice_ttf", "2019-12", "2019-12-31"),
        ("monthly", "2020-02", "2020-02-03"),
        ("quarterly", "2020-04", "2020-04-01"),
    ],
)
def test_calendars(rule, month, first_row):
    rolls = calendar_rolls(pd.bdate_range("2012-01-01", "2020-12-31"), rule)
    assert rolls[month][rolls].index.tolist() == [pd.Timestamp(first_row)]
    assert rolls.sum() == {"monthly": 107, "quarterly": 35}.get(rule, 108)


@pytest.mark.parametrize(
    "header, rows, rule, gap",
    [
        ("contract,close,previous_close", ("G,10,9", "G,11,10", "H,15,14"), "", 3),
        ("contract,close,previous_close", ("G,10,9", "G,11,10", "H,15,14"), "quarterly", 3),
        ("contract,close,previous_close", ("G,10,9", "G,11,10", "H,15,14"), "none", 0),
        ("front,second", ("10,12", "11,13", "15,16"), "monthly", 2),
        ("M+2,M+1", ("12,10", "13,11", "16,15"), "monthly", 2),
        ("open,close,second month", ("9,10,12", "9,11,13", "14,15,16"), "monthly", 2),
        ("open,close", ("9,10", "9,11", "14,15"), "monthly", 3),
        ("close", ("10", "11", "15"), "monthly", 4),
        ("close,prev close", ("10,9", "11,10", "15,11"), "monthly", 4),
    ],
)
def test_the_gap_is_measured_or_else_the_move_is_left_out(tmp_path, header, rows, rule, gap):
    candles = read_candles(write(tmp_path, f"date,{header}|" + MONTH_END.format(*rows)), rolls=rule)
    assert candles.gaps.tolist() == [0, 0, gap]
    assert candles.rolls.tolist() == [False, False, rule != "none"]
    assert candles.adjusted().close.tolist() == [10 + gap, 11 + gap, 15]


def test_each_nearby_column_rolls_into_the_next(tmp_path):
    path = write(tmp_path, "date,front,second|" + MONTH_END.format("10,12", "11,13", "15,16"))
    assert read_prices(path, rolls="monthly").moves(["difference"])[-1].tolist() == [2, 0]
    assert read_prices(path).moves(["difference"])[-1].tolist() == [4, 3]


def test_columns_chosen_by_their_header_keep_their_rolls(tmp_path):
    rows = ("G,9,10,9", "G,10,11,10", "H,16,15,14")
    path = write(tmp_path, "date,contract,open,close,previous_close|" + MONTH_END.format(*rows))
    prices = read_prices(path, columns=["close", "open"])
    assert prices.moves(["difference"])[-1].tolist() == [1, 0]


def test_candles_with_no_contracts_ask_for_a_rule(tmp_path):
    with pytest.raises(UserError, match="--rolls=nymex_ng"):
        read_candles(write(tmp_path, dated("date,close", 1, 2, 3)))


def test_candles_take_one_market(tmp_path):
    path = write(tmp_path, dated("date,gas,oil", "1,7", "2,8", "3,9"))
    with pytest.raises(UserError, match="one market"):
        read_candles(path, rolls="none")
    candles = read_candles(path, rolls="none", price_column="oil")
    assert (candles.name, candles.closes_only) == ("oil", True)
    assert candles.bars.iloc[0].tolist() == [7, 7, 7, 7, 0]


def test_a_missing_open_is_the_close_before_and_not_the_days_own(tmp_path):
    text = dated("date,open,high,low,close,volume", "4,6,3,5,10", "0,,,8,-", "8,9,7,9,20")
    candles = read_candles(write(tmp_path, text), rolls="none")
    assert candles.bars.iloc[1].tolist() == [5, 8, 5, 8, 0]
    assert said(candles, "no open", "2020-01-13")


def rolled_asset(random, name, days):
    """Returns a long table's rows, with holidays of its own, and the value of a rolled position."""
    days = days[random.random(len(days)) > 0.2]
    value = pd.Series(np.exp(random.normal(0, 0.02, len(days)).cumsum()), days)
    contracts = (random.random(len(days)) < 0.2).cumsum()
    premium = random.uniform(20, 60, contracts[-1] + 1)[contracts]
    columns = {"price": value * premium, "previous_close": value.shift() * premium}
    return pd.DataFrame({"asset": name, "contract": contracts, **columns}), value


@seeded
@given(seed=st.integers(0, 2**32))
def test_joined_assets_keep_their_moves_within_contracts(seed):
    random, days = np.random.default_rng(seed), pd.bdate_range("2020-01-01", periods=60)
    rows, values = zip(*(rolled_asset(random, name, days) for name in "abc"), strict=True)
    prices = read_prices(pd.concat(rows))
    expected = np.log(pd.concat(values, axis=1, join="inner")).diff().iloc[1:]
    np.testing.assert_allclose(prices.moves(["log"]), expected, atol=1e-12)


@seeded
@given(
    seed=st.integers(0, 2**32),
    cut=st.integers(10, 59),
    rule=st.sampled_from(["ice_nbp", "monthly"]),
)
def test_later_rows_change_nothing_that_is_read_for_earlier_ones(seed, cut, rule):
    random, days = np.random.default_rng(seed), pd.bdate_range("2020-01-01", periods=60)
    columns = ["open", "high", "low", "close", "volume", "second"]
    frame = pd.DataFrame(random.uniform(10, 20, (60, 6)), days, columns)
    frame = frame.mask((random.random(frame.shape) < 0.15) & (np.arange(60) > 1)[:, None])
    whole, part = (read_candles(rows, rolls=rule) for rows in (frame, frame[:cut]))
    assert whole.between(None, days[cut - 1]).digest() == part.digest()


@needs_data
def test_always_long_nbp_loses_what_an_independent_ledger_found():
    candles = read_candles(DATA / "nbp_candles.csv")
    earned = (candles.bars.open - candles.gaps.cumsum()).diff().shift(-1)["2009":"2018"]
    assert (len(earned), earned.sum()) == pytest.approx((2_581, -107.01))
