"""From the network's outputs to a position."""

import dataclasses

import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.contract import Contract
from zoo.hedging.features import full_hedge, within
from zoo.instruments.options import Call
from zoo.signature import Tensors


@dataclasses.dataclass(frozen=True)
class Quotes:
    """The closed form's delta, bent by the network's `outputs`.

    They scale the volatility and shift the delta's argument, so far from the money the hedge is
    the closed form's whatever was learned. Under costs they also give a band around that hedge
    inside which the position is left alone (Imaki et al., 2021). The position then need not pass
    through the network, and all dates go through it at once.
    """

    contract: Contract
    closed_form: bool
    features: Tensors
    outputs: Tensors

    def band(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the lowest and highest position to keep. Without costs they are one."""
        contract, outputs, side = self.contract, self.outputs, self._side
        full = full_hedge(contract, self.features)
        if self.closed_form:
            lower = upper = self._delta()
        else:
            # A put is a call less the underlying.
            parity = (1 - side) / 2 * self.features["share"][..., None]
            lower = upper = full * outputs["shift"] - parity * contract.legs[contract.traded]
        if contract.has_costs:
            width = full * self.relevance()[..., None]
            lower -= width * tf.nn.softplus(2 * outputs["below"] - 2)
            upper += width * tf.nn.softplus(2 * outputs["above"] - 2)
        if contract.has_limits:
            least, most = (limit.astype(np.float32) for limit in contract.limits)
            limits = tf.where(side > 0, least, -most), tf.where(side > 0, most, -least)
            lower, upper = (within(edge, *limits) for edge in (lower, upper))
        return lower, upper

    def saving(self, position: tf.Tensor) -> tf.Tensor:
        """Returns how much less it costs to take up the hedge from `position` than from none."""
        middle = 0.5 * tf.add(*self.band())
        spared = tf.abs(middle) - tf.abs(middle - position)
        return tf.reduce_sum(self.features["unit_costs"] * spared, -1)

    def call(self) -> Call:
        forward, strike = self.features["forward"], self.features["strike"]
        if "side" in self.features:
            is_own = self.features["side"] > 0
            forward, strike = tf.where(is_own, forward, strike), tf.where(is_own, strike, forward)
        return Call(forward, strike, self.features["deviation"], self.contract.is_lognormal)

    def relevance(self) -> tf.Tensor:
        """Vanishes far out of the money, where there is nothing to hedge or to charge for."""
        return tf.sigmoid(1.5 * self.features.get("side", 1.0) * self.features["moneyness"] + 2)

    def _delta(self) -> tf.Tensor:
        contract, features, outputs = self.contract, self.features, self.outputs
        option, scale = contract.option(), tf.exp(outputs["volatility"])
        sign, side = option.sign, self._side
        weights = sign * contract.legs[contract.traded]
        forward, strike, deviation = (term[..., None] for term in self.call()[:3])
        call = Call(forward, strike, deviation * scale, contract.is_lognormal)
        d1 = features["moneyness"][..., None] / scale + outputs["shift"]
        if call.is_lognormal:
            # Black's d1 for a leg that is received, and d2 for one that is paid.
            received = np.sign(np.where(weights, weights, sign * contract.legs.sum()))
            d1 += call.deviation * features.get("tilts", 0.5 * received)
        if contract.is_proxy:
            weights = features["beta"] * sign + features["beta_unit"] * outputs["beta"] + weights
        return option.delta(call, side * d1, ops) * side * features["share"][..., None] * weights

    @property
    def _side(self) -> tf.Tensor | float:
        return self.features["side"][..., None] if "side" in self.features else 1.0
