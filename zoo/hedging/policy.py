"""The trained part of the hedger: from the state of the market to a position and a premium."""

import itertools
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.hedging import closed_forms, ledger
from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.market_state import State, feature_count

Tensors = dict[str, tf.Tensor]
# Standard deviations from the money beyond which nothing is left to tell apart.
FAR = 30.0
# The last layer's biases set overall levels, such as the volatility's, and move this much faster.
LEVEL_GAIN = 6.0


class Policy(keras.layers.Layer):
    """A small network that bends the closed form.

    It scales the volatility and shifts the delta's argument. So the premium is never below the
    intrinsic value, and far from the money the hedge is the closed form's whatever was learned.
    Under costs it also gives a band around that hedge inside which the position is left alone
    (Imaki et al., 2021). The position then need not pass through the network, and all dates
    go through it at once.

    Tensors are `[dates, options, ...]`, but the network runs on `[units, dates x options]`,
    which is faster for narrow layers.
    """

    def __init__(self, contract: Contract, config: HedgerConfig, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._contract, self._config = contract, config
        count = len(contract.instruments)
        sizes = {
            "volatility": 1,
            "shift": count,
            "beta": count * (contract.is_proxy and config.closed_form),
            "below": count * contract.has_costs,
            "above": count * contract.has_costs,
            "loading": int(contract.has_costs or config.risk != "variance"),
            "threshold": int(config.risk == "cvar"),
        }
        self.heads = tuple((name, size) for name, size in sizes.items() if size)
        inputs = feature_count(contract, config.history_length) + 2 + count * config.position_input
        widths = [inputs, *config.hidden_units, sum(sizes.values())]
        self.kernels, self.biases = [], []
        for index, (fan_in, units) in enumerate(itertools.pairwise(widths)):
            self.kernels.append(self.add_weight((units, fan_in), "zeros", name=f"kernel_{index}"))
            self.biases.append(self.add_weight((units, 1), "zeros", name=f"bias_{index}"))
        self.built = True

    def initialise(self, seed: int) -> None:
        """Draws the hidden layers. The last starts at zero, which gives the closed form."""
        random = np.random.default_rng(seed)
        for weight in self.weights:
            weight.assign(np.zeros(weight.shape))
        for kernel in self.kernels[:-1]:
            kernel.assign(random.normal(0, (2 / kernel.shape[1]) ** 0.5, kernel.shape))

    def frame(
        self,
        state: State,
        covariance: tf.Tensor,
        prices: tf.Tensor,
        strike: tf.Tensor,
        days_left: tf.Tensor,
        average: tf.Tensor,
    ) -> Tensors:
        """Sets out the option in the closed form's terms. Nothing here is trained."""
        contract = self._contract
        days = tf.cast(days_left, tf.float32) + tf.zeros_like(state["volatility"])
        if contract.payoff == "asian":
            fixings = tf.minimum(days, contract.averaging_days)
            weights, strike = ledger.unfixed_part(contract, strike, fixings, average)
            share = fixings / contract.averaging_days
            days = closed_forms.averaging_time(days, fixings)
        else:
            weights, strike = contract.sign * contract.legs, contract.sign * strike
            share = tf.ones_like(days)
        extras: Tensors = {name: state[name] for name in ("beta", "beta_unit") if name in state}
        if contract.is_lognormal:
            call = closed_forms.kirk(prices * weights, strike, covariance)
            forward, strike = call.forward, call.strike
            gap = tf.math.log(forward) - tf.math.log(strike)
            volatility = call.volatility * state["volatility"]
            if contract.payoff == "spread" and not contract.is_proxy:
                tilts = closed_forms.kirk_tilts(call, covariance)
                extras["tilts"] = ledger.of_instruments(contract, tilts)
        else:
            forward, volatility = tf.reduce_sum(prices * weights, -1), share * state["daily_move"]
            strike += tf.zeros_like(forward)
            gap = forward - strike
        deviation = volatility * tf.sqrt(days)
        moneyness = tf.clip_by_value(gap / deviation, -FAR, FAR)
        distance = [2 * tf.tanh(0.4 * moneyness), 3 - 8 / (2 + tf.abs(moneyness))]
        return {
            **extras,
            "inputs": tf.concat([state["features"], tf.stack(distance)], 0),
            "forward": forward,
            "strike": strike,
            "deviation": deviation,
            "moneyness": moneyness,
            "share": share,
            "life_move": share * state["daily_move"] * tf.sqrt(days),
            "unit_costs": ledger.unit_costs(contract, prices),
        }

    def network(self, frame: Tensors, position: tf.Tensor | None) -> Tensors:
        """Returns the network's outputs by name. It needs `position` under `position_input`."""
        values = frame["inputs"]
        if self._config.position_input:
            held = within(position / (self._units(frame) + closed_forms.TINY), -2.0, 2.0)
            values = tf.concat([values, tf.transpose(held, [2, 0, 1])], 0)
        width, dates, _ = values.shape
        values = tf.reshape(values, [width, -1])
        for kernel, bias in zip(self.kernels[:-1], self.biases[:-1], strict=True):
            values = tf.nn.relu(tf.matmul(kernel.value, values) + bias.value)
        gain = LEVEL_GAIN if self._config.closed_form else 1.0
        values = tf.matmul(self.kernels[-1].value, values) + gain * self.biases[-1].value
        names, sizes = zip(*self.heads, strict=True)
        heads = tf.split(tf.reshape(values, [sum(sizes), dates, -1]), list(sizes))
        outputs = [tf.transpose(head, [1, 2, 0]) for head in heads]
        return dict(zip(names, outputs, strict=True))

    def band(self, frame: Tensors, outputs: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the lowest and highest position to keep. Without costs they are one."""
        contract = self._contract
        if self._config.closed_form:
            lower = upper = self._delta(frame, outputs)
        else:
            lower = upper = self._units(frame) * outputs["shift"]
        if contract.has_costs:
            width = self._units(frame) * _relevance(frame)[..., None]
            lower -= width * tf.nn.softplus(2 * outputs["below"] - 2)
            upper += width * tf.nn.softplus(2 * outputs["above"] - 2)
        if contract.min_position or contract.max_position:
            limits = [limit.astype(np.float32) for limit in contract.limits]
            lower, upper = (within(edge, *limits) for edge in (lower, upper))
        return lower, upper

    def premiums(self, frame: Tensors, outputs: Tensors, position: tf.Tensor) -> Tensors:
        """Returns the `premium` and, under CVaR, the `threshold` at which the tail begins."""
        forward, strike, output = frame["forward"], frame["strike"], outputs["volatility"][..., 0]
        if self._config.closed_form:
            formula = closed_forms.black if self._contract.is_lognormal else closed_forms.bachelier
            value = formula(forward, strike, frame["deviation"] * tf.exp(output))
        else:
            value = tf.nn.relu(forward - strike) + frame["life_move"] * tf.nn.softplus(output - 1)
        if self._contract.has_costs:
            lower, upper = self.band(frame, outputs)
            hedge, middle = within(position, lower, upper), 0.5 * (lower + upper)
            # Trade to the band today and close in the end. Inside the band, the cost of being off
            # its middle grows until at the edge it is worth trading.
            adrift = tf.square(hedge - middle) / (upper - lower + closed_forms.TINY)
            traded = tf.stop_gradient(tf.abs(hedge - position) + adrift + tf.abs(middle))
            value += tf.reduce_sum(frame["unit_costs"] * traded, -1)
        if "loading" not in outputs:
            return {"premium": value}
        unit = frame["life_move"] * _relevance(frame)
        amounts = {"premium": value + unit * tf.nn.softplus(2 * outputs["loading"][..., 0] - 2)}
        if "threshold" in outputs:
            amounts["threshold"] = value + unit * outputs["threshold"][..., 0]
        return amounts

    def _delta(self, frame: Tensors, outputs: Tensors) -> tf.Tensor:
        contract = self._contract
        weights = contract.sign * contract.legs[contract.traded]
        scale = tf.exp(outputs["volatility"])
        argument = frame["moneyness"][..., None] / scale + outputs["shift"]
        if contract.is_lognormal:
            # Black's d1 for a leg that is received, and d2 for one that is paid.
            sides = np.sign(np.where(weights, weights, contract.sign * contract.legs.sum()))
            argument += frame["deviation"][..., None] * scale * frame.get("tilts", 0.5 * sides)
        if contract.is_proxy:
            weights = frame["beta"] * contract.sign + frame["beta_unit"] * outputs["beta"] + weights
        return closed_forms.normal_cdf(argument) * frame["share"][..., None] * weights

    def _units(self, frame: Tensors) -> tf.Tensor:
        """Returns the size of a full hedge in each instrument."""
        weights = np.abs(self._contract.legs[self._contract.traded])
        full = frame["beta_unit"] + weights if self._contract.is_proxy else weights
        return frame["share"][..., None] * full


def within(position: tf.Tensor, lower: tf.Tensor, upper: tf.Tensor) -> tf.Tensor:
    return tf.minimum(tf.maximum(position, lower), upper)


def _relevance(frame: Tensors) -> tf.Tensor:
    """Vanishes far out of the money, where there is nothing to hedge or to charge for."""
    return tf.sigmoid(1.5 * frame["moneyness"] + 2)
