"""The one ledger behind rewards, baselines and backtests."""

import dataclasses
from typing import Any, Self

import numpy as np
import pandas as pd

from zoo.market.candles import Candles
from zoo.stats.calendar import days_a_year
from zoo.stats.performance import sharpe

COST_RATE = 0.002


def unit_cost(price: Any, cost: float | None) -> Any:
    """Returns what one unit of change costs at each price, for arrays or tensors."""
    return abs(price) * COST_RATE if cost is None else abs(price) * 0 + cost


def day_pnl(held: Any, position: Any, move: Any, cost: Any, holding_cost: Any) -> Any:
    """Returns a day's P&L from changing `held` to `position`, for arrays or tensors.

    >>> day_pnl(held=-1, position=1, move=0.75, cost=0.125, holding_cost=0.0)
    0.5
    """
    return position * move - cost * abs(position - held) - holding_cost * abs(position)


@dataclasses.dataclass(frozen=True, eq=False)
class Ledger:
    """What a unit position earns and pays on each decision date, in price units.

    Attributes:
        prices: The true price at which each day's change is filled.
        moves: From that fill to the next, less any jump between contracts.
        costs: Of each unit of change.
        roll_costs: Of closing and reopening a unit before the next fill; 0 with no roll.
        closing_costs: Of closing a unit at the next fill, which the last day pays.
        days_a_year: How often the market trades.
    """

    dates: pd.DatetimeIndex
    prices: np.ndarray
    moves: np.ndarray
    costs: np.ndarray
    roll_costs: np.ndarray
    closing_costs: np.ndarray
    days_a_year: int

    @classmethod
    def of(
        cls, candles: Candles, rows: np.ndarray, cost: float | None, *, fill: str = "open"
    ) -> Self:
        """Books decisions on `rows`, none of them the last, filled at the `open` or `close`."""
        prices, closes = candles.bars[fill].to_numpy(), candles.bars.close.to_numpy()
        return cls(
            dates=candles.dates[rows],
            prices=prices[rows],
            moves=prices[rows + 1] - prices[rows] - candles.gaps.to_numpy()[rows + 1],
            costs=unit_cost(prices[rows], cost),
            roll_costs=2 * unit_cost(closes[rows], cost) * candles.rolls.to_numpy()[rows + 1],
            closing_costs=unit_cost(prices[rows + 1], cost),
            days_a_year=days_a_year(candles.dates[rows]),
        )

    def pnl(self, positions: np.ndarray, *, cost_multiple: float = 1.0) -> np.ndarray:
        """Returns daily P&L of positions `[days]` or `[days, runs]`, which start and end flat."""
        position = np.asarray(positions, dtype=float).T
        held = np.concatenate([np.zeros_like(position[..., :1]), position[..., :-1]], axis=-1)
        holding = self.roll_costs.copy()
        holding[-1] += self.closing_costs[-1]
        costs, holding = self.costs * cost_multiple, holding * cost_multiple
        return day_pnl(held, position, self.moves, costs, holding).T

    def sharpe(self, positions: np.ndarray, *, cost_multiple: float = 1.0) -> np.ndarray:
        return sharpe(self.pnl(positions, cost_multiple=cost_multiple), self.days_a_year)

    def turnover(self, positions: np.ndarray) -> np.ndarray:
        """Returns the units bought and sold in a year, from flat to flat and rolls aside."""
        units = np.abs(np.diff(positions, axis=0, prepend=0, append=0)).sum(axis=0)
        return units * self.days_a_year / len(positions)


def follow(targets: np.ndarray) -> np.ndarray:
    """Chains decisions from a flat start.

    Args:
        targets: `[days, ..., 3]`: what to hold if the day begins short, flat or long.

    Returns:
        Positions, `[days, ...]`.

    >>> follow(np.array([[-1, 1, 1], [-1, 0, 1], [0, 1, -1]])).tolist()
    [1, 1, -1]
    """
    # Each pass composes a day's map with the one `span` days earlier, so log2(days) passes do.
    maps, span = np.array(targets, np.int8, order="C"), 1
    while span < len(maps):
        earlier, later = maps[:-span], maps[span:]
        short, flat, long = later[..., :1], later[..., 1:2], later[..., 2:]
        maps[span:] = (earlier < 0) * short + (earlier == 0) * flat + (earlier > 0) * long
        span *= 2
    return maps[..., 1].astype(int)
