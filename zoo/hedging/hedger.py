"""The deep hedger, as it is served."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.features import describe, with_position, within
from zoo.hedging.history import may_need_mending, mended
from zoo.hedging.market_state import MarketState
from zoo.hedging.policy import Policy
from zoo.hedging.quotes import Quotes
from zoo.signature import Rule, ServedModel, Tensors

# Squares of larger or smaller prices would not fit in float32.
LARGEST_PRICE = 1e10
SMALLEST_PRICE = 1e-10


@keras.saving.register_keras_serializable("commodity_zoo")
class Hedger(ServedModel):
    """Gives the hedge and premium of an option at any strike and life, from raw prices.

    It follows the global approach of Fecamp, Mikael and Warin (2020): one network for all dates,
    trained on the error at expiry. `zoo.hedging.fit_hedger` builds and trains it.

    Args:
        contract: A `Contract`, as on the card.
        settings: A `HedgerConfig` as a dict, with its `history_length` settled.
        mends_history: Whether stray prints and flat stretches are taken out of a request's
            history. Hedgers stored by release 0.1.1 take it as it comes.
    """

    kind = "hedger"

    def __init__(
        self,
        contract: dict[str, Any],
        settings: dict[str, Any],
        name: str = "hedger",
        mends_history: bool = False,
    ) -> None:
        super().__init__(name=name)
        self.mends_history = mends_history
        self.contract = Contract.from_card(contract)
        self.settings = HedgerConfig(**settings)
        self.market = MarketState(
            self.contract, self.settings.history_length, self.settings.horizon
        )
        self.policy = Policy(self.contract, self.settings)
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {
            "contract": self.contract.to_card(),
            "settings": self.settings.to_dict(),
            "name": self.name,
            "mends_history": self.mends_history,
        }

    def describe(self) -> dict[str, Any]:
        shown = ("history_length", "horizon", "risk", "risk_aversion", "cvar_level")
        return {
            **self.contract.to_card(),
            **{name: getattr(self.settings, name) for name in shown},
            **({"mends_history": True} if self.mends_history else {}),
        }

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        contract = self.contract
        shapes = {
            "history": [None, self.settings.history_length, len(contract.assets)],
            "strike": [None],
            "days_left": [None],
            "position": [None, len(contract.instruments)],
            **({"average": [None]} if contract.option().averages else {}),
        }
        return {
            name: tf.TensorSpec(shape, tf.int32 if name == "days_left" else tf.float32, name)
            for name, shape in shapes.items()
        }

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        history, days_left, horizon = inputs["history"], inputs["days_left"], self.settings.horizon
        amounts = [tf.reshape(value, [-1]) for value in inputs.values() if value.dtype.is_floating]
        floor = np.where(self.contract.is_log, SMALLEST_PRICE, -np.inf).astype(np.float32)
        return [
            (
                tf.reduce_all((days_left >= 1) & (days_left <= horizon)),
                f"days_left must be from 1 to {horizon}, the horizon of the model",
            ),
            (
                tf.reduce_max(tf.abs(tf.concat(amounts, 0))) <= LARGEST_PRICE,
                f"prices, strikes and positions must be within {LARGEST_PRICE:.0e} of zero",
            ),
            (
                tf.reduce_all(history[:, -1] >= floor),
                "the last price in history must be above zero for an asset with log returns; "
                "train the generator with `returns=difference`",
            ),
        ]

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        contract, history = self.contract, inputs["history"]
        position, days_left = inputs["position"][None], inputs["days_left"][None]
        state = {**inputs, **self.market(self._mended(history), days_left)}
        covariance, today = self.market.covariance.value, history[None, :, -1]
        features = describe(contract, state, covariance, today, inputs["strike"], days_left)
        if self.settings.position_input:
            features["inputs"] = with_position(contract, features, position)
        outputs = self.policy(features["inputs"])
        quotes = Quotes(contract, self.settings.closed_form, features, outputs)
        lower, upper = quotes.band()
        hedge = within(position, lower, upper) if contract.has_costs else lower
        premium = quotes.premiums(position)["premium"]
        # Far out of the money, rounding can leave a difference of two terms just below zero.
        return {"hedge": hedge[0], "premium": tf.nn.relu(premium[0])}

    def _mended(self, history: tf.Tensor) -> tf.Tensor:
        if not self.mends_history or self.settings.history_length == 1:
            return history
        return tf.cond(
            may_need_mending(history, self.contract.is_log, keras.ops),
            lambda: mended(history, self.contract.is_log, self.market.volatilities(), keras.ops),
            lambda: history,
        )

    def example_inputs(self) -> dict[str, np.ndarray]:
        contract, settings = self.contract, self.settings
        covariance, typical = self.market.covariance.numpy(), np.array(contract.typical_prices)
        shape = (2, settings.history_length, len(contract.assets))
        walk = np.random.default_rng(0).normal(0, np.diag(covariance) ** 0.5, shape).cumsum(1)
        walk -= walk[:, -1:]
        history = np.where(
            contract.is_log, typical * np.exp(walk * contract.is_log), typical + walk
        )
        money = history[:, -1] @ contract.legs
        request = {
            "history": history,
            "strike": money * [1.0, 1.05],
            "days_left": np.array([settings.horizon, (settings.horizon + 1) // 2]),
            "position": np.zeros((2, len(contract.instruments))),
            "average": money,
        }
        specs = self.input_specs().items()
        return {name: request[name].astype(spec.dtype.as_numpy_dtype) for name, spec in specs}
