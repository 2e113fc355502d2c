"""A book at one day's prices and volatilities, and its worth on paths from there."""

import dataclasses
import functools
from typing import Self

import numpy as np

from zoo.generators.risk import AT_ONCE
from zoo.instruments import Book, Greeks, Market
from zoo.instruments.options import BaseOption
from zoo.pricing.surface import MONTH, YEAR

Block = tuple[np.ndarray, BaseOption, bool]
_OF_LINES = ("volatility", "correlation", "is_lognormal", "scale", "source")


def damping(days: np.ndarray) -> np.ndarray:
    """Returns the share of a change in the volatility for a month that reaches a longer option."""
    return np.sqrt(MONTH / np.maximum(days, MONTH))


@dataclasses.dataclass(frozen=True, eq=False)
class Marks:
    """Arrays have an entry for each line, and then for each leg, but for `prices`.

    Attributes:
        prices: Of the book's contracts.
        volatility: A fraction a year: of the price if it `is_lognormal`, and else of `scale`.
        source: Where the volatility comes from.
    """

    book: Book
    prices: np.ndarray
    volatility: np.ndarray
    correlation: np.ndarray
    is_lognormal: np.ndarray
    scale: np.ndarray
    source: np.ndarray
    rate: float

    @functools.cached_property
    def blocks(self) -> list[Block]:
        """The options of each kind and formula. Forwards need none."""
        return [
            (at, instrument, is_lognormal)
            for is_lognormal in (True, False)
            for at, instrument in self.book.options(self.is_lognormal == is_lognormal)
        ]

    @functools.cached_property
    def value(self) -> np.ndarray:
        """Of each line, in money."""
        return self.values(self.prices[None, None])[0]

    def among(self, kept: np.ndarray) -> Self:
        lines = self.book.with_lines(
            **{name: x[kept] for name, x in self.book.lines._asdict().items()}
        )
        return dataclasses.replace(
            self, book=lines, **{x: getattr(self, x)[kept] for x in _OF_LINES}
        )

    def with_volatilities(self, other: Self, taken: np.ndarray) -> Self:
        """Gives some lines the volatilities, correlations and formulas of other marks."""
        mixed = {x: np.where(taken, getattr(other, x).T, getattr(self, x).T).T for x in _OF_LINES}
        return dataclasses.replace(self, **mixed)

    def greeks(self) -> Greeks:
        """Returns each line's, for the position.

        Delta is in units of the commodity, and gamma in those for a move of 1 in its price. Vega is
        money for a point of volatility, and theta for a calendar day.
        """
        book, lines = self.book, self.book.lines
        by_leg, theta = np.zeros((3, *lines.units.shape)), np.zeros(len(lines.row))
        by_leg[0] = lines.units
        for block in self.blocks:
            (at, instrument, _), market = block, self._market(block, self.prices[None, None])
            *_, delta, gamma, vega, theta[at] = instrument.greeks(market)
            by_leg[:, at, : len(instrument.legs)] = delta[0], gamma[0], vega[0]
        delta, gamma, vega = by_leg * book.sizes[:, None] + 0.0
        fx = book.fx[lines.legs]
        return Greeks(self.value, delta / fx, gamma / fx, vega / 100, theta * book.sizes + 0.0)

    def values(
        self,
        paths: np.ndarray,
        steps: np.ndarray = AT_ONCE,
        factor: float = 1.0,
        shifts: np.ndarray | None = None,
    ) -> np.ndarray:
        """Returns each line's worth in money at the last of `steps`: `[paths, lines]`.

        Args:
            paths: Prices after each of `steps` trading days, `[paths, steps, contracts]`. They
                must hold each day on which an option expires or fixes.
            factor: Multiplies every volatility.
            shifts: Changes in the log of the volatility for a month, `[paths, contracts]`.
        """
        lines = self.book.lines
        values = paths[:, -1, lines.legs[:, 0]] - lines.strike
        for block in self.blocks:
            values[:, block[0]] = block[1].value(self._market(block, paths, steps, factor, shifts))
        return values * self.book.sizes + 0.0

    def _market(
        self,
        block: Block,
        paths: np.ndarray,
        steps: np.ndarray = AT_ONCE,
        factor: float = 1.0,
        shifts: np.ndarray | None = None,
    ) -> Market:
        (at, instrument, is_lognormal), lines, horizon = block, self.book.lines, steps[-1]
        width, life = len(instrument.legs), lines.steps[at]
        legs, days = lines.legs[at, :width].T, lines.days[at]
        # An option settles on the price at its expiry. Today's counts for one more day, since
        # exercise gives a future.
        ends = steps.searchsorted(life.clip(1).clip(max=horizon))
        # In memory the lines come last: NumPy is several times slower along a short last axis.
        prices = paths.reshape(len(paths), -1).take(ends * paths.shape[2] + legs, 1).swapaxes(1, 2)
        volatility = factor * np.asfortranarray(self.volatility[at, :width])
        if shifts is not None:
            volatility = volatility * np.exp(shifts.take(legs, 1) * damping(days)).swapaxes(1, 2)
        today = np.datetime64(self.book.date, "D")
        later = np.busday_offset(today, horizon, roll="backward", busdaycal=self.book.calendar)
        if horizon:
            days = (days - (later - today).astype(float)) * (life > horizon)
        return Market(
            prices,
            np.asfortranarray(self.correlation[at, :width, :width]) / YEAR,
            steps_left=days + 0.0,
            average=self._average(at, paths, steps) if lines.fixings[at].any() else 0.0,
            is_lognormal=is_lognormal,
            scale=np.asfortranarray(self.scale[at, :width]),
            volatility=volatility,
            rate=self.rate / YEAR,
        )

    def _average(self, at: np.ndarray, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Returns the mean of the fixings so far, with those that the paths add."""
        lines = self.book.lines
        fixed, column = lines.fixed[at], lines.legs[at, 0]
        last = np.minimum(lines.steps[at], steps[-1])
        before = np.minimum(lines.steps[at] - (lines.fixings[at] - fixed), last)
        totals = np.cumulative_sum(paths, axis=1, include_initial=True)
        until, since = (
            totals[:, steps.searchsorted(day, "right"), column] for day in (last, before)
        )
        return (fixed * lines.average[at] + until - since) / np.maximum(fixed + last - before, 1)
