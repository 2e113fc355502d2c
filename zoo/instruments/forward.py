"""What every instrument has, and the simplest one."""

import dataclasses
import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.pricing import Array, Namespace

WEEKDAYS = np.busdaycalendar()


class Market(NamedTuple):
    """What an instrument is valued on. Time is in steps, such as trading days.

    Attributes:
        prices: `[..., legs]`.
        covariance: Of one step's moves, `[..., legs, legs]`.
        steps_left: To expiry, `[...]`.
        average: The mean of the fixings so far, today's included.
        is_lognormal: Whether moves are relative. If not, a move of 1 changes a price by `scale`.
        volatility: Multiplies each leg's moves, `[..., legs]`.
        rate: Of interest for one step, continuously compounded. It discounts options alone.
    """

    prices: Array
    covariance: Array
    steps_left: Array
    average: Array = 0.0
    is_lognormal: bool = True
    scale: Array = 1.0
    volatility: Array = 1.0
    rate: float = 0.0

    @property
    def discount(self) -> Array:
        return np.exp(-self.rate * self.steps_left) if self.rate else 1.0


class Greeks(NamedTuple):
    """The value of one unit, and its derivatives.

    Attributes:
        delta: By each leg's price, `[..., legs]`. `gamma` is the second derivative by the same.
        vega: By each leg's `Market.volatility`.
        theta: By time passing, for a step.
    """

    value: Array
    delta: Array
    gamma: Array
    vega: Array
    theta: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class Instrument:
    """What is owed. Any number among its fields may be a column, for many instruments of one kind.

    Prices have a last axis with an entry for each leg. Any further entries are passed over.
    """

    strike: Array = 0.0
    expiry: Array = None

    @property
    def legs(self) -> tuple["Forward", ...]:
        raise NotImplementedError

    def payoff(self, prices: Array, xp: Namespace = np) -> Array:
        """Returns what is owed on each of `[paths, dates, legs]`, which end at expiry."""
        raise NotImplementedError

    def value(self, market: Market, xp: Namespace = np) -> Array:
        """Returns the closed form."""
        raise NotImplementedError

    def weights(self, width: int) -> np.ndarray:
        units = [leg.units for leg in self.legs] + [0.0] * (width - len(self.legs))
        return np.array(np.broadcast_arrays(*units), float).T

    def level(self, prices: Array, xp: Namespace = np) -> Array:
        """Returns the price of the underlying: the sum of units times prices."""
        return xp.sum(prices * self.weights(prices.shape[-1]), -1)

    def steps_left(self, today: datetime.date, calendar: np.busdaycalendar = WEEKDAYS) -> Array:
        """Counts the trading days after `today`, up to and including the expiry."""
        first, last = (np.asarray(day, "datetime64[D]") + 1 for day in (today, self.expiry))
        return np.maximum(np.busday_count(first, last, busdaycal=calendar), 0)


@dataclasses.dataclass(frozen=True)
class Forward(Instrument):
    """The duty to pay `strike` for `units` of an asset. With no `delivery` month, it is rolled."""

    asset: str
    delivery: pd.Period | None = None
    units: Array = 1.0

    @property
    def legs(self) -> tuple["Forward", ...]:
        return (self,)

    @property
    def name(self) -> str:
        """That of its column of prices, such as `NG 2021-03`."""
        return self.asset if self.delivery is None else f"{self.asset} {self.delivery}"

    def payoff(self, prices: Array, xp: Namespace = np) -> Array:
        return self.level(prices[:, -1], xp) - self.strike

    def value(self, market: Market, xp: Namespace = np) -> Array:
        return self.level(market.prices, xp) - self.strike
