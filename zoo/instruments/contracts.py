"""The columns of prices that a book depends on, in forward curves and in rolled series alike."""

import dataclasses
from collections.abc import Sequence
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.curves import Curves, contract_name
from zoo.market.prices import Prices
from zoo.market.split import parse_date
from zoo.tables.names import listed

MarketData: TypeAlias = Prices | Curves


@dataclasses.dataclass(frozen=True, eq=False)
class Contracts:
    """Places on a curve, so on another date they are the contracts as far from delivery.

    Attributes:
        assets: Each one's commodity.
        ranks: Months after the front month. A rolled series has rank 0.
    """

    assets: np.ndarray
    ranks: np.ndarray

    @classmethod
    def named(cls, data: MarketData, names: Sequence[str], setting: str) -> Self:
        """Finds assets, or contracts such as `NG 2021-03`, on the last date."""
        quoted = np.isfinite(data.prices[-1] if isinstance(data, Curves) else data.levels[-1:].T)
        assets, ranks = np.nonzero(quoted)
        every = cls(np.array(data.assets)[assets], ranks)
        known = every.names(data)
        if unknown := [name for name in names if name not in known]:
            raise UserError(
                f"`{setting}` names {listed(unknown)}, but the data has {listed(known)}. Use "
                "those names."
            )
        places = [known.index(name) for name in names]
        return cls(every.assets[places], every.ranks[places])

    def __len__(self) -> int:
        return len(self.ranks)

    def columns(self, data: MarketData) -> np.ndarray:
        """Returns where each one's commodity stands among the data's."""
        assets = data.assets
        return np.array([assets.index(name) for name in self.assets], int)

    def months(self, data: MarketData, row: int = -1) -> np.ndarray:
        """Returns the months of delivery on a date, as periods' ordinals; 0 for a rolled series."""
        if isinstance(data, Prices):
            return np.zeros_like(self.ranks)
        return data.front[row, self.columns(data)] + self.ranks

    def names(self, data: MarketData) -> list[str]:
        if isinstance(data, Prices):
            return self.assets.tolist()
        return list(map(contract_name, self.assets, self.months(data)))

    def matching(self, name: str, data: MarketData, setting: str) -> np.ndarray:
        """Marks one contract, or all of an asset. Any that the data has may be named."""
        if name not in data.assets:
            self.named(data, [name], setting)
        return (self.assets == name) | np.isin(self.names(data), [name])

    def earlier(self, data: MarketData) -> Self:
        """Returns the places that the same contracts had on the day before the last."""
        return dataclasses.replace(
            self, ranks=self.ranks + self.months(data) - self.months(data, -2)
        )

    def rolled(self, data: MarketData) -> Prices:
        """Returns a series for each place, numbered from 0, with NaN where it has no quote."""
        pairs = daily_pairs(data, self.ranks.max(initial=0) + 1)
        before, after = (
            pd.DataFrame(pairs[:, day, self.columns(data), self.ranks], data.dates)
            for day in (0, 1)
        )
        before.iloc[0] = after.iloc[0]
        return Prices(after, before)

    def follow(self, data: MarketData, row: int = -1, past: int = 1, future: int = 0) -> np.ndarray:
        """Returns the prices around a row of its contracts, `[rows, contracts]`, NaN if none.

        A series is shifted across its rolls, so that it too moves within one contract.
        """
        row, columns = row % len(data), self.columns(data)
        if isinstance(data, Prices):
            kinds = ["log"] * len(data.assets)
            return data.windows([row], past=past, future=future, kinds=kinds)[0][:, columns]
        width = self.ranks.max(initial=0) + 1
        strips = data.strips([row], past=past, future=future, months=width)
        return strips.prices[0][:, columns, self.ranks]


def daily_pairs(data: MarketData, months: int = 0) -> np.ndarray:
    """Returns each contract's price the day before and on the day: `[dates, 2, assets, ranks]`."""
    if isinstance(data, Curves):
        return data.strips(np.arange(len(data)), past=2, months=months).prices
    return np.stack([data.previous, data.levels], 1)[..., None]


def up_to(data: MarketData, date: pd.Timestamp | str | None) -> MarketData:
    """Ends the data on a date, which must have prices: no other day's stand in for them."""
    if date is None:
        return data
    day = parse_date("date", date) if isinstance(date, str) else pd.Timestamp(date)
    if day not in data.dates:
        nearest = data.dates[max(data.dates.searchsorted(day) - 1, 0)]
        raise UserError(
            f"The data has no prices on {day:%Y-%m-%d}. Add them, or choose a `date` that it has, "
            f"such as {nearest:%Y-%m-%d}."
        )
    return data.between(None, day)
