"""A run of decision days as the agents meet them: features, and the ledger in volatilities."""

import dataclasses
from typing import Self

import numpy as np
import tensorflow as tf

from zoo.market.candles import Candles
from zoo.trading.features import Scaler, raw_features
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import POSITIONS, market_inputs, training_rows
from zoo.trading.trader import best_actions

# A larger move is scaled down to this, so that one bad print cannot swamp the squared loss.
MAX_MOVE = 10.0


@dataclasses.dataclass(frozen=True, eq=False)
class TrainingDays:
    """The decisions whose outcome lies inside the training window.

    Attributes:
        rows: Their places in the candles.
        features: `[days, width]`.
        scale: What a reward of 1 is worth on each day, in price units.
        ledger: In units of `scale`.
        choices: `[days, 3]`: the position that each action takes.
    """

    rows: np.ndarray
    features: np.ndarray
    scale: np.ndarray
    ledger: Ledger
    choices: np.ndarray

    @classmethod
    def of(cls, candles: Candles, scaler: Scaler, cost: float | None, *, adapt: bool) -> Self:
        """Reads the candles, and fits the scaler to them if `adapt`."""
        rows = training_rows(candles)
        raw, volatility = raw_features(**tensors(candles, rows))
        if adapt:
            scaler.adapt(raw.numpy())
        ledger = Ledger.of(candles, rows, cost)
        largest = np.maximum(np.abs(ledger.moves), ledger.costs)
        scale = np.maximum(volatility.numpy(), largest / MAX_MOVE)
        amounts = ("moves", "costs", "roll_costs", "closing_costs")
        scaled = dataclasses.replace(ledger, **{k: getattr(ledger, k) / scale for k in amounts})
        return cls(rows, scaler(raw).numpy(), scale, scaled, own_choices(candles)[rows])

    def score(self, values: tf.Tensor, margin: float) -> np.ndarray:
        """Returns each member's Sharpe ratio from acting on its values `[members, days, 3]`."""
        actions = actions_by_position(values, self.ledger.costs + margin, self.choices)
        return self.ledger.sharpe(follow(positions_taken(actions, self.choices)))


def own_choices(candles: Candles) -> np.ndarray:
    """Returns the usual meaning of the actions on each row: short, flat and long."""
    return np.tile(POSITIONS, (len(candles), 1))


def tensors(candles: Candles, rows: np.ndarray) -> dict[str, tf.Tensor]:
    return {name: tf.constant(value) for name, value in market_inputs(candles, rows).items()}


def actions_by_position(values: tf.Tensor, toll: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Returns each member's action if it begins a day short, flat or long: `[members, days, 3]`."""
    held = np.array(POSITIONS, np.float32)[:, None]
    toll, choices = toll.astype(np.float32)[:, None, None], choices.astype(np.float32)[:, None]
    return best_actions(values[:, :, None], toll, choices, held).numpy()


def positions_taken(actions: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Turns `actions_by_position` into targets for `follow`: `[days, members, 3]`."""
    return np.take_along_axis(choices[None], actions, axis=2).swapaxes(0, 1)
