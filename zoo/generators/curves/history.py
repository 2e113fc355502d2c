"""Filtered history: the curve layer on past days' own shocks, with no model and no TensorFlow."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from zoo.generators.curves.fitting import fit_layer
from zoo.generators.curves.layer import HISTORY_LENGTH, MONTH, CurveLayer
from zoo.generators.curves.strips import Strip, return_kinds
from zoo.market.curves import Curves
from zoo.market.prices import Prices

_ROWS_AT_ONCE = 64


@dataclasses.dataclass(frozen=True)
class FilteredHistory:
    """Scenarios from any row of a market, which use no later row. Each price's mean is today's.

    Their last axes are `[assets, months]`, by rank, with NaN for a contract that has no quote
    today. `Prices` have one month.
    """

    layer: CurveLayer
    factors: np.ndarray
    months: int

    @classmethod
    def fit(cls, data: Curves | Prices, months: int = 0) -> Self:
        """Learns from all rows, for the first `months` contracts or all."""
        months = months or data.prices.shape[2] if isinstance(data, Curves) else 1
        is_log = np.array(return_kinds(data)) == "log"
        return cls(*fit_layer(data, is_log, months), months)

    def tomorrows(self, data: Curves | Prices, rows: Sequence[int]) -> Iterator[np.ndarray]:
        """Yields for each row the next day's prices, `[days, ...]`, with each past day once."""
        step = np.zeros(1, np.int32)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            piece = np.asarray(rows[first : first + _ROWS_AT_ONCE])
            today, bases, colour, loadings = self._condition(data, piece, step)
            colour = colour.reshape(*today.shape, -1)
            for row, matrix in enumerate(loadings[0].swapaxes(0, 1) @ colour):
                moves = np.tensordot(self.factors, matrix, (1, 2))
                yield self._prices(moves, today[row], bases[row])

    def paths(
        self, data: Curves | Prices, row: int, *, num_paths: int, num_steps: int, seed: int = 0
    ) -> np.ndarray:
        """Returns `[paths, steps + 1, ...]` from resampled days. Step 0 is the row's price."""
        step, random = np.arange(num_steps, dtype=np.int32), np.random.default_rng(seed % 2**64)
        today, bases, colour, loadings = self._condition(data, np.array([row]), step)
        # Each day is drawn as often as any other, give or take one.
        days = np.resize(random.permutation(len(self.factors)), (num_steps, num_paths))
        factors = self.factors[random.permuted(days, axis=1)].swapaxes(1, 2)[:, :, None]
        shape = (-(-num_steps // MONTH), len(data.assets), 1, self.months, num_paths)
        errors = self.layer.errors(random.standard_normal(shape, np.float32), step)
        moves = self.layer.moves(factors, colour, errors, loadings)[:, :, :, 0]
        totals = np.cumulative_sum(moves, axis=0, include_initial=True)
        return self._prices(np.moveaxis(totals, 3, 0), today[0], bases[0])

    def _condition(
        self, data: Curves | Prices, rows: np.ndarray, step: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        strip = Strip.of(data, rows, past=HISTORY_LENGTH, months=self.months)
        known = self.layer.today(strip)
        sizes = known.market.lifted(np).forecast(), known.market.at_rest().forecast()
        if isinstance(data, Curves):
            today = data.strips(rows, past=1, months=self.months).prices[:, 0]
            bases = strip.bases(np)
        else:
            today = data.levels.to_numpy()[rows, :, None]
            bases = np.abs(today)
        return today, bases, self.layer.colour(known), self.layer.loadings(strip, *sizes, step)

    def _prices(self, totals: np.ndarray, today: np.ndarray, bases: np.ndarray) -> np.ndarray:
        growth = np.exp(totals.clip(-7, 7), dtype=float)
        changes = bases * (growth / growth.mean(axis=0) - 1)
        return today + np.where(self.layer.is_log[:, None], changes, totals - totals.mean(axis=0))
