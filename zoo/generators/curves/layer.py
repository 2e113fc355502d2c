"""From a curve's moves to shocks of one size, and back at today's volatilities and correlations.

A commodity's moves have as many parts as it has contracts. Part 0 is the level, which all share.
Part `k` is what the level leaves of the move of the spread between contracts `k - 1` and `k`. Each
part has a volatility of its own, since a spread is a small difference of large moves.

Arithmetic goes through a namespace `xp`: `numpy`, or `keras.ops` inside an export.
"""

import dataclasses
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
RIDGE, _TINY = 1e-3, 1e-12


class Today(NamedTuple):
    """What is known of a strip's parts.

    Attributes:
        market: Each `[B, assets, parts]`, in the profiles' units.
        products: Of recent surprises, for all pairs of all assets' parts, `[B, n, n]`.
    """

    market: Market
    products: Array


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

    def today(self, strip: Strip) -> Today:
        xp, (parts, known) = self.xp, self.parts(strip)
        market = self.remember(parts, known)
        recent = _flat(surprise(parts, market.medium[:, None], market.year[:, None], xp), xp)
        weights = _weights(_CORRELATION_HALF_LIFE, parts.shape[1])[:, None]
        return Today(market, xp.matmul(xp.swapaxes(recent * weights, 1, 2), recent))

    def colour(self, today: Today) -> Array:
        """Returns the map from factors of variance 1 to the parts' shocks, `[B, n, n]`."""
        xp, identity = self.xp, np.eye(self.size.shape[0], dtype=np.float32)
        blend = today.products + _TRAINED_DAYS * self.correlation
        unit = xp.sum(blend * identity, -1, keepdims=True) ** -0.5
        root = xp.linalg.cholesky(blend * unit * xp.swapaxes(unit, 1, 2) + RIDGE * identity)
        return self.size[:, None] * xp.matmul(root, self.rotation)

    def loadings(self, strip: Strip, volatility: Array, at_rest: Array, step: Array) -> Array:
        """Returns what a shock moves each contract by: `[steps, assets, B, contracts, parts]`.

        Args:
            volatility: Of each part tomorrow, `[B, assets, parts]`.
            at_rest: And in the long run.
            step: The steps' numbers, from 0.
        """
        xp, step, ranks = self.xp, step[:, None, None, None], np.arange(strip.month.shape[-1])
        days, live = strip.ahead(step, xp)
        outright, spread = self._profiles(days, strip.month)
        volatility = at_rest + xp.exp(xp.multiply(step, -1 / _FADING)) * (volatility - at_rest)
        # A spread's move goes to all the contracts before it.
        spreads = xp.where(ranks[:, None] < ranks[1:], spread[..., None, :], 0.0)
        # All then shift together, so that the level stays.
        says = (self._says(days, live) / outright)[..., None]
        spreads -= xp.sum(says * spreads, -2, keepdims=True) / (
            xp.sum(says, -2, keepdims=True) + _TINY
        )
        moves = xp.concatenate([outright[..., None], spreads], -1)
        return xp.swapaxes(moves * live[..., None] * volatility[..., None, :], 1, 2)

    def errors(self, noise: Array, step: Array) -> Array:
        """Returns by what each path errs in its volatility: `[steps, assets, B, parts, paths]`.

        Args:
            noise: Normals of that shape, but with a row for each month.
        """
        xp, is_spread = self.xp, np.float32(np.arange(noise.shape[3]) > 0)[:, None]
        own = is_spread * (_SPREAD_ERROR * noise + np.float32(np.log(_LASTING)))
        errors = xp.exp(_COMMON_ERROR * noise[:, :1, :, :1] + own) - 1
        # Tomorrow's volatility is known best.
        reach = xp.sqrt(xp.minimum(xp.multiply(step, 2 / MONTH), 1))[:, None, None, None, None]
        return 1 + reach * xp.take(errors, step // MONTH, 0)

    def moves(self, factors: Array, colour: Array, errors: Array, loadings: Array) -> Array:
        """Turns `[steps, n, B, paths]` into moves `[steps, assets, contracts, B, paths]`."""
        xp, (steps, assets, rows, parts, paths) = self.xp, self.xp.shape(errors)
        shocks = xp.matmul(colour, xp.swapaxes(factors, 1, 2))
        shocks = xp.swapaxes(xp.reshape(shocks, [steps, rows, assets, parts, paths]), 1, 2)
        return xp.swapaxes(xp.matmul(loadings, shocks * errors), 2, 3)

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
