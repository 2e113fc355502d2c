"""Many instruments, kept as columns so that one call prices all those of a kind."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.instruments.contracts import Contracts
from zoo.instruments.forward import Forward, Instrument
from zoo.instruments.options import AverageOption, BaseOption

# A class of instrument, and its number of legs.
Kind = tuple[type[Instrument], int]


class Lines(NamedTuple):
    """A line for each month of each trade. What a line lacks is NaN.

    Attributes:
        row: Its trade's place in `Book.trades`.
        kind: Its place in `Book.kinds`.
        quantity: Units bought.
        right: 1 for a call, -1 for a put and 0 for a forward.
        days: Calendar days to expiry; `steps` are the trading days.
        premium: What was paid for one option, and 0 for a forward that has a trade price.
        traded: The date of the trade.
        legs: Places in `Book.contracts`, `[lines, 3]`. A leg that it lacks has no `units`.
        units: Of each leg, in the currency of the first.
        volatility: Of each leg, as the book gives it. `normal_vol` is in price units.
        fixings: Of an average, of which `fixed` are past and have the mean `average`.
    """

    row: np.ndarray
    kind: np.ndarray
    quantity: np.ndarray
    right: np.ndarray
    strike: np.ndarray
    expiry: np.ndarray
    days: np.ndarray
    steps: np.ndarray
    premium: np.ndarray
    traded: np.ndarray
    legs: np.ndarray
    units: np.ndarray
    volatility: np.ndarray
    normal_vol: np.ndarray
    correlation: np.ndarray
    fixings: np.ndarray
    fixed: np.ndarray
    average: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Book:
    """What is held on one date. `read_book` makes one.

    Attributes:
        trades: The `id`, terms and free text of each row that counts.
        fx: What a unit of each contract's currency is worth in `currency`, which may be "".
        lot_sizes: Each contract's units in a lot, by the book's multipliers.
        left_out: The rows and months that do not count on this date, and `why`.
    """

    date: pd.Timestamp
    calendar: np.busdaycalendar
    trades: pd.DataFrame
    lines: Lines
    kinds: tuple[Kind, ...]
    contracts: Contracts
    fx: np.ndarray
    currency: str
    lot_sizes: np.ndarray
    left_out: pd.DataFrame

    @property
    def sizes(self) -> np.ndarray:
        """What each line's value for one unit is multiplied by, to give money."""
        return self.lines.quantity * self.fx[self.lines.legs[:, 0]]

    def with_lines(self, **columns: np.ndarray) -> "Book":
        return dataclasses.replace(self, lines=self.lines._replace(**columns))

    def options(self, among: np.ndarray) -> Iterator[tuple[np.ndarray, BaseOption]]:
        """Yields the lines of each kind of option, of those marked, and one with their columns."""
        lines = self.lines
        for number, (kind, width) in enumerate(self.kinds):
            at = np.flatnonzero(among & (lines.kind == number))
            if not (len(at) and issubclass(kind, BaseOption)):
                continue
            legs = tuple(Forward("", units=units) for units in lines.units[at, :width].T)
            terms = kind.terms(legs, lines.fixings[at])
            if issubclass(kind, AverageOption):
                terms["lags"] = self._lags(lines.expiry[at], lines.fixings[at])
            yield at, kind(strike=lines.strike[at], right=lines.right[at], **terms)

    def _lags(self, expiry: np.ndarray, fixings: np.ndarray) -> np.ndarray:
        back = np.arange(fixings.max())[:, None]
        days = np.busday_offset(expiry, -back, roll="backward", busdaycal=self.calendar)
        return np.where(back < fixings, (expiry - days).astype(float), np.inf).T
