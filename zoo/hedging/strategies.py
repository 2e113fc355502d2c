"""Runs a way of hedging along given paths, and books the result."""

import dataclasses
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from zoo.hedging import ledger
from zoo.hedging.contract import Contract
from zoo.hedging.requests import ask, in_lots, readable
from zoo.model import Model


@dataclasses.dataclass(frozen=True)
class Options:
    """Options sold, and the prices that followed.

    Attributes:
        paths: From the sale to expiry, `[days + 1, options, assets]`.
        lot: The smallest trade per option sold, for each instrument. Empty for any size.
    """

    contract: Contract
    paths: np.ndarray
    strikes: np.ndarray
    lot: tuple[float, ...] = ()

    @property
    def days(self) -> int:
        return len(self.paths) - 1

    @property
    def notionals(self) -> np.ndarray:
        return ledger.notional(self.contract, tf.constant(self.paths[0])).numpy()

    @property
    def averages(self) -> np.ndarray:
        return ledger.running_average(self.contract, tf.constant(self.paths)).numpy()


@dataclasses.dataclass(frozen=True)
class Outcome:
    """Money for each option. `pnl` is the gains less costs and payoff, before the premium."""

    hedges: np.ndarray
    premium: np.ndarray
    pnl: np.ndarray
    costs: np.ndarray
    turnover: np.ndarray

    @property
    def error(self) -> np.ndarray:
        return self.premium + self.pnl


def follow(
    options: Options, premium: np.ndarray, decide: Callable[[int, np.ndarray], np.ndarray]
) -> Outcome:
    """Holds what `decide` makes of the day and the position, within the limits and in lots."""
    contract = options.contract
    hedges = np.zeros((options.days + 1, len(options.strikes), len(contract.instruments)))
    for day in range(options.days):
        hedges[day + 1] = in_lots(decide(day, hedges[day]), options.lot, *contract.limits)
    paths = tf.constant(options.paths)
    flows = ledger.flows(contract, paths, tf.constant(hedges[1:]))
    gains, costs, turnover = (amounts.numpy().sum(0) for amounts in flows)
    pnl = gains - costs - ledger.payoff(contract, paths, options.strikes).numpy()
    return Outcome(hedges[1:], premium, pnl, costs, turnover)


def run_hedger(hedger: Model, options: Options, histories: np.ndarray) -> Outcome:
    """Asks a hedger on each day, by its signature. `histories` end on the day of each sale."""
    length, averages = histories.shape[1], options.averages
    prices = np.concatenate([histories, options.paths[1:].swapaxes(0, 1)], 1, dtype=np.float32)

    def reply(day: int, position: np.ndarray) -> dict[str, np.ndarray]:
        return ask(
            hedger,
            history=readable(hedger.card, prices[:, day : day + length]),
            strike=options.strikes,
            days_left=np.full(len(prices), options.days - day),
            position=position,
            average=averages[day],
        )

    sale = reply(0, np.zeros((len(prices), len(options.contract.instruments))))
    return follow(
        options, sale["premium"], lambda day, held: (reply(day, held) if day else sale)["hedge"]
    )
