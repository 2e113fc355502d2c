"""The generator paper's jump filter, which spreads a large move over the following days."""

import numpy as np


def filter_jumps(moves: np.ndarray, quantile: float = 0.95) -> np.ndarray:
    """Caps each asset's moves at a quantile of their size, and carries the excess forward.

    Args:
        moves: `[dates, assets]`.

    >>> filter_jumps(np.array([[1.0], [-3.0], [0.0], [0.5], [1.0]]), quantile=0.75).ravel()
    array([ 1. , -1. , -1. , -0.5,  1. ])
    """
    cap = np.quantile(np.abs(moves), quantile, axis=0)
    filtered, carry = np.empty_like(moves), np.zeros_like(cap)
    for day, move in enumerate(moves):
        wanted = move + carry
        filtered[day] = np.clip(wanted, -cap, cap)
        carry = wanted - filtered[day]
    return filtered
