"""The moves and windows that generators train on and are scored against."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zoo.market.flat_stretches import quoted_days
from zoo.market.jump_filter import filter_jumps
from zoo.market.prices import Prices


def training_moves(prices: Prices, kinds: Sequence[str], jump_filter: bool) -> np.ndarray:
    moves = prices.moves(kinds)[quoted_days(prices)]
    return filter_jumps(moves) if jump_filter else moves


def overlapping(moves: np.ndarray, length: int) -> np.ndarray:
    """Returns every run of `length` rows of `[rows, assets]` as `[windows, length, assets]`."""
    return sliding_window_view(moves, length, axis=0).transpose(0, 2, 1)


def prices_from(moves: np.ndarray, start: np.ndarray | float, kinds: Sequence[str]) -> np.ndarray:
    """Turns moves `[paths, steps, assets]` into prices that begin with `start`."""
    total = np.cumsum(np.insert(moves, 0, 0.0, axis=1), axis=1)
    is_log = np.array(kinds) == "log"
    return np.where(is_log, start * np.exp(np.where(is_log, total, 0)), start + total)
