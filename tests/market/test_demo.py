"""The demo market follows its stated law."""

import numpy as np
import pytest

from zoo.errors import UserError
from zoo.market import demo, demo_candles, demo_prices
from zoo.market.config import CandleConfig, DataConfig


def test_forwards_have_the_stated_volatilities_correlations_and_clusters():
    moves = demo_prices().moves(["log"])
    np.testing.assert_allclose(moves.std(axis=0) * np.sqrt(252), demo.VOLATILITIES, rtol=0.1)
    # Jumps are independent, so they dilute the correlation of the shocks.
    diluted = demo.CORRELATION * 0.9 + np.eye(4) * 0.1
    np.testing.assert_allclose(np.corrcoef(moves.T), diluted, atol=0.08)
    sizes = np.abs(moves).mean(axis=1)
    assert np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > 2 / np.sqrt(len(sizes))


def test_candles_are_well_formed_and_roll_monthly():
    candles = demo_candles()
    bars = candles.bars
    assert (bars.high >= bars[["open", "close"]].max(axis=1)).all()
    assert (bars.low <= bars[["open", "close"]].min(axis=1)).all()
    assert candles.rolls.sum() == 119
    overnight = np.log(bars.open / (bars.close.shift() + candles.gaps))
    assert overnight[candles.rolls].std() < 1.5 * overnight[~candles.rolls].std()


def test_no_file_means_the_demo_market_and_says_so():
    for data in (DataConfig(columns=("oil", "gas")).load(), CandleConfig().load()):
        assert data.simulated
        assert "simulated" in data.notes[0]
    with pytest.raises(UserError, match="goes with `candles`"):
        CandleConfig(fundamentals=("storage.csv",)).load()
