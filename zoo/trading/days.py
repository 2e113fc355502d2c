"""A run of decision days as the agents meet them: features, and the ledger in volatilities."""

import dataclasses
from typing import Self

import numpy as np
import tensorflow as tf

from zoo.market.candles import Candles
from zoo.trading.features import Scaler, raw_features
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import POSITIONS, market_inputs, training_rows
from zoo.trading.trader import best_positions

# A larger move is scaled down to this, so that one bad print cannot swamp the squared loss.
MAX_MOVE = 10.0


@dataclasses.dataclass(frozen=True, eq=False)
class TrainingDays:
    """The decisions whose outcome lies inside the training window.

    Attributes:
        features: `[days, width]`.
        scale: What a reward of 1 is worth on each day, in price units.
        ledger: In units of `scale`.
        choices: `[days, 3]`: the position that each action takes.
    """

    features: np.ndarray
    scale: np.ndarray
    ledger: Ledger
    choices: np.ndarray

    @classmethod
    def of(cls, candles: Candles, scaler: Scaler, cost: float | None, *, adapt: bool) -> Self:
        """Reads the candles, and fits the scaler to them if `adapt`."""
        rows = training_rows(candles)
        raw, volatility = raw_features(**market_inputs(candles, rows))
        if adapt:
            scaler.adapt(raw.numpy())
        ledger = Ledger.of(candles, rows, cost)
        largest = np.maximum(np.abs(ledger.moves), ledger.costs)
        scale = np.maximum(volatility.numpy(), largest / MAX_MOVE)
        amounts = ("moves", "costs", "roll_costs", "closing_costs")
        scaled = dataclasses.replace(ledger, **{k: getattr(ledger, k) / scale for k in amounts})
        return cls(scaler(raw).numpy(), scale, scaled, np.tile(POSITIONS, (len(rows), 1)))

    def score(self, values: tf.Tensor, margin: float) -> np.ndarray:
        """Returns each member's Sharpe ratio from acting on its values `[members, days, 3]`."""
        targets = best_positions(values, self.ledger.costs + margin, self.choices)
        return self.ledger.sharpe(follow(targets))
