"""What the seller of an option pays and earns. Training and backtests share it.

Dates come first: `paths` is `[N + 1, options, assets]` and `hedges` is `[N, options, instruments]`.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from zoo.hedging.contract import Contract


class Flows(NamedTuple):
    """Money on each of the N dates, `[N, options]`. The last date also closes the position."""

    gains: tf.Tensor
    costs: tf.Tensor
    turnover: tf.Tensor


def basket(contract: Contract, prices: tf.Tensor) -> tf.Tensor:
    """Returns the price of the underlying, from prices `[..., assets]`."""
    return tf.reduce_sum(prices * contract.legs, -1)


def move_units(contract: Contract, prices: tf.Tensor) -> tf.Tensor:
    """Returns the price change that a move of 1 stands for: the price itself for a `log` asset."""
    return _where_log(contract, tf.abs(prices), 1.0)


def notional(contract: Contract, prices: tf.Tensor) -> tf.Tensor:
    """Returns the value of the largest leg, which errors and risk aversion are measured against."""
    sizes = _where_log(contract, prices, np.array(contract.typical_prices))
    return tf.reduce_max(sizes * (np.abs(contract.legs) if contract.legs.any() else 1.0), -1)


def _where_log(contract: Contract, values: tf.Tensor, otherwise: np.ndarray | float) -> tf.Tensor:
    if contract.is_log.all():
        return values
    return tf.where(contract.is_log, values, tf.constant(otherwise, values.dtype))


def of_instruments(contract: Contract, values: tf.Tensor) -> tf.Tensor:
    if contract.instruments == contract.assets:
        return values
    return tf.stack([values[..., index] for index in contract.traded], -1)


def running_average(contract: Contract, paths: tf.Tensor) -> tf.Tensor:
    """Returns the mean of the fixings up to each date, `[N + 1, options]`: 0 before the first."""
    days_left = np.arange(paths.shape[0])[::-1, None]
    fixed = np.maximum(contract.averaging_days - days_left, 0)
    return tf.cumsum(basket(contract, paths) * np.sign(fixed)) / np.maximum(fixed, 1)


def payoff(contract: Contract, paths: tf.Tensor, strike: tf.Tensor) -> tf.Tensor:
    settlement = tf.reduce_mean(basket(contract, paths[-contract.averaging_days :]), 0)
    return tf.nn.relu(contract.sign * (settlement - strike))


def unfixed_part(
    contract: Contract, strike: tf.Tensor, fixings_left: tf.Tensor, average: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the signed weights and the strike of the equal call on the fixings to come."""
    share = fixings_left / contract.averaging_days
    weights = share[..., None] * (contract.sign * contract.legs)
    return weights, contract.sign * (strike - (1 - share) * average)


def unit_costs(contract: Contract, prices: tf.Tensor) -> tf.Tensor:
    """Returns the cost of trading a unit of each instrument, which is no rebate below zero."""
    return tf.abs(of_instruments(contract, prices)) * np.array(contract.cost_rate)


def flows(contract: Contract, paths: tf.Tensor, hedges: tf.Tensor) -> Flows:
    """Books a strategy that starts and ends with no position."""
    prices = of_instruments(contract, paths)
    held = tf.pad(hedges, [[1, 1], [0, 0], [0, 0]])
    trades = tf.abs(held[1:] - held[:-1])

    def by_date(amounts: tf.Tensor) -> tf.Tensor:
        totals = tf.reduce_sum(amounts, -1)
        return tf.concat([totals[:-2], totals[-2:-1] + totals[-1:]], 0)

    return Flows(
        gains=tf.reduce_sum(hedges * (prices[1:] - prices[:-1]), -1),
        costs=by_date(trades * unit_costs(contract, paths)),
        turnover=by_date(trades * tf.abs(prices)),
    )
