"""Volatilities and correlations over an option's life, forecast from the history of prices."""

import dataclasses
from typing import Self

import numpy as np

from zoo.errors import UserError
from zoo.instruments.contracts import Contracts, MarketData
from zoo.market.curves import Curves
from zoo.market.flat_stretches import unquoted
from zoo.stats.calendar import days_a_year

# Rows that give the shape by months to delivery, and those that give a contract's own level.
_SHAPE_ROWS, _LEVEL_ROWS = 756, 252
_DECAY = 0.97
# Calendar days over which the recent level gives way to the year's.
_FADING, _MONTH = 200.0, 30.44
_FEWEST_MOVES = 20
# A market with more prices than this at or below zero in a year moves by differences.
_STRAY_PRICES = 2
# In mean moves. A price next to zero gives absurd ratios.
_LARGEST_MOVE = 15.0


@dataclasses.dataclass(frozen=True)
class Forecast:
    """What one day's history says of some contracts.

    A contract's variance is a shape, which rises as delivery nears, times a level of its own.

    Attributes:
        shapes: Of each contract's asset: the variance in a year at each rank, `[contracts, ranks]`.
        recent: The level by a moving average, and `usual` that of the last year.
        is_log: If not, variances are in price units.
    """

    ranks: np.ndarray
    shapes: np.ndarray
    recent: np.ndarray
    usual: np.ndarray
    correlation: np.ndarray
    is_log: np.ndarray

    @classmethod
    def of(cls, contracts: Contracts, data: MarketData, pairs: np.ndarray, row: int) -> Self:
        """Uses no row after `row` of `pairs`, which are the data's `daily_pairs`."""
        rows, columns = np.arange(max(row + 1 - _SHAPE_ROWS, 1), row + 1), contracts.columns(data)
        moves, is_log = _moves(pairs[rows])
        shapes = _mean(np.square(moves), np.ones((len(rows), 1, 1)))
        # A rank that has not been quoted is like the one before it.
        known = np.maximum.accumulate(np.where(shapes > 0, np.arange(shapes.shape[1]), 0), 1)
        shapes = np.take_along_axis(np.where(shapes > 0, shapes, 1.0), known, 1)
        ranks = np.broadcast_to(contracts.ranks, (len(rows), len(contracts)))
        if isinstance(data, Curves):
            ranks = contracts.months(data, row) - data.front[rows][:, columns]
        # Before it was listed, a contract moved as the furthest month that had been.
        ranks = np.minimum(ranks, np.maximum(_last_quoted(moves)[:, columns], 0))
        own = (moves / np.sqrt(shapes))[np.arange(len(rows))[:, None], columns, ranks][
            -_LEVEL_ROWS:
        ]
        weights = _DECAY ** np.arange(len(own))[::-1, None]
        usual = _mean(np.square(own), np.ones_like(weights))
        usual[np.isfinite(own).sum(0) < _FEWEST_MOVES] = np.nan
        return cls(
            ranks=contracts.ranks,
            shapes=shapes[columns] * days_a_year(data.dates[: row + 1][-_SHAPE_ROWS:]),
            recent=_mean(np.square(own), weights),
            usual=usual,
            correlation=_correlation(own, (1 - _DECAY) * weights + 1 / max(len(own), 1)),
            is_log=is_log[columns],
        )

    def volatility(self, places: np.ndarray, days: np.ndarray) -> np.ndarray:
        """Returns that of the contracts at `places`, over the next `days`."""
        self._require(places)
        days, now = np.maximum(days, 1.0), self.ranks[places] + 0.5
        shape = (
            (self._total(places, now) - self._total(places, now - days / _MONTH)) * _MONTH / days
        )
        share = -np.expm1(-days / _FADING) * _FADING / days
        return np.sqrt(shape * (share * self.recent[places] + (1 - share) * self.usual[places]))

    def correlations(self, places: np.ndarray) -> np.ndarray:
        """Returns a matrix for each row of `places`."""
        self._require(places)
        return self.correlation[places[:, :, None], places[:, None]]

    def _require(self, places: np.ndarray) -> None:
        if np.isnan(self.usual[places]).any():
            raise UserError(
                f"A volatility or correlation from history needs {_FEWEST_MOVES} daily moves. Give "
                "a longer history, or fill in 'implied_vol' and 'correlation'."
            )

    def _total(self, places: np.ndarray, months: np.ndarray) -> np.ndarray:
        """Integrates the shape from delivery out to so many months."""
        whole = np.clip(np.floor(months), 0, self.shapes.shape[1] - 1).astype(int)
        before = (self.shapes.cumsum(1) - self.shapes)[places, whole]
        return before + (months - whole) * self.shapes[places, whole]


def _moves(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns `[rows, assets, ranks]`, NaN where there is no real move, and which are logs."""
    before, after = pairs[:, 0], pairs[:, 1]
    is_log = (after[-_LEVEL_ROWS:] <= 0).any(-1).sum(0) <= _STRAY_PRICES
    with np.errstate(all="ignore"):
        logs = np.where(np.minimum(before, after) > 0, np.log(after / before), np.nan)
    moves = np.where(is_log[:, None], logs, after - before)
    moves[unquoted(moves == 0)] = np.nan
    limit = _LARGEST_MOVE * _mean(np.abs(moves), np.ones((len(moves), 1, 1)))
    return moves.clip(-limit, limit), is_log


def _last_quoted(moves: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(moves), -1, np.arange(moves.shape[2])).max(-1)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights * np.isfinite(values)
    return (np.nan_to_num(values) * weights).sum(0) / np.maximum(weights.sum(0), 1e-300)


def _correlation(moves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each pair is judged on the days on which both moved."""
    known, moves = np.isfinite(moves), np.nan_to_num(moves)
    squares = (weights * np.square(moves)).T @ known
    return (weights * moves).T @ moves / np.maximum(np.sqrt(squares * squares.T), 1e-300)
