"""Windows and moves across rolls, and the line between training and test."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import seeded
from zoo.errors import UserError
from zoo.market import Prices
from zoo.market.split import SplitConfig

DAYS = pd.bdate_range("2020-01-06", periods=10)
KINDS = ["log", "difference"]


def prices_of(levels, previous):
    return Prices(
        *(pd.DataFrame(rows, DAYS[: len(rows)], dtype=float) for rows in (levels, previous))
    )


def test_a_roll_by_hand():
    # The new contract was at 22 when the old one was at 11.
    prices = prices_of([[10, 10], [11, 11], [33, 33]], [[10, 10], [10, 10], [22, 22]])
    np.testing.assert_allclose(prices.moves(KINDS), [[np.log(1.1), 1], [np.log(1.5), 11]])
    np.testing.assert_allclose(prices.history(3, KINDS)[0], [[20, 21], [22, 22], [33, 33]])
    ahead = prices.windows([0], past=1, future=2, kinds=KINDS)[0]
    np.testing.assert_allclose(ahead, [[10, 10], [11, 11], [16.5, 22]])
    with pytest.raises(UserError, match="longer history"):
        prices.history(4, KINDS)


@seeded
@given(seed=st.integers(0, 2**32), today=st.integers(0, 9))
def test_a_window_passes_through_the_true_price_with_the_true_moves(seed, today):
    random = np.random.default_rng(seed)
    levels = random.uniform(5, 50, (10, 2)) - [0, 20]
    requoted = random.uniform(5, 50, (10, 2))
    prices = prices_of(
        levels, np.where(random.random((10, 2)) < 0.4, requoted, np.roll(levels, 1, 0))
    )
    window = prices.windows([today], past=today + 1, future=9 - today, kinds=KINDS)[0]
    np.testing.assert_allclose(window[today], levels[today])
    moves = np.column_stack([np.diff(np.log(window[:, 0])), np.diff(window[:, 1])])
    np.testing.assert_allclose(moves, prices.moves(KINDS), atol=1e-9)


def test_prices_that_reach_zero_move_by_differences():
    prices = Prices.from_levels(pd.DataFrame({"gas": [1, 2], "power": [3, 0]}, DAYS[:2]))
    assert prices.return_kinds() == KINDS
    with pytest.raises(UserError, match="'power' reaches zero"):
        prices.moves(["log"])


@pytest.mark.parametrize(
    "flags, start, train_end",
    [
        ({}, 0, 7),
        ({"train_end": "last"}, 0, 9),
        ({"train_end": "2020-01-12"}, 0, 4),
        ({"start": "2020-01-11"}, 5, 8),
    ],
)
def test_the_split_falls_on_rows(flags, start, train_end):
    split = SplitConfig(**flags).resolve(DAYS)
    assert (split.start, split.train_end, split.end) == (DAYS[start], DAYS[train_end], DAYS[-1])
    assert split.has_test == (train_end < 9)


@pytest.mark.parametrize(
    "train_end, message",
    [
        ("2020-01-17", "test period with no rows"),
        ("2019-01-01", "no rows to train"),
        ("01/02/2020", "YYYY-MM-DD"),
    ],
)
def test_impossible_splits(train_end, message):
    with pytest.raises(UserError, match=message):
        SplitConfig(train_end=train_end).resolve(DAYS)
