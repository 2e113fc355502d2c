import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import DATA, needs_data
from tests.trading.support import candles_of
from zoo.market import read_candles
from zoo.stats.performance import sharpe
from zoo.trading.ledger import Ledger, follow

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
prices = st.floats(-50, 200)
# A day is an open, a close, a roll gap and a position.
markets = st.lists(
    st.tuples(prices, prices, st.sampled_from([0, 0, 0, -7.5, 3.25]), st.integers(-1, 1)),
    min_size=2,
    max_size=30,
)
costs = st.sampled_from([None, 0.0, 0.1])


def booked(days, cost, fill="open"):
    opens, closes, gaps, positions = zip(*days, strict=True)
    ledger = Ledger.of(candles_of(opens, closes, gaps), np.arange(len(days) - 1), cost, fill=fill)
    return ledger, np.array(positions[:-1])


@seeded
@given(markets, costs, st.sampled_from(["open", "close"]))
def test_pnl_is_the_cash_left_by_buying_and_selling_each_contract(days, cost, fill):
    def pay(price):
        return 0.002 * abs(price) if cost is None else cost

    cash, held, last_close = 0.0, 0, None
    for index, (open_, close, gap, position) in enumerate(days):
        if gap and index:
            cash += held * last_close - held * (last_close + gap) - 2 * abs(held) * pay(last_close)
        price = open_ if fill == "open" else close
        target = position if index < len(days) - 1 else 0
        cash -= (target - held) * price + abs(target - held) * pay(price)
        held, last_close = target, close
    ledger, positions = booked(days, cost, fill)
    assert ledger.pnl(positions).sum() == pytest.approx(cash, abs=1e-8)


@seeded
@given(markets, costs)
def test_opposite_positions_mirror_each_other_and_pay_the_same(days, cost):
    ledger, positions = booked(days, cost)
    both = np.column_stack([positions, -positions])
    gross, net = ledger.pnl(both, cost_multiple=0), ledger.pnl(both)
    np.testing.assert_allclose(gross.sum(axis=1), 0, atol=1e-9)
    np.testing.assert_allclose(*(gross - net).T, atol=1e-9)
    assert (net <= gross).all()
    assert not ledger.pnl(0 * positions).any()


def test_a_jump_between_contracts_is_not_profit():
    ledger, positions = booked([(50, 50, 0, 1), (60, 60, 10, 1), (61, 61, 0, 0)], 0.1)
    np.testing.assert_allclose(ledger.pnl(positions), [-0.1 - 0.2, 1 - 0.1])


@pytest.mark.parametrize("days", [1, 2, 7, 64, 100])
def test_follow_matches_a_day_by_day_loop(days):
    random = np.random.default_rng(days)
    targets = np.where(random.random((days, 4, 3)) < 0.1, random.integers(-1, 2), [-1, 0, 1])
    targets[::9] = random.integers(-1, 2, targets[::9].shape)
    held = np.zeros(4, dtype=int)
    for day, positions in zip(targets, follow(targets), strict=True):
        held = day[np.arange(4), held + 1]
        np.testing.assert_array_equal(positions, held)


@needs_data
@pytest.mark.parametrize(
    ("rolls", "cost", "position", "total", "ratio"),
    [
        (False, 0.0, 1, 2.72, "0.01"),
        (True, 0.0, 1, -107.01, "-0.60"),
        (True, 0.1, 1, -125.41, "-0.700"),
        (True, 0.1, -1, 88.61, "0.494"),
    ],
)
def test_nbp_roll_table(rolls, cost, position, total, ratio):
    candles = read_candles(DATA / "nbp_candles.csv")
    rows = np.flatnonzero(pd.Series(candles.dates.year).between(2009, 2018))
    if not rolls:
        candles = candles_of(*candles.bars[["open", "close"]].to_numpy().T, 0)
    pnl = Ledger.of(candles, rows, cost).pnl(np.full(len(rows), position))
    assert len(rows) == 2581
    assert pnl.sum() == pytest.approx(total, abs=0.005)
    assert f"{sharpe(pnl, 252):.{len(ratio.split('.')[1])}f}" == ratio
