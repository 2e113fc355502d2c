"""The deep hedger, as it is served."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.features import describe, premium_terms, with_position, within
from zoo.hedging.history import may_need_mending, mended
from zoo.hedging.implied import HIGHEST
from zoo.hedging.legacy import MarketState as LegacyMarketState
from zoo.hedging.legacy import legacy_premium
from zoo.hedging.market_state import MarketState
from zoo.hedging.policy import Policy
from zoo.hedging.premium import Premium
from zoo.hedging.quotes import Quotes
from zoo.instruments import Right
from zoo.signature import Rule, ServedModel, Tensors

# Squares of larger or smaller prices would not fit in float32.
LARGEST_PRICE = 1e10
SMALLEST_PRICE = 1e-10
LONGEST_CONTRACT = 10_000


@keras.saving.register_keras_serializable("commodity_zoo")
class Hedger(ServedModel):
    """Gives the hedge and premium of a call and a put at any strike and life, from raw prices.

    It follows the global approach of Fecamp, Mikael and Warin (2020): one network for all dates,
    trained on the error at expiry. `zoo.hedging.fit_hedger` builds and trains it.

    Args:
        contract: A `Contract`, as on the card.
        settings: A `HedgerConfig` as a dict, with its `history_length` settled.
        legacy: Whether it was stored by release 0.1, whose files do not say so. Such a hedger
            answers for one right, and takes a history as it comes.
        takes_implied_vol: Whether a request has an `implied_vol`.
    """

    kind = "hedger"

    def __init__(
        self,
        contract: dict[str, Any],
        settings: dict[str, Any],
        name: str = "hedger",
        legacy: bool = True,
        takes_implied_vol: bool = False,
    ) -> None:
        super().__init__(name=name)
        self.legacy, self.takes_implied_vol = legacy, takes_implied_vol
        self.contract, self.settings = Contract.from_card(contract), HedgerConfig(**settings)
        self.learned = learned = self.contract if legacy else self.contract.as_call()
        reader, length = LegacyMarketState if legacy else MarketState, self.settings.history_length
        self.market = reader(learned, length, self.settings.horizon)
        inputs = reader.feature_count(learned, length)
        self.policy = Policy(learned, self.settings, inputs, legacy=legacy)
        if not legacy:
            self.premium = Premium(learned, self.settings)
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {
            "contract": self.contract.to_card(),
            "settings": self.settings.to_dict(),
            **{name: getattr(self, name) for name in ("name", "legacy", "takes_implied_vol")},
        }

    def describe(self) -> dict[str, Any]:
        shown = ("history_length", "horizon", "risk", "risk_aversion", "cvar_level")
        later = {
            "mends_history": True,
            "other_right": self._other_right,
            "takes_implied_vol": self.takes_implied_vol,
        }
        return {
            **self.contract.to_card(),
            **{name: getattr(self.settings, name) for name in shown},
            **({} if self.legacy else later),
        }

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        contract = self.contract
        shapes = {
            "history": [None, self.settings.history_length, len(contract.assets)],
            "strike": [None],
            "days_left": [None],
            "position": [None, len(contract.instruments)],
            **({"average": [None]} if contract.option().averages else {}),
            **({"contract_days": [None]} if contract.months else {}),
            **({"implied_vol": [None]} if self.takes_implied_vol else {}),
        }
        return {
            name: tf.TensorSpec(shape, tf.int32 if "days" in name else tf.float32, name)
            for name, shape in shapes.items()
        }

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        history, days_left, horizon = inputs["history"], inputs["days_left"], self.settings.horizon
        amounts = [tf.reshape(value, [-1]) for value in inputs.values() if value.dtype.is_floating]
        floor = np.where(self.contract.is_log, SMALLEST_PRICE, -np.inf).astype(np.float32)
        rules = [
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
        if (days := inputs.get("contract_days")) is not None:
            message = f"contract_days must be from days_left to {LONGEST_CONTRACT}"
            rules.append((tf.reduce_all((days >= days_left) & (days <= LONGEST_CONTRACT)), message))
        if (implied := inputs.get("implied_vol")) is not None:
            message = (
                f"implied_vol must be a fraction up to {HIGHEST:g}, such as 0.45, or 0 for none"
            )
            rules.append((tf.reduce_all((implied >= 0) & (implied <= HIGHEST)), message))
        return rules

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        contract, history = self.learned, inputs["history"]
        position, days_left = inputs["position"][None], inputs["days_left"][None]
        known = {name: inputs[name] for name in ("contract_days", "implied_vol") if name in inputs}
        state = self.market(self._mended(history), days_left, **known)
        if not self.legacy:
            # Its own right and the other one go through together, in the place of two dates.
            state = {name: tf.concat([x, x], int(name == "features")) for name, x in state.items()}
            state["side"] = float(self.contract.option().right) * tf.constant([[1.0], [-1.0]])
        covariance, today = self.market.covariance.value, history[None, :, -1]
        state = {**inputs, **state}
        features = describe(contract, state, covariance, today, inputs["strike"], days_left)
        if self.settings.position_input:
            features["inputs"] = with_position(contract, features, position)
        outputs = self.policy(features["inputs"])
        quotes = Quotes(contract, self.settings.closed_form, features, outputs)
        lower, upper = quotes.band()
        hedge = within(position, lower, upper) if contract.has_costs else lower
        if self.legacy:
            return {"hedge": hedge[0], "premium": tf.nn.relu(legacy_premium(quotes, position)[0])}
        # In float32, the difference of Black's two terms would not quite be convex.
        terms = premium_terms(contract, state, features, days_left)
        premium = self.premium.call({name: tf.cast(x, tf.float64) for name, x in terms.items()})
        premium = tf.cast(premium, tf.float32)
        premium = tf.nn.relu(premium - quotes.saving(position) if contract.has_costs else premium)
        other = {f"{self._other_right}_hedge": hedge[1], f"{self._other_right}_premium": premium[1]}
        return {"hedge": hedge[0], "premium": premium[0], **other}

    @property
    def _other_right(self) -> str:
        return Right(-self.contract.option().right).name.lower()

    def _mended(self, history: tf.Tensor) -> tf.Tensor:
        if self.legacy or self.settings.history_length == 1:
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
            "contract_days": settings.horizon + np.array([5, 40]),
            "implied_vol": np.array([0.4, 0.0]),
        }
        specs = self.input_specs().items()
        return {name: request[name].astype(spec.dtype.as_numpy_dtype) for name, spec in specs}
