"""A curve as a model takes it: today's contracts, each with its own past."""

from typing import NamedTuple, Self

import numpy as np

from zoo.generators.windows import overlapping
from zoo.market.curves import Curves
from zoo.market.flat_stretches import unquoted
from zoo.market.prices import Prices
from zoo.pricing import Array, Namespace

# Profiles reach this many trading days from expiry, and are level from there on.
REACH = 1024
# Stands for a price of 0, which itself stands for no quote.
_ZERO = 1e-30
_NEVER = 2**30


class Strip(NamedTuple):
    """The contracts of each commodity, the front month first.

    Attributes:
        prices: `[B, dates, assets, contracts]`, and 0 where there is no quote.
        days_left: Steps on which each contract still moves, `[B, assets, contracts]`.
        month: Of delivery, from 0 for January, in the same shape.
    """

    prices: Array
    days_left: Array
    month: Array

    @classmethod
    def of(cls, data: Curves | Prices, rows: np.ndarray, *, past: int, months: int) -> Self:
        """A rolled series is one contract that never expires."""
        if isinstance(data, Curves):
            prices, delivery, days_left = data.strips(rows, past=past, months=months)
        else:
            series = data.history(len(data), return_kinds(data))[0]
            padded = np.pad(series, [(past - 1, 0), (0, 0)], constant_values=np.nan)
            prices = overlapping(padded, past)[rows, ..., None]
            delivery = np.zeros_like(prices[:, 0])
            days_left = delivery + _NEVER
        prices = np.nan_to_num(np.where(prices == 0, _ZERO, prices).astype(np.float32))
        return cls(prices, days_left.astype(np.int32), (delivery % 12).astype(np.int32))

    def values(self, is_log: np.ndarray, xp: Namespace) -> tuple[Array, Array]:
        """Returns what moves are the differences of, and which of those can be used."""
        prices, is_log = self.prices, is_log[:, None]
        usable = (prices > _ZERO) | (xp.not_equal(prices, 0) & ~is_log)
        return xp.where(is_log, xp.log(xp.maximum(prices, _ZERO)), prices), usable

    def moves(self, is_log: np.ndarray, xp: Namespace) -> tuple[Array, Array]:
        """Returns each contract's moves, and a 1 for those that the market really made."""
        values, usable = self.values(is_log, xp)
        moves, both = values[:, 1:] - values[:, :-1], usable[:, 1:] & usable[:, :-1]
        stale = unquoted(xp.swapaxes(both & xp.equal(moves, 0), 0, 1), xp.pad)
        quoted = xp.array(both & ~xp.swapaxes(stale, 0, 1), "float32")
        return moves * quoted, quoted

    def today(self, rows: Array, xp: Namespace) -> "Strip":
        """Picks some rows, without their past."""
        return Strip(*(xp.take(each, rows, 0) for each in (self.prices[:, -1:], *self[1:])))

    def ahead(self, step: Array, xp: Namespace) -> tuple[Array, Array]:
        """Returns the days left after a step, and a 1 for each contract that moves in it."""
        days = self.days_left - step - 1
        return days, xp.array((days >= 0) & xp.not_equal(self.prices[:, -1], 0), "float32")

    def bases(self, xp: Namespace) -> Array:
        """Returns what relative moves apply to: today's price or, below zero, its curve's mean."""
        today = self.prices[:, -1]
        positive = xp.array(today > _ZERO, "float32")
        total, count = (xp.sum(each, -1, keepdims=True) for each in (today * positive, positive))
        return xp.where((today > _ZERO) | xp.equal(today, 0), today, total / xp.maximum(count, 1))


class Profile(NamedTuple):
    """A move's usual size: by days to expiry, `[assets, REACH]`, times by month of delivery."""

    by_days: Array
    by_month: Array

    def at(self, days: Array, month: Array, xp: Namespace) -> Array:
        """Takes `[..., assets, contracts]`."""
        assets = np.arange(self.by_days.shape[0], dtype=np.int32)[:, None]
        near = xp.take(xp.ravel(self.by_days), xp.clip(days, 0, REACH - 1) + REACH * assets)
        return near * xp.take(xp.ravel(self.by_month), month + 12 * assets)


def return_kinds(data: Curves | Prices) -> list[str]:
    """Gives `log` to an asset that is nearly always positive: a few prints decide nothing."""
    prices = data.prices if isinstance(data, Curves) else data.levels.to_numpy()[..., None]
    shares = (prices <= 0).sum(axis=(0, 2)) / np.maximum(np.isfinite(prices).sum(axis=(0, 2)), 1)
    return ["log" if share < 0.01 else "difference" for share in shares]
