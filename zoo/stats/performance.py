"""Sharpe ratios and drawdown of daily P&L. Days run along the first axis."""

from statistics import NormalDist

import numpy as np


def sharpe(pnl: np.ndarray, days_a_year: float) -> np.ndarray:
    """Returns the annualised mean over the standard deviation, or 0 where P&L never varies.

    >>> round(float(sharpe(np.array([1.0, 3.0]), 252)) ** 2)  # 252 * 2**2 / 2
    504
    """
    mean = np.asarray(pnl.mean(axis=0), dtype=float)
    if len(pnl) < 2:
        return np.zeros_like(mean)
    varies = np.ptp(pnl, axis=0) > 0
    ratio = np.divide(mean, pnl.std(axis=0, ddof=1), out=np.zeros_like(mean), where=varies)
    return ratio * days_a_year**0.5


def max_drawdown(pnl: np.ndarray, capital: float) -> np.ndarray:
    """Returns the largest fall from a peak, as a share of it. The capital is the first peak.

    >>> float(max_drawdown(np.array([-20.0, 50.0, -13.0]), capital=100))
    0.2
    """
    equity = capital + pnl.cumsum(axis=0)
    peak = np.maximum.accumulate(np.maximum(equity, capital), axis=0)
    return ((peak - equity) / peak).max(axis=0)


def deflated_sharpe(
    ratio: float, *, days: int, skew: float, kurtosis: float, trials: int, trial_variance: float
) -> float:
    """Returns the confidence that a Sharpe ratio beats the best of `trials` with no skill.

    This is Bailey and Lopez de Prado's deflated Sharpe ratio.

    Args:
        ratio: The daily Sharpe ratio, not annualised.
        kurtosis: Raw, so 3 for a normal law.
        trial_variance: Of the trials' daily Sharpe ratios.
    """
    normal, gamma = NormalDist(), np.euler_gamma
    best_by_luck = 0.0
    if trials > 1:
        low, high = normal.inv_cdf(1 - 1 / trials), normal.inv_cdf(1 - 1 / (trials * np.e))
        best_by_luck = trial_variance**0.5 * ((1 - gamma) * low + gamma * high)
    variance = max(1 - skew * ratio + (kurtosis - 1) / 4 * ratio**2, 1e-12)
    return normal.cdf((ratio - best_by_luck) * ((days - 1) / variance) ** 0.5)


def deflated_sharpe_of(pnl: np.ndarray, trials: int) -> float:
    """Deflates one series, taking the trials to vary as independent ones with no skill do."""
    if np.ptp(pnl) == 0:
        return 0.0
    standard = (pnl - pnl.mean()) / pnl.std()
    return deflated_sharpe(
        float(sharpe(pnl, days_a_year=1)),
        days=len(pnl),
        skew=float(np.mean(standard**3)),
        kurtosis=float(np.mean(standard**4)),
        trials=trials,
        trial_variance=1 / (len(pnl) - 1),
    )
