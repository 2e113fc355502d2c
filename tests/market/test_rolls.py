"""Rolls and candles: a jump from one contract to the next is never a move."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import dated, said, seeded, walk, write
from tests.support import DATA, needs_data
from zoo.errors import UserError
from zoo.market import calendars, read_candles, read_prices
from zoo.market.calendars import expiries
from zoo.market.config import DataConfig
from zoo.market.rolls import calendar_rolls, roll_jumps

MONTHS = np.arange("1994-01", "2014-01", dtype="M8[M]")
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
        ("yearly", "2019-01", "2019-01-01"),
    ],
)
def test_calendars(rule, month, first_row):
    rolls = calendar_rolls(pd.bdate_range("2012-01-01", "2020-12-31"), rule)
    assert rolls[month][rolls].index.tolist() == [pd.Timestamp(first_row)]
    assert rolls.sum() == {"monthly": 107, "quarterly": 35, "yearly": 8}.get(rule, 108)


@pytest.mark.parametrize(
    "last_day",
    [
        "1995-03-24",  # Six business days before April.
        "1994-11-21",  # The same, with Thanksgiving and the day after.
        "1996-01-25",  # Five.
        "1997-04-24",
        "1997-05-28",  # Three.
        "2004-11-24",
        "2013-11-26",  # The day after Thanksgiving counts.
    ],
)
def test_nymex_changed_its_rule(last_day):
    assert np.datetime64(last_day) in expiries("nymex_ng", MONTHS)


def test_calendars_do_not_depend_on_the_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "hi")
    monkeypatch.setattr(calendars, "_holidays", calendars._holidays.__wrapped__)
    assert np.datetime64("2012-10-29") in expiries("nymex_ng", MONTHS)


def with_gaps(prices, rule):
    return prices + 4 * (calendar_rolls(prices.index, rule).cumsum() % 2).to_numpy()


@pytest.mark.parametrize(
    "rule", ["monthly", "quarterly", "yearly", "nymex_ng", "nymex_cl", "ice_nbp"]
)
def test_jumps_like_rolls_stop_the_read_until_a_rule_explains_them(rule):
    clean = walk(1_600)
    gas = with_gaps(clean, rule)
    with pytest.raises(UserError, match=f"'gas' jumps as at a roll.*`rolls={rule}`.*`rolls=none`"):
        read_prices(gas)
    moves = clean.diff().mask(calendar_rolls(gas.index, rule), 0).iloc[1:]
    np.testing.assert_allclose(read_prices(gas, rolls=rule).moves(["difference"]).ravel(), moves)
    kept = read_prices(gas, rolls="none").moves(["difference"])
    np.testing.assert_allclose(kept.ravel(), np.diff(gas))


@pytest.mark.parametrize("read", [read_prices, read_candles])
def test_a_rule_that_leaves_the_jumps_is_refused(read):
    with pytest.raises(UserError, match=r"which nymex_ng does not explain.*`rolls=monthly`"):
        read(with_gaps(walk(), "monthly"), rolls="nymex_ng")


def test_nearby_contracts_need_a_rule_even_if_their_gaps_are_small():
    with pytest.raises(UserError, match="'M1' is one of several nearby contracts"):
        read_prices(pd.DataFrame({"M1": walk(100), "M2": walk(100) + 0.1}))


def test_previous_closes_that_show_rolls_need_a_rule_even_if_the_gaps_are_small():
    clean = walk(70)
    premium = 0.1 * clean.index.month
    table = pd.DataFrame({"close": clean + premium, "previous_close": clean.shift() + premium})
    with pytest.raises(UserError, match=r"previous close on 3 dates \(2018-02-01.*`rolls=RULE`"):
        read_prices(table)
    moves = read_prices(table, rolls="monthly").moves(["difference"])
    np.testing.assert_allclose(moves.ravel(), np.diff(clean))


def test_fat_tails_are_not_taken_for_rolls():
    random, days = np.random.default_rng(0), pd.bdate_range("2010-01-01", periods=1_000)
    for _ in range(200):
        assert roll_jumps(pd.Series(random.standard_t(2.5, len(days)), days)) is None


def test_each_asset_has_its_own_rule(tmp_path):
    rules = {"gas": "monthly", "Coal, API2": "yearly", "oil": "none"}
    table = pd.DataFrame({name: with_gaps(walk(), rule) for name, rule in rules.items()})
    prices = read_prices(table, rolls=rules)
    assert (prices.moves(["difference"]) == 0).sum(axis=0).tolist() == [23, 1, 0]
    table.to_csv(path := tmp_path / "a.csv")
    for text in (prices.roll_rule, 'monthly,"coal, api2=yearly",OIL=none'):
        assert DataConfig(data=(str(path),), data_rolls=text).load().digest() == prices.digest()
    with pytest.raises(UserError, match=r"no asset named 'power'.*`data_rolls`"):
        DataConfig(data=(str(path),), data_rolls="power=none").load()
    renamed = read_prices(table, columns="GAS", rolls="gas=monthly,oil=none")
    assert (renamed.moves(["difference"]) == 0).sum() == 23
    for text in ("weekly", "gas=", "monthly,yearly"):
        with pytest.raises(UserError, match="`data_rolls`"):
            DataConfig(data_rolls=text)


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
    with pytest.raises(UserError, match="`rolls=nymex_ng"):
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


@needs_data
def test_real_series_are_stopped_only_if_they_roll():
    assert len(read_prices(DATA / "europe_forwards.csv").assets) == 4
    for name, rule in [("nbp_nearby", "monthly"), ("henry_hub_candles", "nymex_ng")]:
        with pytest.raises(UserError, match=f"`rolls={rule}`"):
            read_prices(DATA / f"{name}.csv")
        assert said(read_prices(DATA / f"{name}.csv", rolls=rule), "rolls by the rule")
