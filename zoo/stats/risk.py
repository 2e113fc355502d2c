"""Risk measures of profit and loss, with scenarios along the first axis. A loss is positive."""

import numpy as np


def value_at_risk(pnl: np.ndarray, level: float) -> np.ndarray:
    """Returns the smallest loss that is not exceeded in a share `level` of the scenarios."""
    return np.quantile(-np.asarray(pnl), level, axis=0, method="inverted_cdf")


def expected_shortfall(pnl: np.ndarray, level: float) -> np.ndarray:
    """Returns the mean loss in the worst `1 - level` of the scenarios, also called CVaR.

    The scenario at the edge of the tail counts in part (Rockafellar and Uryasev, 2002).

    >>> expected_shortfall(np.array([0.0, -1.0, -2.0, -3.0]), 0.5).item()
    2.5
    """
    threshold = value_at_risk(pnl, level)
    return threshold + np.maximum(-np.asarray(pnl) - threshold, 0).mean(axis=0) / (1 - level)


def entropic_risk(pnl: np.ndarray, aversion: float) -> np.ndarray:
    """Returns `log(mean(exp(-aversion pnl))) / aversion`: the sure loss that is just as bad.

    >>> entropic_risk(np.array([0.0, -1.0, -2.0, -3.0]), 1.0).round(4).item()
    2.0539
    """
    return (np.logaddexp.reduce(-aversion * np.asarray(pnl), axis=0) - np.log(len(pnl))) / aversion
