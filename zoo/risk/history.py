"""A book's default scenarios: the curve layer's filtered history, for the book's own contracts."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from zoo.errors import UserError
from zoo.generators.curves.fitting import WARM_UP
from zoo.generators.curves.history import FilteredHistory
from zoo.generators.sampling import piece_seed
from zoo.generators.scenarios import Scenarios, by_ratios, check_size
from zoo.instruments.contracts import Contracts, MarketData
from zoo.market.curves import Curves

# Past days that are drawn from.
WINDOW = 1250
# The level of a curve is read from its first year, whichever months a book holds.
_FEWEST_MONTHS = 12
_PIECE_VALUES = 4_000_000


@dataclasses.dataclass(frozen=True)
class History:
    """The days up to one row, ready to be asked about that row or any later one."""

    data: MarketData
    filtered: FilteredHistory

    @classmethod
    def fit(cls, data: MarketData, contracts: Contracts, row: int, level: float) -> Self:
        """Refuses a history in which no day would lie beyond a confidence `level`."""
        data = data.select(list(dict.fromkeys(contracts.assets)))
        past = data.between(data.dates[max(row + 1 - WINDOW - WARM_UP, 0)], data.dates[row])
        if len(past) < (needed := WARM_UP + round(1 / (1 - level))):
            raise UserError(
                f"A VaR at {level:.2%} needs {needed:,} dates of history, and has {len(past):,} up "
                f"to {data.dates[row]:%Y-%m-%d}. Give more, lower `confidence`, or use a "
                "`generator`."
            )
        months = 0
        if isinstance(data, Curves):
            months = max(contracts.ranks.max() + 2, min(_FEWEST_MONTHS, data.prices.shape[2]))
        return cls(data, FilteredHistory.fit(past, months))

    def tomorrows(self, rows: Sequence[int], places: Sequence[Contracts]) -> Iterator[np.ndarray]:
        """Yields the next day's prices of each row's contracts, `[days, 1, contracts]`."""
        for prices, own in zip(self.filtered.tomorrows(self.data, rows), places, strict=True):
            yield prices[:, None, own.columns(self.data), own.ranks]

    def scenarios(
        self, contracts: Contracts, row: int, steps: np.ndarray, *, num_paths: int, seed: int
    ) -> Scenarios:
        """For one day, takes each past day once. For more, draws `num_paths` runs of days."""
        if steps[-1] == 1:
            prices = next(self.tomorrows([row], [contracts]))
        else:
            check_size(num_paths, steps, contracts)
            width, pieces = (steps[-1] + 1) * len(self.data.assets) * self.filtered.months, []
            counts = map(
                len, np.array_split(range(num_paths), 1 + num_paths * width // _PIECE_VALUES)
            )
            for piece, count in enumerate(counts):
                request = {
                    "num_paths": count,
                    "num_steps": steps[-1],
                    "seed": piece_seed(seed, piece),
                }
                paths = self.filtered.paths(self.data, row, **request)
                pieces.append(paths[:, steps][:, :, contracts.columns(self.data), contracts.ranks])
            prices = np.concatenate(pieces)
        known = self.data.between(None, self.data.dates[row])
        return Scenarios.of(prices, steps, by_ratios(prices, contracts, known), contracts, known)
