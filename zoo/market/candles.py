"""Daily candles of one rolled futures position, with the fundamentals known at each open."""

import dataclasses
import hashlib
from typing import Self

import pandas as pd

BAR_COLUMNS = ("open", "high", "low", "close", "volume")
_TABLES = ("bars", "gaps", "rolls", "fundamentals")


@dataclasses.dataclass(frozen=True, eq=False)
class Candles:
    """One market's days, oldest first. The tables share a `DatetimeIndex` named `date`.

    Attributes:
        bars: Open, high, low, close and volume, at true levels and never missing. For closes
            alone the price fills all four and the volume is 0.
        gaps: On a contract's first row, its previous close minus the close of the row above;
            0 elsewhere. Where that close is unknown the row's open stands in for it, which
            leaves out the move across the roll. So `bars.open - gaps.cumsum()` moves only
            within contracts, and a row's gap is known at its open.
        rolls: Whether each row is the first of a new contract. The first row of a file is not.
        fundamentals: The values known at each day's open, a column a series; no columns if
            there are none. NaN before a series is first known and once it has gone out of date.
        closes_only: Whether the source had closes alone.
        name: The asset's name.
        notes: What the reader found and did, a line each.
        simulated: Whether the candles come from a simulation.
        accept_data: Whether the user vouches for them, so that `check_data` lets them pass.
        next_fundamentals: The values known at the open of the trading day after the last row.
    """

    bars: pd.DataFrame
    gaps: pd.Series
    rolls: pd.Series
    fundamentals: pd.DataFrame
    closes_only: bool = False
    name: str = "price"
    notes: tuple[str, ...] = ()
    simulated: bool = False
    accept_data: bool = False
    next_fundamentals: pd.Series | None = None

    def __len__(self) -> int:
        return len(self.bars)

    @property
    def assets(self) -> list[str]:
        return [self.name]

    @property
    def dates(self) -> pd.DatetimeIndex:
        return self.bars.index

    def between(self, first: pd.Timestamp | str | None, last: pd.Timestamp | str | None) -> Self:
        """Keeps the rows from one date to another, both included."""
        rows = self.dates.slice_indexer(first, last)
        later = self.fundamentals.iloc[rows.stop :]
        kept = {name: getattr(self, name).iloc[rows] for name in _TABLES}
        known = later.iloc[0] if len(later) else self.next_fundamentals
        return dataclasses.replace(self, **kept, next_fundamentals=known)

    def adjusted(self) -> pd.DataFrame:
        """Returns the bars with later roll gaps added, so that they end in the last contract."""
        later_gaps = self.gaps[::-1].cumsum()[::-1].shift(-1, fill_value=0.0)
        shifted = self.bars.drop(columns="volume").add(later_gaps, axis=0)
        return shifted.assign(volume=self.bars.volume)

    def digest(self) -> str:
        """Returns a SHA-256 of the dates, bars, rolls and fundamentals."""
        table = pd.concat([getattr(self, name) for name in _TABLES], axis=1)
        return hashlib.sha256(table.to_csv(lineterminator="\n").encode()).hexdigest()
