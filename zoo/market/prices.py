"""Daily prices of several assets, with true levels kept apart from moves within a contract."""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from zoo.errors import UserError

RETURN_KINDS = ("log", "difference")


@dataclasses.dataclass(frozen=True, eq=False)
class Prices:
    """Prices on common dates, oldest first.

    Attributes:
        levels: True prices: a `DatetimeIndex` named `date`, and a float column an asset.
        previous: For each row, the price on the row before of the contract that it quotes. It
            differs from the row above only at a roll. The first row repeats its own level.
        notes: What the reader found and did, a line each.
        simulated: Whether the prices come from a simulation.
        roll_rule: The rule that they were read with, if one was given.
        accept_data: Whether the user vouches for them, so that `check_data` lets them pass.
    """

    levels: pd.DataFrame
    previous: pd.DataFrame
    notes: tuple[str, ...] = ()
    simulated: bool = False
    roll_rule: str = ""
    accept_data: bool = False

    @classmethod
    def from_levels(cls, levels: pd.DataFrame, *, simulated: bool = False) -> Self:
        """Wraps a clean table that has no rolls. `read_prices` takes any other."""
        levels = levels.astype(float).rename_axis("date")
        return cls(levels, levels.shift().bfill().fillna(levels), simulated=simulated)

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def assets(self) -> list[str]:
        return list(self.levels.columns)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return self.levels.index

    def between(self, first: pd.Timestamp | str | None, last: pd.Timestamp | str | None) -> Self:
        """Keeps the rows from one date to another, both included."""
        rows = self.dates.slice_indexer(first, last)
        return dataclasses.replace(self, levels=self.levels[rows], previous=self.previous[rows])

    def select(self, assets: Sequence[str]) -> Self:
        """Picks assets by name, in the order given."""
        names = list(assets)
        if missing := [name for name in names if name not in self.assets]:
            raise UserError(
                f"The data has no asset named {', '.join(map(repr, missing))}; it has "
                f"{', '.join(map(repr, self.assets))}. Rename the columns or use another file."
            )
        return dataclasses.replace(self, levels=self.levels[names], previous=self.previous[names])

    def digest(self) -> str:
        """Returns a SHA-256 of the names, dates and prices."""
        text = pd.concat([self.levels, self.previous], axis=1).to_csv(lineterminator="\n")
        return hashlib.sha256(text.encode()).hexdigest()

    def return_kinds(self, requested: Sequence[str] = ()) -> list[str]:
        """Settles `log` or `difference` for each asset: by default `log` if it stays positive."""
        positive = ((self.levels > 0) & (self.previous > 0)).all().tolist()
        if not requested:
            return ["log" if stays_positive else "difference" for stays_positive in positive]
        if len(requested) not in (1, len(positive)):
            raise UserError(
                f"`returns` takes one value, or one for each of {len(positive)} assets."
            )
        kinds = list(requested) * (len(positive) // len(requested))
        for asset, kind, stays_positive in zip(self.assets, kinds, positive, strict=True):
            if kind == "log" and not stays_positive:
                raise UserError(
                    f"{asset!r} reaches zero or below, so it has no log returns. "
                    "Train with `returns=difference`."
                )
        return kinds

    def moves(self, kinds: Sequence[str]) -> np.ndarray:
        """Returns the move within one contract into each row after the first: `[rows - 1, d]`."""
        is_log = np.array(self.return_kinds(kinds)) == "log"
        levels, previous = self.levels.to_numpy()[1:], self.previous.to_numpy()[1:]
        moves = levels - previous
        moves[:, is_log] = np.log(levels[:, is_log] / previous[:, is_log])
        return moves

    def windows(
        self, origins: Sequence[int] | np.ndarray, *, past: int, future: int, kinds: Sequence[str]
    ) -> np.ndarray:
        """Cuts out the prices around each origin, shifted across rolls to its true price.

        Args:
            origins: Row numbers of "today".
            past: Rows up to and including today.
            future: Rows after today. They follow a position that is rolled.
            kinds: A `log` asset is shifted by ratios, a `difference` asset by differences.

        Returns:
            `[origins, past + future, assets]`, where `[:, past - 1]` is today's true price.
        """
        rows = np.asarray(origins, dtype=int)[:, None] + np.arange(1 - past, future + 1)
        if rows.size and (rows.min() < 0 or rows.max() >= len(self)):
            raise UserError(
                f"This needs {past} rows up to each date and {future} after it, but the data has "
                f"{len(self)} rows in all. Give a longer history."
            )
        levels, previous = self.levels.to_numpy(), self.previous.to_numpy()
        before, requoted = levels[:-1], previous[1:]
        by_ratio = (np.array(kinds) == "log") & (before > 0) & (requoted > 0)
        # Each roll maps older prices p to ratio * p + shift; `scale` and `offset` chain them.
        ratio = np.divide(requoted, before, out=np.ones_like(before), where=by_ratio)
        shift = np.where(by_ratio, 0.0, requoted - before)
        scale = np.cumprod(np.vstack([np.ones_like(levels[:1]), ratio]), axis=0)
        offset = np.cumsum(np.vstack([np.zeros_like(levels[:1]), shift / scale[1:]]), axis=0)
        today = rows[:, past - 1 : past]
        gaps = (offset[today] - offset[rows]) * scale[today]
        return levels[rows] * (scale[today] / scale[rows]) + gaps

    def history(self, length: int, kinds: Sequence[str]) -> np.ndarray:
        """Returns the last rows as a model's `history` input: `[1, length, assets]`."""
        return self.windows([len(self) - 1], past=length, future=0, kinds=kinds)
