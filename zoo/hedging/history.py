"""Keeps what is no market move out of the history that a hedger reads its volatility from.

One print at or near zero, as WTI's in April 2020, would swamp a year's average of squares, and a
stretch with no quotes would pass for a calm market.
"""

from collections.abc import Sequence

import numpy as np

from zoo.market.flat_stretches import FLAT_DAYS, unquoted
from zoo.market.prices import Prices
from zoo.pricing import Array, Namespace

# A stray print is this many times below both neighbours, and this many mean moves away.
STRAY = 10.0
# Fewer say nothing about a volatility.
FEWEST_MOVES = 5


def may_need_mending(history: Array, is_log: np.ndarray, xp: Namespace = np) -> Array:
    """A quick test of `[batch, dates, assets]`, which is true whenever `mended` changes any."""
    # A flat stretch holds three of these dates in a row.
    few = history[:, :: FLAT_DAYS // 3]
    is_flat = xp.equal(few[:, 2:], few[:, 1:-1]) & xp.equal(few[:, 2:], few[:, :-2])
    if not is_log.all():
        return xp.any(is_flat) | xp.any(stray_moves(history, is_log, xp))
    return xp.any(is_flat) | xp.any(STRAY * xp.min(history, 1) <= xp.max(history, 1))


def stray_moves(history: Array, is_log: np.ndarray, xp: Namespace = np) -> Array:
    """Marks the moves into and out of a stray print, or any price with no logarithm."""
    before, after = history[:, :-1], history[:, 1:]
    sizes, around = xp.abs(after - before), xp.minimum(before[:, :-1], after[:, 1:])
    others = xp.sum(sizes, axis=1, keepdims=True) - sizes[:, :-1] - sizes[:, 1:]
    is_deep = (around - after[:, :-1]) * (history.shape[1] - 3) > STRAY * others
    is_stray = is_deep & (around > 0) & (STRAY * after[:, :-1] < around)
    padded = xp.pad(is_stray, [[0, 0], [1, 1], [0, 0]])
    return padded[:, 1:] | padded[:, :-1] | ((xp.minimum(before, after) <= 0) & is_log)


def clean_moves(prices: Prices, kinds: Sequence[str]) -> np.ndarray:
    """Returns the move into each row after the first, with 0 for a stray one."""
    is_log = np.array(kinds) == "log"
    levels, previous = prices.levels.to_numpy()[1:], prices.previous.to_numpy()[1:]
    stray = stray_moves(prices.levels.to_numpy()[None], is_log)[0] | (is_log & (previous <= 0))
    ratios = np.divide(levels, previous, out=np.ones_like(levels), where=is_log & ~stray)
    return np.where(is_log | stray, np.log(ratios), levels - previous)


def mended(history: Array, is_log: np.ndarray, typical: Array, xp: Namespace = np) -> Array:
    """Replaces stray and unquoted moves by the asset's other moves, the latest first.

    Today's price stays, and so does every series that has no such move.

    Args:
        history: `[batch, dates, assets]`.
        typical: The size of each asset's moves, for a series that has too few left.

    >>> flat = np.array([5.0, 6.0] * 3 + [6.0] * 10)[None, :, None]
    >>> mended(flat, np.array([False]), 0.0).ravel()[-6:].tolist()
    [7.0, 6.0, 7.0, 6.0, 7.0, 6.0]
    """
    stray = xp.flip(stray_moves(history, is_log, xp), 1)
    levels = xp.flip(xp.where(is_log, xp.log(xp.maximum(history, 1e-30)), history), 1)
    moves = levels[:, :-1] - levels[:, 1:]

    def count(marks: Array) -> Array:
        return xp.sum(xp.where(marks, 1.0, 0.0), axis=1, keepdims=True)

    still = xp.equal(xp.flip(history[:, 1:], 1), xp.flip(history[:, :-1], 1))
    # The history cuts its first and last stretches short, so with one, every still day counts.
    flat = still & xp.any(unquoted(xp.swapaxes(still, 0, 1), xp.pad), axis=0)[:, None]
    # The jump that ends a flat stretch holds the variance of all its days.
    jumps = xp.pad(flat[:, 1:], [[0, 0], [0, 1], [0, 0]]) & ~flat
    share = count(jumps) / xp.maximum(count(jumps) + count(flat), 1.0)
    moves = xp.where(jumps, moves * xp.sqrt(share), moves)
    return refilled(history, moves, stray | flat, is_log, typical, xp)


def refilled(
    history: Array,
    moves: Array,
    missing: Array,
    is_log: np.ndarray,
    typical: Array,
    xp: Namespace = np,
) -> Array:
    """Rebuilds a history back from today's price. `moves` and `missing` have the latest first."""
    missing = xp.where(missing, 1, 0)
    dates, gaps = xp.cumsum(xp.ones_like(missing), 1), xp.cumsum(missing, 1)
    known = dates[:, -1:] - gaps[:, -1:]
    others = xp.take_along_axis(moves, xp.argsort(dates + missing * moves.shape[1], 1), 1)
    turn = xp.where(known >= FEWEST_MOVES, known, 1)
    turns, places = (gaps - 1) // turn, (gaps - 1) % turn
    fills = xp.where(known >= FEWEST_MOVES, xp.take_along_axis(others, places, 1), typical)
    # Each turn through the known moves undoes the last, so that no trend is made up.
    moves = xp.where(missing > 0, xp.where(turns % 2 > 0, fills, -fills), moves)
    today = xp.where(is_log, xp.log(xp.maximum(history[:, -1:], 1e-30)), history[:, -1:])
    earlier = xp.flip(today - xp.cumsum(moves, 1), 1)
    earlier = xp.where(is_log, xp.exp(xp.where(is_log, earlier, 0.0)), earlier)
    return xp.where(gaps[:, -1:] > 0, xp.concatenate([earlier, history[:, -1:]], 1), history)
