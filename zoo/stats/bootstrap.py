"""Intervals for statistics of overlapping or autocorrelated observations."""

from collections.abc import Callable

import numpy as np


def block_interval(
    statistic: Callable[[np.ndarray], float | np.ndarray],
    values: np.ndarray,
    *,
    block: int,
    level: float = 0.95,
    draws: int = 1000,
    seed: int = 0,
) -> np.ndarray:
    """Returns a circular block-bootstrap percentile interval as `[low, high]`.

    Args:
        statistic: Of rows drawn from `values`. If it returns an array, so do both bounds.
        values: One row a date, in order. Put two methods side by side to pair them.
        block: Rows kept together: at least the overlap of the windows. It is cut to half the
            rows, since one block alone would give an interval of no width.
    """
    from arch.bootstrap import CircularBlockBootstrap  # Seconds to import, so not before use.

    resampler = CircularBlockBootstrap(max(1, min(block, len(values) // 2)), values, seed=seed)
    results = [statistic(drawn[0]) for drawn, _ in resampler.bootstrap(draws)]
    return np.quantile(np.array(results), [(1 - level) / 2, (1 + level) / 2], axis=0)
