"""Calls and puts on one unit of a future, as an exchange lists them. NumPy only."""

import dataclasses
from typing import ClassVar

import numpy as np

from zoo.instruments.forward import Greeks, Market
from zoo.instruments.options import Option
from zoo.pricing import Array, Namespace, vanilla
from zoo.pricing.formulas import TINY, normal_cdf, normal_density


@dataclasses.dataclass(frozen=True)
class EuropeanOption(Option):
    """An `Option` by the shortest way, with its Greeks in closed form."""

    def value(self, market: Market, xp: Namespace = np) -> Array:
        return market.discount * vanilla.european(*self._terms(market), market.is_lognormal)

    def greeks(self, market: Market) -> Greeks:
        sign, forward, strike, deviation = self._terms(market)
        value, time, is_lognormal = self.value(market), market.steps_left, market.is_lognormal
        d1 = vanilla.moneyness(forward, strike, deviation, is_lognormal)
        d1 += 0.5 * deviation * is_lognormal
        density, unit = market.discount * normal_density(d1), forward if is_lognormal else 1.0
        gamma = density * (deviation > 0) / np.maximum(unit * deviation, TINY)
        vega = unit * density * self._daily(market)[..., 0] * np.sqrt(time)
        decay = 0.5 * unit * density * deviation / np.maximum(time, TINY)
        delta = market.discount * sign * normal_cdf(sign * d1)
        theta = (market.rate * value - decay) * (time > 0)
        return Greeks(value, delta[..., None], gamma[..., None], vega[..., None], theta)

    def _terms(self, market: Market) -> tuple[Array, Array, Array, Array]:
        """Returns the sign, forward, strike and deviation."""
        deviation = (self._daily(market) * market.volatility)[..., 0] * np.sqrt(market.steps_left)
        return self.sign, market.prices[..., 0], self.strike, deviation

    def _daily(self, market: Market) -> np.ndarray:
        """Returns the deviation of one step at a volatility of 1, `[..., 1]`."""
        relative = np.sqrt(np.atleast_2d(market.covariance)[..., 0])
        return relative if market.is_lognormal else relative * market.scale


@dataclasses.dataclass(frozen=True)
class AmericanOption(EuropeanOption):
    """One that may be exercised on any day. That pays only at a positive rate."""

    # Spans several cells of the table of early exercise.
    bump: ClassVar[float] = 0.1

    def formula(self, is_lognormal: bool) -> str:
        return f"{super().formula(is_lognormal)} with early exercise"

    def value(self, market: Market, xp: Namespace = np) -> Array:
        interest = market.rate * market.steps_left
        return vanilla.american(*self._terms(market), interest, market.is_lognormal)

    def greeks(self, market: Market) -> Greeks:
        if market.rate <= 0:
            return super().greeks(market)
        greeks = Option.greeks(self, market)
        return greeks._replace(delta=greeks.delta.clip(-1, 1), gamma=greeks.gamma.clip(0))
