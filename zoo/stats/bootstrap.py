"""Intervals for statistics of overlapping or autocorrelated observations."""

from collections.abc import Callable

import numpy as np

Statistic = Callable[[np.ndarray], float | np.ndarray]


def block_draws(
    statistic: Statistic, values: np.ndarray, *, block: int, draws: int = 1000, seed: int = 0
) -> np.ndarray:
    """Returns the statistic on each draw of a circular block bootstrap.

    Args:
        statistic: Of rows drawn from `values`. It may return an array.
        values: One row a date, in order. Put two methods side by side to pair them.
        block: Rows kept together: at least the overlap of the windows. It is cut to half the
            rows, since one block alone would give an interval of no width.
    """
    from arch.bootstrap import CircularBlockBootstrap  # Seconds to import, so not before use.

    resampler = CircularBlockBootstrap(max(1, min(block, len(values) // 2)), values, seed=seed)
    return np.array([statistic(drawn[0]) for drawn, _ in resampler.bootstrap(draws)])


def interval(draws: np.ndarray) -> np.ndarray:
    """Returns the 95% percentile interval as `[low, high]`."""
    return np.quantile(draws, [0.025, 0.975], axis=0)


def block_interval(statistic: Statistic, values: np.ndarray, **options: int) -> np.ndarray:
    return interval(block_draws(statistic, values, **options))
