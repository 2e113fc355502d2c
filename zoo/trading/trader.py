"""The exported trading ensemble: raw candles in, a position out."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from numpy.typing import ArrayLike

from zoo.market.candles import Candles
from zoo.signature import Rule, ServedModel, Tensors
from zoo.trading.config import TraderConfig
from zoo.trading.features import MARKET_FEATURES, Scaler, raw_features
from zoo.trading.ledger import unit_cost
from zoo.trading.network import ACTIONS, StackedNetwork
from zoo.trading.requests import HISTORY_LENGTH, MAX_INPUT, POSITIONS, answerable, market_inputs

_POSITIONS = np.array(POSITIONS, np.float32)


def _best_actions(values: tf.Tensor, cost: Any, choices: Any, held: Any) -> tf.Tensor:
    """Picks the action whose value is highest after paying `cost` for each unit that it trades."""
    return tf.argmax(values - cost * tf.abs(choices - held), axis=-1, output_type=tf.int32)


def best_positions(values: tf.Tensor, cost: ArrayLike, choices: ArrayLike) -> np.ndarray:
    """Returns each member's targets for `follow`, `[days, members, 3]`.

    Args:
        values: Of each action, `[members, days, actions]`.
        cost: Of each unit traded, `[days]`.
        choices: The position that each action takes, `[days, actions]` or `[actions]`.
    """
    costs = np.asarray(cost, np.float32)[:, None, None]
    options = np.array(choices, np.float32, ndmin=2)
    actions = _best_actions(values[:, :, None], costs, options[:, None], _POSITIONS[:, None])
    return np.take_along_axis(options[None], actions.numpy(), axis=2).swapaxes(0, 1).astype(int)


@keras.saving.register_keras_serializable(package="zoo")
class Trader(ServedModel):
    """Filtered-Thresholding over Q-learning agents, as in "DRL for Gas Trading".

    Features, scaling, the agents and their vote are all inside. `fit_trader` builds one.

    Args:
        settings: A `TraderConfig` as a dict.
        asset: The market's name.
        fundamentals: Names of the series in that input, in order.
        closes_only: Whether it was trained on closes alone.
    """

    kind = "trader"

    def __init__(
        self, settings: dict[str, Any], asset: str, fundamentals: Sequence[str], closes_only: bool
    ) -> None:
        super().__init__(name="trader")
        self.config = TraderConfig(**settings)
        self.asset, self.fundamentals, self.closes_only = asset, tuple(fundamentals), closes_only
        self.scaler = Scaler(len(MARKET_FEATURES) + len(fundamentals))
        self.network = StackedNetwork(
            members=self.config.members,
            width=self.scaler.width,
            hidden=self.config.hidden,
            duelling=self.config.agent == "apex",
        )
        self.kept = self.add_weight(
            shape=(self.config.members,), initializer="ones", trainable=False, name="kept"
        )
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {
            "settings": self.config.to_dict(),
            "asset": self.asset,
            "fundamentals": list(self.fundamentals),
            "closes_only": self.closes_only,
        }

    def describe(self) -> dict[str, Any]:
        return {
            "assets": [self.asset],
            "history_length": HISTORY_LENGTH,
            "fundamentals": list(self.fundamentals),
            "derived": list(self.config.derived),
            "closes_only": self.closes_only,
            "cost": self.config.cost,
            "agent": self.config.agent,
            "members": self.config.members,
            "members_kept": int(self.kept.numpy().sum()),
        }

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        specs = {
            "candles": tf.TensorSpec([None, HISTORY_LENGTH, 5], tf.float32),
            "open": tf.TensorSpec([None], tf.float32),
            "position": tf.TensorSpec([None], tf.int32),
        }
        if self.fundamentals:
            shape = [None, HISTORY_LENGTH, len(self.fundamentals)]
            specs["fundamentals"] = tf.TensorSpec(shape, tf.float32)
        return specs

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        position, candles = inputs["position"], inputs["candles"]
        largest = tf.maximum(tf.reduce_max(tf.abs(candles)), tf.reduce_max(tf.abs(inputs["open"])))
        return [
            (tf.reduce_all((position >= -1) & (position <= 1)), "position must be -1, 0 or 1"),
            (tf.reduce_min(candles[:, :, 4]) >= 0, "volume must not be negative"),
            (largest <= MAX_INPUT, f"prices and volumes must be at most {MAX_INPUT:g} in size"),
        ]

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        position = inputs.pop("position")
        features, cost = self.observe(**inputs)
        held = tf.cast(position, tf.float32)[:, None]
        actions = _best_actions(self.network(features), cost[:, None], _POSITIONS, held)
        return self.vote(actions, position)

    def observe(self, **market: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the features, and the cost and margin of a unit traded, in volatilities."""
        raw, volatility = raw_features(**market)
        cost = unit_cost(market["open"], self.config.cost)
        return self.scaler(raw), cost / volatility + self.config.margin

    def vote(self, actions: Any, held: Any) -> Tensors:
        """Takes the action `[members, ...]` that enough kept agents agree on, or else holds."""
        kept = tf.reshape(self.kept, [-1] + [1] * len(actions.shape))
        votes = tf.reduce_sum(tf.one_hot(actions, ACTIONS) * kept, axis=0) / tf.reduce_sum(kept)
        # Half an agent in a thousand, so that rounding never turns a tie into a majority.
        agreed = tf.reduce_max(votes, axis=-1) > self.config.threshold + 5e-4
        winner = tf.argmax(votes, axis=-1, output_type=tf.int32) - 1
        return {"target": tf.where(agreed, winner, held), "votes": votes}

    def decide(
        self, candles: Candles, rows: np.ndarray, choices: pd.DataFrame | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns targets for `follow`, the ensemble's and the members' `[days, members, 3]`.

        Args:
            candles: With the trader's fundamentals. While one is missing, all are flat.
            choices: By date, the positions of three rules, if the actions are rules to follow.
        """
        known = answerable(candles)[rows]
        members = np.zeros((len(rows), self.config.members, ACTIONS), int)
        if known.any():
            features, cost = self.observe(**market_inputs(candles, rows[known]))
            options = POSITIONS if choices is None else choices.loc[candles.dates[rows[known]]]
            members[known] = best_positions(self.network(features), cost, options)
        return self.vote(members.swapaxes(0, 1) + 1, POSITIONS)["target"].numpy(), members

    def example_inputs(self) -> dict[str, np.ndarray]:
        random = np.random.default_rng(0)
        ticks = 50 + random.normal(0, 0.4, (2, HISTORY_LENGTH * 6 + 1)).cumsum(axis=1).round(2)
        days = ticks[:, :-1].reshape(2, HISTORY_LENGTH, 6)
        volume = random.integers(1000, 5000, days.shape[:2])
        bars = [days[..., 0], days.max(axis=2), days.min(axis=2), days[..., -1], volume]
        if self.closes_only:
            bars = [*[days[..., -1]] * 4, 0 * volume]
        inputs = {"candles": np.stack(bars, axis=2), "open": ticks[:, -1]}
        if self.fundamentals:
            shape = (2, HISTORY_LENGTH, len(self.fundamentals))
            inputs["fundamentals"] = random.normal(size=shape).round(2)
        floats = {name: value.astype(np.float32) for name, value in inputs.items()}
        return {**floats, "position": np.array([0, 1], dtype=np.int32)}
