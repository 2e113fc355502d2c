import numpy as np
import pytest

from tests.trading.support import scrambled
from zoo.market import demo_candles
from zoo.trading.features import MARKET_FEATURES, Scaler, raw_features
from zoo.trading.requests import HISTORY_LENGTH, market_inputs, with_derived

CANDLES = demo_candles().between("2017-01-01", "2017-12-01")


def test_features_match_their_definitions_in_pandas():
    assert CANDLES.rolls.iloc[-1], "today's own roll gap must be in play"
    raw, volatility = raw_features(**market_inputs(CANDLES, np.array([len(CANDLES) - 1])))
    bars = CANDLES.adjusted()
    moves = bars.close.iloc[-HISTORY_LENGTH - 1 : -1].diff().dropna()
    scale = (moves**2).ewm(halflife=21).mean().iloc[-1] ** 0.5
    assert volatility.numpy()[0] == pytest.approx(scale, rel=1e-4)

    def rsi(series):
        changes = series.diff().tail(14)
        return 100 - 100 / (1 + changes.clip(lower=0).sum() / -changes.clip(upper=0).sum())

    for frame, day in enumerate(range(len(bars) - 4, len(bars))):
        past, open_ = bars.iloc[day - 63 : day], bars.open.iloc[day]
        last = past.iloc[-1]
        macd = past.close.ewm(span=12).mean() - past.close.ewm(span=26).mean()
        expected = {
            "open": (open_ - last.close) / scale,
            **{name: (last[name] - last.open) / scale for name in ("high", "low", "close")},
            "macd": macd.iloc[-1] / scale,
            **{
                f"return_{n}m": (open_ - past.close.iloc[-21 * n]) / scale / (21 * n) ** 0.5
                for n in (1, 2, 3)
            },
            "rsi": rsi(past.close) / 50 - 1,
            "volume_rsi": rsi(past.volume) / 50 - 1,
            "volume": last.volume / past.volume.tail(21).mean(),
        }
        wanted = [*(expected[name] for name in MARKET_FEATURES), *CANDLES.fundamentals.iloc[day]]
        np.testing.assert_allclose(raw[0, frame], wanted, rtol=1e-4, atol=1e-4)


def test_features_ignore_the_level_and_the_unit_of_prices():
    inputs = market_inputs(CANDLES, np.arange(100, 120))
    moved = {"candles": inputs["candles"] * 3 - np.float32([400, 400, 400, 400, 0])}
    moved["open"] = inputs["open"] * 3 - 400
    np.testing.assert_allclose(
        raw_features(**{**inputs, **moved})[0], raw_features(**inputs)[0], atol=2e-4
    )


def test_scaler_standardises_and_adds_the_first_principal_component():
    random = np.random.default_rng(0)
    raw = random.normal(size=(500, 4, 1)) * [1, 2, 0, 0] + random.normal(
        5, [1, 1, 9, 0], (500, 4, 4)
    )
    scaler = Scaler(4)
    scaler.adapt(raw.astype(np.float32))
    today = scaler(raw.astype(np.float32)).numpy().reshape(500, 4, 5)[:, -1]
    np.testing.assert_allclose(today.std(axis=0), [1, 1, 1, 0, 1], atol=0.01)
    leading = np.linalg.eigh(np.cov(today[:, :4].T))[1][:, -1]
    assert abs(np.corrcoef(today[:, :4] @ leading, today[:, 4])[0, 1]) > 0.9999


def test_inputs_hold_nothing_unknown_at_the_open():
    rows = np.arange(HISTORY_LENGTH, 151)
    clean, dirty = (
        market_inputs(with_derived(candles, ["carry", "season"]), rows)
        for candles in (CANDLES, scrambled(CANDLES, CANDLES.dates[150]))
    )
    np.testing.assert_equal(clean, dirty)
