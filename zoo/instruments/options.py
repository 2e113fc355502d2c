"""European options. A class here with a name in `payoffs` can be trained, backtested and hedged."""

import dataclasses
import enum
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from zoo.errors import UserError
from zoo.instruments.forward import Forward, Instrument, Market
from zoo.pricing import Array, Namespace, formulas

BACHELIER = "Bachelier"
PAYOFFS: dict[str, type["BaseOption"]] = {}


class Right(enum.IntEnum):
    CALL = 1
    PUT = -1


class Call(NamedTuple):
    """A call on one price, which stands in for an option in its closed form."""

    forward: Array
    strike: Array
    deviation: Array
    is_lognormal: bool


class Reduction(NamedTuple):
    """An option's stand-in, and how it came about.

    Attributes:
        loadings: What the stand-in moves by, for a move of 1 in each leg.
        share: The part of the settlement that is still to be fixed.
        steps: The life that a call on that part would have, to be as uncertain.
    """

    call: Call
    loadings: Array
    share: Array
    steps: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class BaseOption(Instrument):
    """A call or a put on the legs' level. A payoff of another shape overrides the last three."""

    # The names that a hedger's `payoff` knows the class by.
    payoffs: ClassVar[Mapping[str, Right]] = {}
    default_weights: ClassVar[tuple[float, ...]] = (1.0,)
    lognormal_formula: ClassVar[str] = "Black-76"
    # Whether its value depends on `Market.average`.
    averages: ClassVar[bool] = False

    right: Right = Right.CALL

    def __init_subclass__(cls) -> None:
        PAYOFFS.update(dict.fromkeys(vars(cls).get("payoffs", ()), cls))

    @classmethod
    def terms(cls, legs: tuple[Forward, ...], fixings: int) -> dict[str, Any]:
        """Returns the fields of the class's option on these legs."""
        if len(legs) > 1:
            raise UserError("This payoff has one `underlying`. For more, use `payoff=spread`.")
        return {"underlying": legs[0]}

    def describe(self) -> str:
        """Names many of them, as in "spread calls on 1 power -2 gas"."""
        terms = " ".join(f"{leg.units:+g} {leg.name}" for leg in self.legs).lstrip("+")
        is_plain = [leg.units for leg in self.legs] == [1]
        kind = f"{type(self).__name__.removesuffix('Option')} {self.right.name}s".strip().lower()
        return f"{kind} on {self.legs[0].name if is_plain else terms}"

    def formula(self, is_lognormal: bool) -> str:
        """Names the closed form that a desk would use."""
        return self.lognormal_formula if is_lognormal and len(self.legs) < 3 else BACHELIER

    def settlements(self, prices: np.ndarray, steps_left: Array, before: Array = 0.0) -> np.ndarray:
        """Returns the settlement price as it stands on each of `[paths, dates, legs]`.

        Args:
            steps_left: After the last date.
            before: As it stood before the first.
        """
        return self.level(prices)

    def payoff(self, prices: Array, xp: Namespace = np) -> Array:
        return self.settle(self.level(prices[:, -1], xp), xp)

    def settle(self, settlement: Array, xp: Namespace = np) -> Array:
        return self.pays(float(self.right) * (settlement - self.strike), xp)

    def value(self, market: Market, xp: Namespace = np) -> Array:
        return self.price(self.reduce(market, xp).call, xp)

    def reduce(self, market: Market, xp: Namespace = np) -> Reduction:
        """A put is a call on minus the level, at minus the strike."""
        share, strike, steps = self.unfixed(market, xp)
        weights = xp.expand_dims(share, -1) * (self.right * self.weights(market.prices.shape[-1]))
        values, strike = market.prices * weights, float(self.right) * strike
        if market.is_lognormal:
            forward, strike, loadings = formulas.kirk(values, strike, xp)
        else:
            forward, loadings = xp.sum(values, -1), weights * market.scale
        deviation = formulas.basket_volatility(loadings, market.covariance, xp) * xp.sqrt(steps)
        call = Call(forward, strike, deviation, market.is_lognormal)
        return Reduction(call, loadings, share, steps)

    def unfixed(self, market: Market, xp: Namespace) -> tuple[Array, Array, Array]:
        """Returns the share, strike and life of an equal option on what is still to be fixed."""
        return 1.0, self.strike, market.steps_left

    def pays(self, gap: Array, xp: Namespace = np) -> Array:
        """Returns what is owed if it ends `gap` in the money."""
        return xp.maximum(gap, 0.0)

    def price(self, call: Call, xp: Namespace = np) -> Array:
        """Returns the mean of `pays` under the stand-in's law."""
        formula = formulas.black if call.is_lognormal else formulas.bachelier
        return formula(call.forward, call.strike, call.deviation, xp)

    def delta(self, call: Call, d1: Array, xp: Namespace = np) -> Array:
        """Returns the slope of `price`, at a `d1` that a hedger may have shifted."""
        return formulas.normal_cdf(d1, xp)


@dataclasses.dataclass(frozen=True)
class Option(BaseOption):
    """The right to buy or sell one forward at `strike` on `expiry`.

    >>> Option(Forward("gas"), strike=3.0).value(Market(np.array([5.0]), 0.4**2, 1)).round(6).item()
    2.073031
    """

    payoffs: ClassVar = {"call": Right.CALL, "put": Right.PUT}

    underlying: Forward

    @property
    def legs(self) -> tuple[Forward, ...]:
        return (self.underlying,)


@dataclasses.dataclass(frozen=True)
class SpreadOption(BaseOption):
    """An option on a sum of forwards, whose `units` carry all signs and conversions."""

    payoffs: ClassVar = {"spread": Right.CALL}
    default_weights = (1.0, -1.0)
    lognormal_formula = "Kirk"

    underlying: tuple[Forward, ...]

    @classmethod
    def terms(cls, legs: tuple[Forward, ...], fixings: int) -> dict[str, Any]:
        return {"underlying": legs}

    @property
    def legs(self) -> tuple[Forward, ...]:
        return self.underlying


@dataclasses.dataclass(frozen=True)
class AverageOption(Option):
    """An option on the mean of a forward's last `fixings` prices, one a step."""

    payoffs: ClassVar = {"asian": Right.CALL}
    lognormal_formula = "Turnbull-Wakeman"
    averages = True

    fixings: int

    @classmethod
    def terms(cls, legs: tuple[Forward, ...], fixings: int) -> dict[str, Any]:
        return {**super().terms(legs, fixings), "fixings": fixings}

    def describe(self) -> str:
        plain = super().describe().removeprefix("average ")
        return plain.replace(" on ", f" on the {self.fixings}-day average of ", 1)

    def settlements(self, prices: np.ndarray, steps_left: Array, before: Array = 0.0) -> np.ndarray:
        """The running average. Before the first fixing, the level stands in for it."""
        levels = self.level(prices)
        fixed = self.fixings - np.reshape(steps_left, (-1, 1)) - np.arange(levels.shape[1])[::-1]
        earlier = np.reshape(before, (-1, 1)) * np.maximum(fixed[:, :1] - 1, 0)
        totals = earlier + np.cumsum(levels * (fixed > 0), 1)
        return np.where(fixed > 0, totals / np.maximum(fixed, 1), levels)

    def payoff(self, prices: Array, xp: Namespace = np) -> Array:
        return self.settle(xp.mean(self.level(prices[:, -self.fixings :], xp), 1), xp)

    def unfixed(self, market: Market, xp: Namespace) -> tuple[Array, Array, Array]:
        to_come = xp.minimum(market.steps_left, self.fixings)
        share = to_come / self.fixings
        steps = formulas.averaging_time(market.steps_left, xp.maximum(to_come, 1))
        return share, self.strike - (1 - share) * market.average, steps

    def value(self, market: Market, xp: Namespace = np) -> Array:
        call, loadings, *_ = self.reduce(market, xp)
        if call.is_lognormal:
            volatility = formulas.basket_volatility(loadings, market.covariance, xp)
            deviation = formulas.turnbull_wakeman(volatility, market.steps_left, self.fixings, xp)
            call = call._replace(deviation=deviation)
        return self.price(call, xp)


def option_named(
    payoff: str, assets: Sequence[str], weights: Sequence[float], fixings: int = 1
) -> BaseOption:
    """Returns the option that a hedger's settings or card describe, with no strike or expiry."""
    if payoff not in PAYOFFS:
        raise UserError(f"The payoff {payoff!r} is unknown. Use the release that trained it.")
    legs = tuple(Forward(name, units=units) for name, units in zip(assets, weights, strict=True))
    kind = PAYOFFS[payoff]
    return kind(right=kind.payoffs[payoff], **kind.terms(legs, fixings))
