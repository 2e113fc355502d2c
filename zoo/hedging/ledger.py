"""What the seller of an option pays and earns, in training and in backtests alike."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from zoo.hedging.contract import Contract
from zoo.pricing import Array, Namespace


def flows(
    contract: Contract, paths: Array, hedges: Array, xp: Namespace = np
) -> tuple[Array, Array, Array]:
    """Books a strategy that starts and ends with no position. Dates come first, for speed.

    Args:
        paths: `[N + 1, options, assets]`.
        hedges: `[N, options, instruments]`.

    Returns:
        Gains, costs and turnover, `[N, options]`. The last date also closes the position.
    """
    prices = contract.of_instruments(paths, xp)
    held = xp.pad(hedges, [[1, 1], [0, 0], [0, 0]])
    trades = xp.abs(held[1:] - held[:-1])

    def by_date(amounts: Array) -> Array:
        totals = xp.sum(amounts, -1)
        return xp.concatenate([totals[:-2], totals[-2:-1] + totals[-1:]], 0)

    gains = xp.sum(hedges * (prices[1:] - prices[:-1]), -1)
    return gains, by_date(trades * contract.unit_costs(paths, xp)), by_date(trades * xp.abs(prices))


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


@dataclasses.dataclass(frozen=True)
class Sales:
    """Options sold, and the prices that followed.

    Attributes:
        paths: From the sale to expiry, `[options, days + 1, assets]`.
        lot: The smallest trade per option sold, for each instrument. Empty for any size.
        known: A hedger's other inputs on each day, by name: `[options, days]`.
    """

    contract: Contract
    paths: np.ndarray
    strikes: np.ndarray
    lot: tuple[float, ...] = ()
    known: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @property
    def days(self) -> int:
        return self.paths.shape[1] - 1

    @property
    def notionals(self) -> np.ndarray:
        return self.contract.notional(self.paths[:, 0])

    @property
    def averages(self) -> np.ndarray:
        return self.contract.option().settlements(self.paths, 0)

    def follow(
        self, premium: np.ndarray, decide: Callable[[int, np.ndarray], np.ndarray]
    ) -> Outcome:
        """Holds what `decide` makes of the day and the position, within the limits and in lots."""
        contract, limits = self.contract, self.contract.limits
        hedges = np.zeros((self.days + 1, len(self.strikes), len(contract.instruments)))
        for day in range(self.days):
            hedges[day + 1] = in_lots(decide(day, hedges[day]), self.lot, *limits)
        gains, costs, turnover = np.sum(flows(contract, self.paths.swapaxes(0, 1), hedges[1:]), 1)
        pnl = gains - costs - contract.option(self.strikes).payoff(self.paths)
        return Outcome(hedges[1:].swapaxes(0, 1), premium, pnl, costs, turnover)


def in_lots(
    units: np.ndarray, lot: Sequence[float], lowest: np.ndarray, highest: np.ndarray
) -> np.ndarray:
    """Rounds to the nearest whole number of lots that keeps the limits.

    >>> in_lots(np.array([0.58, -0.99]), [0.25], -0.9, 1.0).tolist()
    [0.5, -0.75]
    """
    if not len(lot):
        return np.clip(units, lowest, highest)
    # A limit of 0.3 is three lots of 0.1, though the quotient falls just short.
    fewest, most = np.ceil(np.divide(lowest, lot) - 1e-9), np.floor(np.divide(highest, lot) + 1e-9)
    return np.clip(np.round(units / lot), fewest, most) * lot + 0.0
