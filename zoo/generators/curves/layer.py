"""From a curve's moves to shocks of one size, and back at today's volatilities and correlations.

A commodity's moves have as many parts as it has contracts. Part 0 is the level, which all share.
Part `k` is what the level leaves of the move of the spread between contracts `k - 1` and `k`. Each
part has a volatility of its own, since a spread is a small difference of large moves.

Arithmetic goes through a namespace `xp`: `numpy`, or `keras.ops` inside an export.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zoo.generators.curves.strips import REACH, Profile, Strip
from zoo.generators.filtering.market import (
    CALMEST,
    HALF_LIVES,
    TREND_HALF_LIFE,
    Market,
    decay,
    surprise,
    usual_size,
)
from zoo.pricing import Array, Namespace

HISTORY_LENGTH = 127
# A contract's say in the level, by days to expiry. It peaks five months out: nearer contracts have
# moves of their own, and further ones are quoted less well.
_SAY = np.exp(-2 * np.log((np.arange(REACH, dtype=np.float32) + 22) / 126) ** 2)
# Of a move, in its profile's units. A price next to zero gives absurd ratios.
_LARGEST_MOVE = 50.0
# The recent correlation's half-life, and as how many of its days the training period's counts.
_CORRELATION_HALF_LIFE, _TRAINED_DAYS = 30.0, 20.0
# Steps over which today's volatility gives way to the long-run one.
_FADING = 100.0
# Each path errs in its log volatility, afresh each month: for all parts, and for each spread.
MONTH = 21
_COMMON_ERROR, _SPREAD_ERROR = 0.4, 0.2
# Part of a spread's daily move is noise in the settlements, which does not add up.
_LASTING = 0.9
# A spread that widens grows wilder: by this much for each shock, once it is this many moves wide.
_FEEDBACK, _WIDE = 0.1, 12.0
RIDGE, _TINY = 1e-3, 1e-12


class Today(NamedTuple):
    """What is known of a strip's parts, each `[B, assets, parts]` but the last.

    Attributes:
        volatility: Tomorrow's, in the profiles' units.
        at_rest: The long run's.
        lean: From -1 to 1: which way a shock widens a spread, and how wide that is already.
        colour: The map from factors of variance 1 to all the parts' shocks, `[B, n, n]`.
    """

    volatility: Array
    at_rest: Array
    lean: Array
    colour: Array


@dataclasses.dataclass(frozen=True)
class CurveLayer:
    """The two ways, with what training has fixed for them. `n` is assets times contracts.

    Attributes:
        outright: The usual size of a contract's move.
        spread: That of a spread's part, by its nearer contract.
        size: The deviation of each part's move over its forecast, `[n]`.
        correlation: Of those, `[n, n]`.
        rotation: From factors, the leading ones first, to the Cholesky factors of that.
    """

    outright: Profile
    spread: Profile
    is_log: np.ndarray
    size: Array = None
    correlation: Array = None
    rotation: Array = None
    xp: Namespace = np

    def parts(self, strip: Strip) -> tuple[Array, Array]:
        """Returns moves `[B, days, assets, parts]` in the profiles' units, and 1 where known."""
        xp, (moves, quoted) = self.xp, strip.moves(self.is_log, self.xp)
        days = strip.days_left[:, None] + np.arange(moves.shape[1], dtype="i")[::-1, None, None]
        outright, spread = self._profiles(days, strip.month[:, None])
        scaled = xp.clip(moves / outright, -_LARGEST_MOVE, _LARGEST_MOVE)
        level = xp.sum(self._says(days, quoted) * scaled, -1, keepdims=True)
        rest = (scaled - level) * outright
        spreads = xp.clip((rest[..., :-1] - rest[..., 1:]) / spread, -_LARGEST_MOVE, _LARGEST_MOVE)
        pairs = quoted[..., :-1] * quoted[..., 1:]
        known = xp.concatenate([xp.max(quoted, -1, keepdims=True), pairs], -1)
        return known * xp.concatenate([level, spreads], -1), known

    def remember(self, parts: Array, known: Array) -> Market:
        xp, sizes = self.xp, self.xp.abs(parts)

        def total(values: Array, half_life: float) -> Array:
            summed = xp.matmul(_weights(half_life, parts.shape[1])[None], _flat(values, xp))
            return xp.reshape(summed, [-1, *parts.shape[2:]])

        def size(half_life: float, otherwise: Array) -> Array:
            return (total(sizes, half_life) + otherwise) / (total(known, half_life) + 1)

        # A spread with few quotes borrows the size of its commodity's others.
        seen, days = (xp.sum(values[..., 1:], (1, 3))[..., None] for values in (sizes, known))
        borrowed = xp.where(np.arange(parts.shape[3]) > 0, (seen + 1) / (days + 1), 1.0)
        year = xp.maximum(size(np.inf, borrowed), CALMEST)
        slow = size(HALF_LIVES[2], year)
        medium = size(HALF_LIVES[1], slow)
        mean = total(parts, TREND_HALF_LIFE) * (1 - decay(TREND_HALF_LIFE))
        signed = surprise(mean, slow, year, xp), surprise(parts[:, -1], medium, year, xp)
        return Market(
            size(HALF_LIVES[0], medium), medium, slow, year, usual_size(year, xp), *signed
        )

    def today(self, strip: Strip, forecast: Callable[[Market], Array] = Market.forecast) -> Today:
        xp, (parts, known) = self.xp, self.parts(strip)
        market = self.remember(parts, known)
        recent = _flat(surprise(parts, market.medium[:, None], market.year[:, None], xp), xp)
        values, usable = (each[:, -1] for each in strip.values(self.is_log, xp))
        gaps = xp.where(usable[..., :-1] & usable[..., 1:], values[..., :-1] - values[..., 1:], 0.0)
        lean = xp.tanh(gaps / (_WIDE * self._profiles(strip.days_left, strip.month)[1]))
        return Today(
            forecast(market.lifted(xp)),
            forecast(market.at_rest()),
            xp.pad(lean, [[0, 0], [0, 0], [1, 0]]),
            self._colour(recent),
        )

    def loadings(self, strip: Strip, today: Today, step: Array) -> Array:
        """Returns what a shock moves each contract by: `[steps, B, assets, contracts, parts]`.

        Args:
            step: The steps' numbers, from 0.
        """
        xp, step, ranks = self.xp, step[:, None, None, None], np.arange(strip.month.shape[-1])
        days, live = strip.ahead(step, xp)
        outright, spread = self._profiles(days, strip.month)
        kept = xp.exp(xp.array(step, "float32") / -_FADING)
        volatility = today.at_rest + kept * (today.volatility - today.at_rest)
        # A spread's move goes to all the contracts before it.
        spreads = xp.where(ranks[:, None] < ranks[1:], spread[..., None, :], 0.0)
        # All then shift together, so that the level stays.
        says = (self._says(days, live) / outright)[..., None]
        spreads -= xp.sum(says * spreads, -2, keepdims=True) / (
            xp.sum(says, -2, keepdims=True) + _TINY
        )
        moves = xp.concatenate([outright[..., None], spreads], -1)
        return moves * live[..., None] * volatility[..., None, :]

    def moves(self, strip: Strip, today: Today, factors: Array, noise: Array) -> Array:
        """Returns each contract's moves, `[steps, B, assets, contracts, paths]`.

        Args:
            factors: `[steps, B, n, paths]`.
            noise: Normals in the shape of the result, but with a row for each month.
        """
        xp, step = self.xp, self.xp.arange(self.xp.shape(factors)[0], dtype="int32")
        shocks = xp.reshape(xp.matmul(today.colour, factors), [-1, *xp.shape(noise)[1:]])
        shocks *= self._errors(noise, step) * self._feedback(shocks, today.lean, step)
        return xp.matmul(self.loadings(strip, today, step), shocks)

    def _colour(self, surprises: Array) -> Array:
        xp, identity = self.xp, np.eye(self.size.shape[0], dtype=np.float32)
        weighted = surprises * _weights(_CORRELATION_HALF_LIFE, surprises.shape[1])[:, None]
        blend = xp.matmul(xp.swapaxes(weighted, 1, 2), surprises) + _TRAINED_DAYS * self.correlation
        unit = xp.sum(blend * identity, -1, keepdims=True) ** -0.5
        root = xp.linalg.cholesky(blend * unit * xp.swapaxes(unit, 1, 2) + RIDGE * identity)
        return self.size[:, None] * xp.matmul(root, self.rotation)

    def _errors(self, noise: Array, step: Array) -> Array:
        """Returns the factor by which each path errs in its volatility."""
        xp, is_spread = self.xp, np.arange(self.size.shape[0] // len(self.is_log)) > 0
        own = xp.where(is_spread[:, None], _SPREAD_ERROR * noise + math.log(_LASTING), 0.0)
        errors = xp.exp(_COMMON_ERROR * noise[:, :, :1, :1] + own) - 1
        # Tomorrow's volatility is known best.
        reach = xp.sqrt(xp.minimum(xp.array(step, "float32") * (2 / MONTH), 1))
        return 1 + reach[:, None, None, None, None] * xp.take(errors, step // MONTH, 0)

    def _feedback(self, shocks: Array, lean: Array, step: Array) -> Array:
        """Returns the factor on each shock from the earlier ones of its month."""
        xp, shape = self.xp, self.xp.shape(shocks)
        days = xp.minimum(shape[0], MONTH)
        padded = xp.concatenate([shocks, shocks[: -shape[0] % days]], 0)
        months = xp.reshape(padded, [(shape[0] + days - 1) // days, days, -1])
        earlier = xp.matmul(xp.array(step[:days, None] > step[:days], "float32"), months)
        rate = _FEEDBACK * lean[..., None]
        growth = xp.clip(rate * xp.reshape(earlier, [-1, *shape[1:]])[: shape[0]], -1.5, 1.5)
        age = xp.array(step % MONTH, "float32")[:, None, None, None, None]
        # Less what would, on average, add to the volatility.
        return xp.exp(growth - 1.25 * rate**2 * age)

    def _profiles(self, days: Array, month: Array) -> tuple[Array, Array]:
        spread = self.spread.at(days[..., :-1], month[..., :-1], self.xp)
        return self.outright.at(days, month, self.xp), spread

    def _says(self, days: Array, quoted: Array) -> Array:
        """Returns each contract's share in the level."""
        says = quoted * self.xp.take(_SAY, self.xp.clip(days, 0, REACH - 1))
        return says / (self.xp.sum(says, -1, keepdims=True) + _TINY)


def _weights(half_life: float, days: int) -> np.ndarray:
    return decay(half_life) ** np.arange(days, dtype=np.float32)[::-1]


def _flat(values: Array, xp: Namespace) -> Array:
    return xp.reshape(values, [-1, values.shape[1], values.shape[2] * values.shape[3]])
