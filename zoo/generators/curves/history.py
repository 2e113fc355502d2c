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
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            strip, prices, bases = self._start(
                data, np.asarray(rows[first : first + _ROWS_AT_ONCE])
            )
            today = self.layer.today(strip)
            loadings = self.layer.loadings(strip, today, np.zeros(1, np.int32))[0]
            for row, matrix in enumerate(loadings @ today.colour.reshape(*prices.shape, -1)):
                moves = np.tensordot(self.factors, matrix, (1, 2))
                yield self._prices(moves, prices[row], bases[row])

    def paths(
        self, data: Curves | Prices, row: int, *, num_paths: int, num_steps: int, seed: int = 0
    ) -> np.ndarray:
        """Returns `[paths, steps + 1, ...]` from resampled days. Step 0 is the row's price."""
        random = np.random.default_rng(seed % 2**64)
        strip, prices, bases = self._start(data, np.array([row]))
        # Each day is drawn as often as any other, give or take one.
        days = np.resize(random.permutation(len(self.factors)), (num_steps, num_paths))
        factors = self.factors[random.permuted(days, axis=1)].swapaxes(1, 2)[:, None]
        noise = random.standard_normal((-(-num_steps // MONTH), *prices.shape, num_paths), "f")
        moves = self.layer.moves(strip, self.layer.today(strip), factors, noise)[:, 0]
        totals = np.insert(moves.cumsum(axis=0), 0, 0, axis=0)
        return self._prices(np.moveaxis(totals, 3, 0), prices[0], bases[0])

    def _start(
        self, data: Curves | Prices, rows: np.ndarray
    ) -> tuple[Strip, np.ndarray, np.ndarray]:
        """Returns the rows' strips, their exact prices, and what relative moves apply to."""
        strip = Strip.of(data, rows, past=HISTORY_LENGTH, months=self.months)
        if isinstance(data, Curves):
            return (
                strip,
                data.strips(rows, past=1, months=self.months).prices[:, 0],
                strip.bases(np),
            )
        prices = data.levels.to_numpy()[rows, :, None]
        return strip, prices, np.abs(prices)

    def _prices(self, totals: np.ndarray, today: np.ndarray, bases: np.ndarray) -> np.ndarray:
        growth = np.exp(totals.clip(-7, 7), dtype=float)
        changes = bases * (growth / growth.mean(axis=0) - 1)
        return today + np.where(self.layer.is_log[:, None], changes, totals - totals.mean(axis=0))
