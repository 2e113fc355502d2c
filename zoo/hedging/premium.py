"""The premium, which leaves no arbitrage whatever was learned."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.policy import LEVEL_GAIN
from zoo.instruments.options import Call
from zoo.pricing.formulas import TINY
from zoo.signature import Tensors

# Each closed form's volatility before training. They part further where tails are heavy.
_LEVELS = np.array([0.9, 1.1])


class Premium(keras.layers.Layer):
    """A weighted mean of two closed forms, at deviations that do not depend on the strike.

    So it falls with the strike, is convex in it and keeps put-call parity. Each deviation is a
    positive sum of terms that grow with the life, so the premium does too. Costs and risk add such
    terms. What they cost an option that is sure to pay moves its strike in the seller's favour,
    which is all that parts a call and a put from parity.
    """

    def __init__(self, contract: Contract, config: HedgerConfig) -> None:
        super().__init__(name="premium")
        self._contract, self._config = contract, config
        count = 1 + contract.has_costs + {"variance": 0, "cvar": 1, "entropic": 2}[config.risk]
        # Logarithms, over LEVEL_GAIN: of each term's factor, then of the share, in each form.
        self.forms = self.add_weight((count + 1, len(_LEVELS)), "zeros", name="forms")
        self.markups = self.add_weight((2,), "zeros", name="markups")
        self.built = True

    def call(self, terms: Tensors) -> tf.Tensor:
        """Returns the premium of a sale from no position, in the type of the `terms`."""
        contract, gap = self._contract, terms["gap"]
        forms, markups = (tf.exp(LEVEL_GAIN * tf.cast(w, gap.dtype)) for w in self.weights)
        shares = forms[-1] / tf.reduce_sum(forms[-1])
        sizes, prices = tf.stack(self._sizes(terms)), []
        for form, level in enumerate(_LEVELS):
            deviation = level * tf.reduce_sum(forms[:-1, form, None, None] * sizes, 0)
            markup = markups[0] * terms["round_trip"] if contract.has_costs else 0.0
            if contract.is_incomplete and self._config.risk != "variance":
                markup += 0.1 * markups[1] * deviation
            call = _displaced(gap + markup, terms.get("base"), deviation)
            prices.append(shares[form] * contract.option().price(call, ops))
        return tf.add_n(prices)

    def _sizes(self, terms: Tensors) -> list[tf.Tensor]:
        """Returns the parts of a deviation, in money, at about the size that training finds."""
        config, life, step = self._config, terms["life_move"], terms["next_move"]
        sizes = [life]
        if self._contract.has_costs:
            sizes.append(0.2 * terms["round_trip"] * tf.sqrt(terms["days_left"]))
        if config.risk == "cvar":
            sizes.append(1.5 * step)
        elif config.risk == "entropic":
            aversion = config.risk_aversion / terms["notional"]
            sizes += [0.15 * aversion * tf.square(step), 0.01 * aversion * tf.square(life)]
        return sizes


def _displaced(gap: tf.Tensor, base: tf.Tensor | None, deviation: tf.Tensor) -> Call:
    """Returns a call that is `gap` in the money, on a price that moves as a lognormal `base` does.

    With no base it moves normally. The `deviation` is in money.
    """
    if base is None:
        return Call(gap, tf.zeros_like(gap), deviation, is_lognormal=False)
    size, rises = tf.abs(base) + TINY, base >= 0
    lead = tf.where(rises, gap, -gap)
    moving, fixed = tf.maximum(size, lead), tf.maximum(size - lead, 1e-12 * size)
    forward, strike = tf.where(rises, moving, fixed), tf.where(rises, fixed, moving)
    return Call(forward, strike, deviation / size, is_lognormal=True)
