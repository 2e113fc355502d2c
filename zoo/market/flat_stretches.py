"""Stretches in which a price stands still, as when a column is filled forwards or backwards.

They are days with no quote, not calm ones. Taken as calm, they drive a model's volatility towards
zero, and the next real move then looks like a hundred deviations.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from zoo.errors import UserError
from zoo.market.prices import Prices

# Thin forwards go four days without a change; ten is no longer a market.
FLAT_DAYS = 10


def unquoted(is_still: Any, pad: Callable[..., Any] = np.pad) -> Any:
    """Marks the moves, `[days, ...]`, that lie in a flat stretch, and the jump that ends each.

    Args:
        is_still: Whether each move is zero, as an array or a tensor.
        pad: `np.pad` or `tf.pad`, to match.

    >>> int(unquoted(np.array([False] + [True] * 10 + [False] * 2 + [True] * 9)).sum())
    11
    """
    days, others = is_still.shape[0], [[0, 0]] * (len(is_still.shape) - 1)
    still = pad(is_still, [[FLAT_DAYS, FLAT_DAYS - 1], *others])
    shifts = [still[shift : shift + days + FLAT_DAYS] for shift in range(FLAT_DAYS)]
    starts = functools.reduce(operator.and_, shifts)
    return functools.reduce(
        operator.or_, [starts[lag : lag + days] for lag in range(FLAT_DAYS + 1)]
    )


def quoted_days(prices: Prices, needed: int = 0) -> np.ndarray:
    """Says which moves to learn from: those on which no asset is in a flat stretch.

    Raises:
        UserError: That leaves under half of them, or fewer than `needed`.
    """
    missing = unquoted((prices.levels == prices.previous).to_numpy()[1:])
    quoted = ~missing.any(axis=1)
    if not quoted.all() and quoted.sum() < max(len(quoted) / 2, needed):
        worst = missing.sum(axis=0).argmax()
        dates = prices.dates[1:][missing[:, worst]]
        raise UserError(
            f"{prices.assets[worst]!r} stands still for {FLAT_DAYS} rows or more at a time, on "
            f"{len(dates):,} rows from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}, which leaves "
            "too few daily moves. Leave it out with `columns`, or `start` after the stretch."
        )
    return quoted
