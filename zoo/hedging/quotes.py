"""From the network's outputs to a position and a premium."""

import dataclasses

import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.contract import Contract
from zoo.hedging.features import full_hedge, within
from zoo.instruments.options import Call
from zoo.pricing.formulas import TINY
from zoo.signature import Tensors


@dataclasses.dataclass(frozen=True)
class Quotes:
    """The closed form, bent by the network's `outputs`.

    They scale the volatility and shift the delta's argument. So the premium is never below the
    intrinsic value, and far from the money the hedge is the closed form's whatever was learned.
    Under costs they also give a band around that hedge inside which the position is left alone
    (Imaki et al., 2021). The position then need not pass through the network, and all dates
    go through it at once.
    """

    contract: Contract
    closed_form: bool
    features: Tensors
    outputs: Tensors

    def band(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the lowest and highest position to keep. Without costs they are one."""
        contract, outputs = self.contract, self.outputs
        full = full_hedge(contract, self.features)
        lower = upper = self._delta() if self.closed_form else full * outputs["shift"]
        if contract.has_costs:
            width = full * self._relevance()[..., None]
            lower -= width * tf.nn.softplus(2 * outputs["below"] - 2)
            upper += width * tf.nn.softplus(2 * outputs["above"] - 2)
        if contract.min_position or contract.max_position:
            limits = [limit.astype(np.float32) for limit in contract.limits]
            lower, upper = (within(edge, *limits) for edge in (lower, upper))
        return lower, upper

    def premiums(self, position: tf.Tensor) -> Tensors:
        """Returns the `premium` and, under CVaR, the `threshold` at which the tail begins."""
        features, outputs, option = self.features, self.outputs, self.contract.option()
        output = outputs["volatility"][..., 0]
        call = Call(*self._terms(), self.contract.is_lognormal)
        if self.closed_form:
            value = option.price(call._replace(deviation=call.deviation * tf.exp(output)), ops)
        else:
            time_value = features["life_move"] * tf.nn.softplus(output - 1)
            value = option.pays(call.forward - call.strike, ops) + time_value
        if self.contract.has_costs:
            lower, upper = self.band()
            hedge, middle = within(position, lower, upper), 0.5 * (lower + upper)
            # Trade to the band today and close in the end. Inside the band, the cost of being off
            # its middle grows until at the edge it is worth trading.
            adrift = tf.square(hedge - middle) / tf.maximum(upper - lower, TINY)
            traded = tf.stop_gradient(tf.abs(hedge - position) + adrift + tf.abs(middle))
            value += tf.reduce_sum(features["unit_costs"] * traded, -1)
        if "loading" not in outputs:
            return {"premium": value}
        unit = features["life_move"] * self._relevance()
        amounts = {"premium": value + unit * tf.nn.softplus(2 * outputs["loading"][..., 0] - 2)}
        if "threshold" in outputs:
            amounts["threshold"] = value + unit * outputs["threshold"][..., 0]
        return amounts

    def _delta(self) -> tf.Tensor:
        contract, features, outputs = self.contract, self.features, self.outputs
        option, scale = contract.option(), tf.exp(outputs["volatility"])
        sign = option.sign
        weights = sign * contract.legs[contract.traded]
        forward, strike, deviation = (term[..., None] for term in self._terms())
        call = Call(forward, strike, deviation * scale, contract.is_lognormal)
        d1 = features["moneyness"][..., None] / scale + outputs["shift"]
        if call.is_lognormal:
            # Black's d1 for a leg that is received, and d2 for one that is paid.
            sides = np.sign(np.where(weights, weights, sign * contract.legs.sum()))
            d1 += call.deviation * features.get("tilts", 0.5 * sides)
        if contract.is_proxy:
            weights = features["beta"] * sign + features["beta_unit"] * outputs["beta"] + weights
        return option.delta(call, d1, ops) * features["share"][..., None] * weights

    def _terms(self) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        return self.features["forward"], self.features["strike"], self.features["deviation"]

    def _relevance(self) -> tf.Tensor:
        """Vanishes far out of the money, where there is nothing to hedge or to charge for."""
        return tf.sigmoid(1.5 * self.features["moneyness"] + 2)
