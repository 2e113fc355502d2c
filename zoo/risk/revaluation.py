"""A book's profit on each scenario by pricing every option again, and who is behind the losses."""

import dataclasses
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from zoo.instruments.contracts import daily_pairs
from zoo.risk.marks import Marks
from zoo.risk.volatilities import Volatilities
from zoo.stats.risk import value_at_risk

# Changes of an implied volatility that are drawn from, at most and at least.
_MOST_CHANGES, FEWEST_CHANGES = 1250, 60
# Prices of options at a time, which stay in the processor's cache.
_PIECE = 2**16
# The scenarios on each side of a VaR that share in its contributions, as a share of the tail.
_NEIGHBOURS = 0.5


@dataclasses.dataclass(frozen=True, eq=False)
class ImpliedMoves:
    """How implied volatilities have moved with prices."""

    volatilities: Volatilities

    def changes(self, row: int, horizon: int, column: int) -> np.ndarray:
        """Returns past log changes over a horizon, from the price's worst fall to its best rise.

        There are none if the asset has too few.
        """
        rows = slice(max(row + 1 - _MOST_CHANGES - horizon, 0), row + 1)
        logs, levels = np.log(self.volatilities.implied[rows, column]), self._levels[rows, column]
        changes, moves = (values[horizon:] - values[:-horizon] for values in (logs, levels))
        changes = changes[np.argsort(moves, kind="stable")]
        changes = changes[~np.isnan(changes)]
        return changes - changes.mean() if len(changes) >= FEWEST_CHANGES else changes[:0]

    @functools.cached_property
    def _levels(self) -> np.ndarray:
        """Each asset's near price, as a running total of moves in their own recent size."""
        pairs = daily_pairs(self.volatilities.data, 2)[..., -1]
        moves = pd.DataFrame(pairs[:, 1] - pairs[:, 0])
        sizes = moves.abs().ewm(alpha=0.06).mean().shift()
        return (moves / sizes.where(sizes > 0)).fillna(0).cumsum().to_numpy()


@dataclasses.dataclass(frozen=True, eq=False)
class Revaluation:
    """A book as it was marked on a `row` of the data."""

    marks: Marks
    implied: ImpliedMoves
    row: int

    def profit(self, paths: np.ndarray, steps: np.ndarray, factor: float = 1.0) -> np.ndarray:
        """Returns the book's on each path, with implied volatilities moving where they can."""
        return self.total(paths, steps, factor, self.shifts(paths, steps[-1]))

    def total(
        self, paths: np.ndarray, steps: np.ndarray, factor: float, shifts: np.ndarray | None
    ) -> np.ndarray:
        def of_options(rows: slice) -> np.ndarray:
            some = None if shifts is None else shifts[rows]
            return (
                self._options.values(paths[rows], steps, factor, some) - self._options.value
            ).sum(1)

        of_forwards = (paths[:, -1] - self.marks.prices) @ self._forwards
        return of_forwards + np.concatenate(
            _in_pieces(of_options, len(paths), len(self._options.value))
        )

    def shifts(self, paths: np.ndarray, horizon: int) -> np.ndarray | None:
        """Gives each path the change of volatility that came with a price move of the same rank.

        That keeps how the two move together, for the paths of any generator.
        """
        shifts, changes = np.zeros_like(paths[:, -1]), self.moving(horizon)
        for asset, past in changes.items():
            own = self.marks.book.contracts.assets == asset
            order = np.argsort(paths[:, -1, own].sum(1), kind="stable")
            drawn = past[((np.arange(len(paths)) + 0.5) * len(past) / len(paths)).astype(int)]
            shifts[np.ix_(order, own)] = drawn[:, None]
        return shifts if changes else None

    def moving(self, horizon: int) -> dict[str, np.ndarray]:
        """Returns the past changes of each asset that has options and enough of them."""
        book, assets = self._options.book, self.implied.volatilities.data.assets
        held = book.contracts.assets[np.unique(book.lines.legs)] if horizon else np.array([])
        changes = {
            name: self.implied.changes(self.row, horizon, assets.index(name)) for name in set(held)
        }
        return {name: past for name, past in changes.items() if len(past)}

    def contributions(
        self,
        paths: np.ndarray,
        steps: np.ndarray,
        pnl: np.ndarray,
        level: float,
        deltas: np.ndarray,
    ) -> np.ndarray:
        """Returns each leg's share of the VaR and of the shortfall: `[2, lines, legs]`.

        Each is its mean loss over the scenarios that make the figure, so they add up to it. A
        spread's further legs get what their `deltas` lose, and the first leg the rest.
        """
        marks, shifts, weights = (
            self.marks,
            self.shifts(paths, steps[-1]),
            _tail_weights(pnl, level),
        )
        tail = np.flatnonzero(weights.any(0))

        def of_lines(rows: slice) -> np.ndarray:
            at = tail[rows]
            values = marks.values(paths[at], steps, 1.0, None if shifts is None else shifts[at])
            return weights[:, at] @ (marks.value - values)

        losses = np.sum(_in_pieces(of_lines, len(tail), len(marks.value)), 0)
        falls = weights @ (marks.prices - paths[:, -1]) * marks.book.fx
        by_leg = deltas * falls[:, marks.book.lines.legs]
        by_leg[..., 0] = losses - by_leg[..., 1:].sum(-1)
        return by_leg + 0.0

    @functools.cached_property
    def _options(self) -> Marks:
        return self.marks.among(self.marks.book.lines.right != 0)

    @functools.cached_property
    def _forwards(self) -> np.ndarray:
        """Money for each unit that a contract's price rises."""
        book = self.marks.book
        sizes = book.sizes * (book.lines.right == 0)
        return np.bincount(book.lines.legs[:, 0], sizes, len(book.contracts))


def _in_pieces(work: Callable[[slice], np.ndarray], paths: int, lines: int) -> list[np.ndarray]:
    size = max(_PIECE // max(lines, 1), 32)
    pieces = [slice(first, first + size) for first in range(0, paths, size)]
    if len(pieces) < 4:
        return list(map(work, pieces))
    # NumPy lets go of the interpreter while it works.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, pieces))


def _tail_weights(pnl: np.ndarray, level: float) -> np.ndarray:
    """Returns the weights of scenarios whose mean losses are the VaR and the shortfall.

    One scenario alone would make noise of the VaR's shares. So it takes the neighbours on both
    sides, in the proportion that leaves the VaR as it is.
    """
    order, var, tail = (
        np.argsort(-pnl, kind="stable"),
        value_at_risk(pnl, level),
        (1 - level) * len(pnl),
    )
    losses, weights = -pnl[order], np.zeros((2, len(pnl)))
    edge, reach = losses.searchsorted(var, "right") - 1, int(np.ceil(_NEIGHBOURS * tail))
    below, above = slice(max(edge - reach, 0), edge + 1), slice(edge, edge + reach + 1)
    low, high = losses[below].mean(), losses[above].mean()
    share = (var - low) / (high - low) if high > low else 0.5
    weights[0, order[below]] += (1 - share) / len(losses[below])
    weights[0, order[above]] += share / len(losses[above])
    weights[1, order[edge + 1 :]] = 1 / tail
    weights[1, order[edge]] = 1 - weights[1].sum()
    return weights
