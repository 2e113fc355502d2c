"""The demo market follows its stated law."""

import numpy as np
import pytest

from zoo.errors import UserError
from zoo.market import demo, demo_candles, demo_curves, demo_prices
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


def test_curves_follow_their_stated_law():
    curves = demo_curves()
    assert (curves.assets, curves.dates[-1]) == (["gas", "power"], demo_prices().dates[-1])
    assert np.isfinite(curves.prices).all() and curves.prices.shape[2] == 15
    strips = curves.strips(np.arange(1, len(curves)), past=2, months=14)
    before, after = strips.prices[:, 0], strips.prices[:, 1]
    season = np.cos(2 * np.pi * strips.delivery / 12)
    near = (1 + 0.3 * season) * np.exp(-1.5 * strips.days_left / 261)
    scaled = (after / before - 1) / np.sqrt((0.18**2 + near**2 * (0.40**2 + 0.12**2)) / 252)
    np.testing.assert_allclose(scaled.std(axis=0), 1, atol=0.1)
    assert np.abs(scaled.mean(axis=0)).max() < 3 / np.sqrt(len(scaled))
    assert scaled[season > 0.5].std() == pytest.approx(scaled[season < -0.5].std(), rel=0.05)
    sizes = np.abs(scaled).mean(axis=(1, 2))
    assert np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > 2 / np.sqrt(len(sizes))
    shape = np.log(after / after.mean(axis=2, keepdims=True))
    assert (shape * season).mean() / (season**2).mean() == pytest.approx(0.15, abs=0.04)
    # A contract's own noise is what no common factor explains.
    assert np.linalg.eigvalsh(np.corrcoef(scaled[:, 0, :6].T)).min() > 0.01


def test_no_file_means_the_demo_market_and_says_so():
    for data in (
        DataConfig(columns=("oil", "gas")).load(),
        CandleConfig().load(),
        DataConfig(curves="demo").load(),
    ):
        assert data.simulated
        assert "simulated" in data.notes[0]
    with pytest.raises(UserError, match="goes with `candles`"):
        CandleConfig(fundamentals=("storage.csv",)).load()
