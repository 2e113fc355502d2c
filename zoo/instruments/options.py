"""European options. A class here with a name in `payoffs` can be trained, backtested and hedged."""

import dataclasses
import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from zoo.errors import UserError
from zoo.instruments.forward import Forward, Greeks, Instrument, Market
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
    # The step of the differences that give delta and gamma, in deviations.
    bump: ClassVar[float] = 0.01

    right: Array = Right.CALL

    def __init_subclass__(cls) -> None:
        PAYOFFS.update(dict.fromkeys(vars(cls).get("payoffs", ()), cls))

    @classmethod
    def terms(cls, legs: tuple[Forward, ...], fixings: Array) -> dict[str, Any]:
        """Returns the fields of the class's option on these legs."""
        if len(legs) > 1:
            raise UserError("This payoff has one `underlying`. For more, use `payoff=spread`.")
        return {"underlying": legs[0]}

    @property
    def sign(self) -> Array:
        return 1.0 * self.right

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
        return self.pays(self.sign * (settlement - self.strike), xp)

    def value(self, market: Market, xp: Namespace = np) -> Array:
        return market.discount * self.price(self.reduce(market, xp).call, xp)

    def greeks(self, market: Market) -> Greeks:
        """Differentiates `value`, so a new payoff has its Greeks. A sure one has no gamma."""
        value, prices, time = self.value(market), market.prices, market.steps_left
        deviation = self.reduce(market).call.deviation[..., None]
        if market.is_lognormal:
            wanted = self.bump * np.minimum(deviation, 1) * prices
        else:
            wanted = self.bump * deviation / np.abs(self.weights(prices.shape[-1]))
        bumps = np.maximum(wanted, 1e-7 * np.abs(prices).max(-1, keepdims=True) + 1e-12)

        def change(field: str, by: Array) -> Array:
            return self.value(market._replace(**{field: getattr(market, field) + by})) - value

        def by_leg(leg: np.ndarray) -> tuple[Array, Array, Array]:
            far_down, down, up, far_up = (change("prices", n * bumps * leg) for n in (-2, -1, 1, 2))
            return (
                (8 * (up - down) - (far_up - far_down)) / (12 * bumps @ leg),
                (16 * (up + down) - (far_up + far_down)) / (12 * bumps**2 @ leg),
                _one_sided(lambda step: change("volatility", step * leg), 3e-6),
            )

        delta, gamma, vega = np.stack([by_leg(leg) for leg in np.eye(prices.shape[-1])], -1)
        theta = _one_sided(lambda step: change("steps_left", -step), 1e-5 * time)
        return Greeks(value, delta, gamma * (bumps == wanted), vega, theta)

    def reduce(self, market: Market, xp: Namespace = np) -> Reduction:
        """A put is a call on minus the level, at minus the strike."""
        share, strike, steps = self.unfixed(market, xp)
        signed = np.expand_dims(self.sign, -1) * self.weights(market.prices.shape[-1])
        weights = xp.expand_dims(share, -1) * signed
        values, strike = market.prices * weights, self.sign * strike
        if market.is_lognormal:
            forward, strike, loadings = formulas.kirk(values, strike, xp)
        else:
            forward, loadings = xp.sum(values, -1), weights * market.scale
        loadings = loadings * market.volatility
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
    def terms(cls, legs: tuple[Forward, ...], fixings: Array) -> dict[str, Any]:
        return {"underlying": legs}

    @property
    def legs(self) -> tuple[Forward, ...]:
        return self.underlying


@dataclasses.dataclass(frozen=True)
class AverageOption(Option):
    """An option on the mean of a forward's last `fixings` prices.

    Attributes:
        lags: How long before expiry each fixing is, the last first: `[..., fixings]`, with
            infinity for any beyond its own. By default they are a step apart.
    """

    payoffs: ClassVar = {"asian": Right.CALL}
    lognormal_formula = "Turnbull-Wakeman"
    averages = True

    fixings: Array
    lags: Array = None

    @classmethod
    def terms(cls, legs: tuple[Forward, ...], fixings: Array) -> dict[str, Any]:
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
        times = self._times(market, xp)
        share = xp.sum(xp.sign(times), -1) / self.fixings
        return share, self.strike - (1 - share) * market.average, formulas.averaging_time(times, xp)

    def value(self, market: Market, xp: Namespace = np) -> Array:
        call = self.reduce(market, xp).call
        if call.is_lognormal:
            leg = np.sign(self.weights(market.prices.shape[-1])) * market.volatility
            volatility = formulas.basket_volatility(leg, market.covariance, xp)
            deviation = formulas.turnbull_wakeman(volatility, self._times(market, xp), xp)
            call = call._replace(deviation=deviation)
        return market.discount * self.price(call, xp)

    def _times(self, market: Market, xp: Namespace) -> Array:
        lags = np.arange(self.fixings, dtype=np.float32) if self.lags is None else self.lags
        return xp.maximum(xp.expand_dims(market.steps_left, -1) - lags, 0.0)


def _one_sided(change: Callable[[Array], Array], step: Array) -> Array:
    """Returns a slope to second order, from a side on which volatility and time stay valid."""
    return (4 * change(step) - change(2 * step)) / np.maximum(2 * step, formulas.TINY)


def option_named(
    payoff: str, assets: Sequence[str], weights: Sequence[float], fixings: int = 1
) -> BaseOption:
    """Returns the option that a hedger's settings or card describe, with no strike or expiry."""
    if payoff not in PAYOFFS:
        raise UserError(f"The payoff {payoff!r} is unknown. Use the release that trained it.")
    legs = tuple(Forward(name, units=units) for name, units in zip(assets, weights, strict=True))
    kind = PAYOFFS[payoff]
    return kind(right=kind.payoffs[payoff], **kind.terms(legs, fixings))
