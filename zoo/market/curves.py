"""Forward curves: on each date, the prices of the contracts that deliver in the coming months."""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.prices import Prices
from zoo.stats.calendar import trading_week

COLUMNS = ["date", "asset", "delivery", "price", "expiry"]


class Strips(NamedTuple):
    """The contracts of some dates, each followed through time, the front month first.

    Attributes:
        prices: `[origins, rows, assets, months]`, NaN where there is no quote.
        delivery: Each contract's month, as a period's ordinal, `[origins, assets, months]`.
        days_left: Trading days after the origin, up to and including each contract's expiry.
    """

    prices: np.ndarray
    delivery: np.ndarray
    days_left: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Curves:
    """Monthly contracts of several commodities on common dates, oldest first.

    Attributes:
        prices: `[dates, assets, ranks]`, NaN where there is no quote. Rank 0 is the front month,
            and each further rank delivers one month later.
        front: The front month's delivery, as a period's ordinal, `[dates, assets]`.
        expiries: Last trading days: a row for each month in turn, and a column an asset.

    The others are as for `Prices`.
    """

    dates: pd.DatetimeIndex
    prices: np.ndarray
    front: np.ndarray
    expiries: pd.DataFrame
    notes: tuple[str, ...] = ()
    simulated: bool = False
    roll_rule: str = ""
    accept_data: bool = False

    @classmethod
    def from_table(cls, table: pd.DataFrame, *, simulated: bool = False) -> Self:
        """Wraps a clean table of `COLUMNS`, with periods for months. `read_curves` takes any."""
        rows, dates = pd.factorize(table.date, sort=True)
        columns, assets = pd.factorize(table.asset)
        months = table.delivery.array.asi8
        listed = pd.period_range(table.delivery.min(), table.delivery.max(), name="delivery")
        known = table.groupby(["delivery", "asset"]).expiry.first().unstack()
        expiries = _with_gaps_filled(known.reindex(index=listed, columns=list(assets)))
        # The earliest month that is quoted on that date or later, and has not expired.
        earliest = np.full((len(dates), len(assets)), months.max())
        np.minimum.at(earliest, (rows, columns), months)
        live = [listed[0].ordinal + days.searchsorted(dates) for _, days in expiries.items()]
        front = np.maximum(np.minimum.accumulate(earliest[::-1])[::-1], np.transpose(live))
        ranks = months - front[rows, columns]
        prices = np.full((len(dates), len(assets), ranks.max() + 1), np.nan)
        trades = ranks >= 0
        prices[rows[trades], columns[trades], ranks[trades]] = table.price.to_numpy()[trades]
        return cls(dates.rename("date"), prices, front, expiries, simulated=simulated)

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def assets(self) -> list[str]:
        return list(self.expiries.columns)

    def between(self, first: pd.Timestamp | str | None, last: pd.Timestamp | str | None) -> Self:
        """Keeps the dates from one to another, both included."""
        rows = self.dates.slice_indexer(first, last)
        kept = {name: getattr(self, name)[rows] for name in ("dates", "prices", "front")}
        return dataclasses.replace(self, **kept)

    def select(self, assets: Sequence[str]) -> Self:
        """Picks commodities by name, in the order given."""
        if missing := [name for name in assets if name not in self.assets]:
            raise UserError(
                f"The curves have no asset named {', '.join(map(repr, missing))}; they have "
                f"{', '.join(map(repr, self.assets))}. Rename it or use another file."
            )
        order = [self.assets.index(name) for name in assets]
        kept = {name: getattr(self, name)[:, order] for name in ("prices", "front")}
        return dataclasses.replace(self, **kept, expiries=self.expiries.iloc[:, order])

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each quote, with `COLUMNS`."""
        rows, columns, ranks = np.nonzero(np.isfinite(self.prices))
        months = self.front[rows, columns] + ranks
        values = (
            self.dates[rows],
            np.array(self.assets)[columns],
            pd.PeriodIndex.from_ordinals(months, freq="M"),
            self.prices[rows, columns, ranks],
            self._expiry(months, columns).astype("datetime64[us]"),
        )
        return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))

    def digest(self) -> str:
        """Returns a SHA-256 of the names, dates, contracts and prices."""
        rows, columns, ranks = quoted = np.nonzero(np.isfinite(self.prices))
        months = self.front[rows, columns] + ranks
        days = self.dates.to_numpy("datetime64[D]")[rows], self._expiry(months, columns)
        numbers = np.stack([*(day.astype(int) for day in days), months, self.prices[quoted]])
        return hashlib.sha256(repr(self.assets).encode() + numbers.tobytes()).hexdigest()

    def strips(
        self, origins: Sequence[int] | np.ndarray, *, past: int, future: int = 0, months: int = 0
    ) -> Strips:
        """Follows the contracts of each origin, a row number, over the rows around it.

        Args:
            past: Rows up to and including the origin. Those outside the data have no quotes.
            future: Rows after it.
            months: Contracts of each asset. By default, as many as any date has.
        """
        today, width = np.asarray(origins, dtype=int), self.prices.shape[2]
        rows = today[:, None] + np.arange(1 - past, future + 1)
        inside, columns = rows.clip(0, len(self) - 1), np.arange(len(self.assets))[:, None]
        delivery = self.front[today][..., None] + np.arange(months or width)
        ranks = delivery[:, None] - self.front[inside][..., None]
        prices = self.prices[inside[..., None, None], columns, ranks.clip(0, width - 1)]
        prices[(ranks < 0) | (ranks >= width) | (rows != inside)[..., None, None]] = np.nan
        first = self.dates.to_numpy("datetime64[D]")[today, None, None] + 1
        week = trading_week(self.dates)
        left = np.busday_count(first, self._expiry(delivery, columns) + 1, week)
        return Strips(prices, delivery, np.maximum(left, 0))

    def rolled(self, rank: int = 0) -> Prices:
        """Returns one series an asset: that rank, or the nearest that is quoted on both days."""
        pairs = self.strips(np.arange(len(self)), past=2).prices
        distance = np.abs(np.arange(pairs.shape[3]) - rank)
        distance = distance + len(distance) * (np.isnan(pairs[:, 0]) + 2 * np.isnan(pairs[:, 1]))
        chosen = np.take_along_axis(pairs, distance.argmin(-1)[:, None, :, None], 3)[..., 0]
        before, after = (pd.DataFrame(chosen[:, row], self.dates, self.assets) for row in (0, 1))
        levels = after.ffill().bfill()
        previous = before.where(after.notna()).fillna(levels)
        return Prices(levels, previous, self.notes, self.simulated, "none", self.accept_data)

    def _expiry(self, months: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A month past the last listed one expires as many months after that one."""
        rows = months - self.expiries.index[0].ordinal
        listed = rows.clip(0, len(self.expiries) - 1)
        days = self.expiries.to_numpy("datetime64[D]")[listed, columns]
        return days + np.rint((rows - listed) * 365.25 / 12).astype(int)


def contract_name(asset: str, delivery: pd.Period | int) -> str:
    """Names a contract's column of prices.

    >>> contract_name("NG", pd.Period("2021-03").ordinal)
    'NG 2021-03'
    """
    month = delivery if isinstance(delivery, pd.Period) else np.datetime64(int(delivery), "M")
    return f"{asset} {month}"


def _with_gaps_filled(expiries: pd.DataFrame) -> pd.DataFrame:
    """A month that was never quoted expires as long before its delivery as the month before."""
    starts = pd.Series(expiries.index.start_time, expiries.index)
    return expiries.apply(lambda days: days.fillna(starts - (starts - days).ffill().bfill()))
