"""Baselines that forecast the next move from the agents' features, and trade its sign."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from zoo.market.candles import Candles
from zoo.trading.days import TrainingDays
from zoo.trading.features import MARKET_FEATURES, Scaler, raw_features
from zoo.trading.requests import market_inputs
from zoo.training.seeds import derive_seed


def forecast_signs(
    kind: str, training: Candles, candles: Candles, rows: np.ndarray, seed: int
) -> np.ndarray:
    """Fits a `regression` or a `forest` to `training`, and returns its positions on `rows`."""
    scaler = Scaler(len(MARKET_FEATURES) + len(candles.fundamentals.columns))
    days = TrainingDays.of(training, scaler, cost=0.0, adapt=True)
    model = LinearRegression()
    if kind == "forest":
        model = RandomForestRegressor(
            50, min_samples_leaf=20, max_features="sqrt", random_state=derive_seed(seed, kind)
        )
    model.fit(days.features.astype(float), days.ledger.moves)
    raw, _ = raw_features(**market_inputs(candles, rows))
    return np.sign(model.predict(scaler(raw).numpy().astype(float))).astype(int)
