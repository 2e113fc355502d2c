"""Sets an option out in its closed form's terms, and as the network's inputs. Nothing is trained.

Tensors are `[dates, options, ...]` from here to the quotes, as a scan along the dates needs.
"""

import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.contract import Contract
from zoo.instruments import Market
from zoo.pricing.formulas import TINY, kirk_tilts
from zoo.signature import Tensors

# Standard deviations from the money beyond which nothing is left to tell apart.
FAR = 30.0


def describe(
    contract: Contract,
    state: Tensors,
    covariance: tf.Tensor,
    prices: tf.Tensor,
    strike: tf.Tensor,
    days_left: tf.Tensor,
) -> Tensors:
    """Returns the features of options, from the market's `state` and any `average` in it.

    A `side` of -1 in it asks for the other right. Moneyness stays that of the contract's own.
    """
    zeros = tf.zeros_like(state["volatility"])
    market = Market(
        prices,
        covariance,
        steps_left=tf.cast(days_left, tf.float32),
        average=state.get("average"),
        is_lognormal=contract.is_lognormal,
        scale=contract.move_units(prices, ops),
    )
    call, loadings, share, steps = contract.option(strike).reduce(market, ops)
    forward, strike, deviation = call.forward, call.strike, call.deviation * state["volatility"]
    gap = ops.log(forward) - ops.log(strike) if call.is_lognormal else forward - strike
    moneyness = ops.clip(gap / deviation, -FAR, FAR)
    distance = [2 * tf.tanh(0.4 * moneyness), 3 - 8 / (2 + tf.abs(moneyness))]
    features: Tensors = {name: state[name] for name in ("beta", "beta_unit") if name in state}
    if "side" in state:
        features["side"] = side = state["side"] + zeros
        distance += [] if contract.has_parity else [side, side * distance[0]]
    if call.is_lognormal and len(contract.underlying) > 1 and not contract.is_proxy:
        features["tilts"] = contract.of_instruments(kirk_tilts(loadings, covariance, ops), ops)
    return features | {
        "inputs": tf.concat([state["features"], tf.stack(distance)], 0),
        "forward": forward,
        "strike": strike + zeros,
        "deviation": deviation,
        "moneyness": moneyness,
        "share": share + zeros,
        "life_move": share * state["daily_move"] * tf.sqrt(steps),
        "unit_costs": contract.unit_costs(prices, ops),
    }


def premium_terms(
    contract: Contract, state: Tensors, features: Tensors, days_left: tf.Tensor
) -> Tensors:
    """Returns what the premium depends on. Only the `gap` into the money knows the strike."""
    side, share = features.get("side", 1.0), features["share"]
    terms = {
        "gap": side * (features["forward"] - features["strike"]),
        "life_move": features["life_move"],
        "next_move": share * state["next_move"],
        "notional": state["notional"] + tf.zeros_like(share),
    }
    if contract.is_lognormal:
        terms["base"] = side * share * state["base"]
    if contract.has_costs:
        costs = features["unit_costs"] * full_hedge(contract, features)
        terms["round_trip"] = 2 * tf.reduce_sum(costs, -1)
        terms["days_left"] = tf.cast(days_left, tf.float32) + tf.zeros_like(share)
    return terms


def with_position(contract: Contract, features: Tensors, position: tf.Tensor) -> tf.Tensor:
    """Returns the inputs of a network that also sees the position, as a share of a full hedge."""
    held = within(position / (full_hedge(contract, features) + TINY), -2.0, 2.0)
    return tf.concat([features["inputs"], tf.transpose(held, [2, 0, 1])], 0)


def full_hedge(contract: Contract, features: Tensors) -> tf.Tensor:
    """Returns the units of each instrument that hedge an option that is sure to pay."""
    weights = np.abs(contract.legs[contract.traded])
    full = features["beta_unit"] + weights if contract.is_proxy else weights
    return features["share"][..., None] * full


def within(position: tf.Tensor, lower: tf.Tensor, upper: tf.Tensor) -> tf.Tensor:
    return tf.minimum(tf.maximum(position, lower), upper)
