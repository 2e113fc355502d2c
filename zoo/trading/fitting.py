"""Fits a trading ensemble to candles, and filters its members."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from zoo.market.candles import Candles
from zoo.trading.config import TraderConfig
from zoo.trading.days import TrainingDays
from zoo.trading.learner import Learner
from zoo.trading.trader import Trader
from zoo.training.cache import compiled
from zoo.training.monitor import Monitor

ROLLING_CHECKS = 4


def converged(scores: np.ndarray, fall_back: float) -> np.ndarray:
    """Marks the members whose rolling training score rose and has stayed near its peak.

    Args:
        scores: `[checks, members]`, the untrained networks first.
        fall_back: The share of its rise that a member may give back.
    """
    rolling = pd.DataFrame(scores[1:]).rolling(min(ROLLING_CHECKS, len(scores) - 1)).mean()
    peak, last = rolling.max().to_numpy(), rolling.to_numpy()[-1]
    rise = peak - scores[0]
    return (rise > 0) & (peak - last <= fall_back * rise)


def fit(
    config: TraderConfig,
    candles: Candles,
    seed: int,
    monitor: Monitor,
    choices: pd.DataFrame | None = None,
    pretraining: Candles | None = None,
) -> Trader:
    """Trains on every row. The members' training scores go to `monitor.curves["members"]`.

    Args:
        candles: With the derived features already among their fundamentals.
        choices: By date, the positions of three rules, to learn which to follow.
        pretraining: Generated candles to train on first.
    """
    trader = Trader(config.to_dict(), candles.name, list(candles.fundamentals), candles.closes_only)
    days = TrainingDays.of(candles, trader.scaler, config.cost, adapt=True)
    if choices is not None:
        days = dataclasses.replace(days, choices=choices.loc[days.ledger.dates].to_numpy())

    def learn(days: TrainingDays, monitor: Monitor, start: Any) -> tuple[Any, np.ndarray]:
        # Two are kept, since a study may alternate between all features and prices alone.
        with compiled(Learner, config, trader.scaler.width, kept=2) as learner:
            return learner.fit(days, seed, monitor, start)

    start = None
    if pretraining is not None:
        folder = monitor.directory and monitor.directory / "pretraining"
        earlier = dataclasses.replace(monitor, directory=folder, curves={})
        start, _ = learn(_generated_days(pretraining, trader), earlier, None)
    weights, scores = learn(days, monitor, start)
    trader.network.set_weights(weights)
    kept = converged(scores, config.fall_back)
    # If no member stands out from the rest, there is no ground for dropping any.
    trader.kept.assign(np.where(kept.any(), kept, True).astype(np.float32))
    monitor.curves["members"] = {
        "step": [0, *monitor.curves[config.agent]["step"]],
        **{f"agent_{member}": curve.tolist() for member, curve in enumerate(scores.T)},
    }
    return trader


def _generated_days(generated: Candles, trader: Trader) -> TrainingDays:
    """What a generator does not produce, such as volume, stays at its training mean."""
    blank = pd.DataFrame(0.0, generated.dates, list(trader.fundamentals))
    generated = dataclasses.replace(generated, fundamentals=blank)
    days = TrainingDays.of(generated, trader.scaler, trader.config.cost, adapt=False)
    return dataclasses.replace(days, features=days.features * (np.ptp(days.features, axis=0) > 0))
