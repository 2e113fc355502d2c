"""Trading rules that learn nothing. Each reads the opens up to the day's own."""

import numpy as np
import pandas as pd

from zoo.market.candles import Candles

ENSEMBLE, MEMBERS = "ensemble", "single agents"
LABELS = {
    "long": "always long",
    "short": "always short",
    "macd": "MACD",
    "bollinger": "Bollinger",
    "selector": "RL selector",
    "regression": "regression",
    "forest": "forest",
}


def rule_positions(rule: str, candles: Candles) -> np.ndarray:
    """Returns the position on every row under `long`, `short`, `macd` or `bollinger`."""
    prices = candles.bars.open - candles.gaps.cumsum()
    if rule in ("long", "short"):
        return np.full(len(prices), 1 if rule == "long" else -1)
    return {"macd": _macd, "bollinger": _bollinger}[rule](prices).to_numpy(dtype=int)


def _macd(prices: pd.Series) -> pd.Series:
    """Long while the 12-26 day MACD is above its 9-day signal line, short while below."""
    line = prices.ewm(span=12).mean() - prices.ewm(span=26).mean()
    return np.sign(line - line.ewm(span=9).mean())


def _bollinger(prices: pd.Series) -> pd.Series:
    """Fades a break of the 20-day, two-deviation bands until the price crosses their middle."""
    window = prices.rolling(20)
    stretch = (prices - window.mean()) / window.std(ddof=0)
    crossed = stretch * stretch.shift() <= 0
    events = np.select([stretch > 2, stretch < -2, crossed], [-1, 1, 0], np.nan)
    return pd.Series(events).ffill().fillna(0)
