"""The covariances that the baselines run at. Moves are `[..., rows, assets]`.

An estimate has one more row than the moves. Row `t` knows `moves[:t]`, and so lines up with prices.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from zoo.pricing.formulas import basket_volatility
from zoo.stats.volatility import fit_garch, garch_variance

BLEND, ABSOLUTE = "blend", "absolute moves"
EWMA_DECAY = 0.94
TRAILING_DAYS = 252
HALF_LIVES = (5, 20, 100)


def covariance_forecasts(moves: np.ndarray, training: np.ndarray) -> dict[str, np.ndarray]:
    """Returns, by name, the covariance of the next move. `training` is `[rows, assets]`."""
    constant = training.T @ training / len(training)
    variances = np.diag(constant)
    products = moves[..., :, None] * moves[..., None, :]
    first = np.broadcast_to(constant, products[..., :1, :, :].shape)
    from_training = np.concatenate([first, products], -3)
    ewma = _along(from_training, -3, lambda x: x.ewm(alpha=1 - EWMA_DECAY, adjust=False).mean())
    trailing = _along(products, -3, lambda x: x.rolling(TRAILING_DAYS, min_periods=1).mean())
    scales = np.sqrt(garch_variance(moves, fit_garch(training), variances) / variances)
    return {
        "training": np.broadcast_to(constant, ewma.shape),
        "EWMA": ewma,
        "GARCH": scales[..., :, None] * constant * scales[..., None, :],
        BLEND: (constant + ewma + np.concatenate([first, trailing], -3)) / 3,
    }


def absolute_volatility(moves: np.ndarray) -> np.ndarray:
    """Of one series, `[..., rows]`: mostly its mean absolute move, which no single move swamps.

    >>> absolute_volatility(np.array([0.02, -0.02])).round(5).tolist()
    [0.0, 0.02594, 0.02594]
    """

    def estimate(sizes: pd.DataFrame) -> pd.DataFrame:
        recent = sum(sizes.ewm(halflife=days).mean() for days in HALF_LIVES) / len(HALF_LIVES)
        return 0.9 * 1.33 * recent + 0.1 * sizes.pow(2).expanding().mean().pow(0.5)

    return np.insert(_along(np.abs(moves), -1, estimate), 0, 0.0, axis=-1)


def rescaled(covariance: np.ndarray, loadings: np.ndarray, volatility: np.ndarray) -> np.ndarray:
    """Scales a covariance so that `loadings . moves` has this volatility."""
    factor = volatility / basket_volatility(loadings, covariance)
    return covariance * np.square(factor)[..., None, None]


def _along(
    values: np.ndarray, axis: int, smooth: Callable[[pd.DataFrame], pd.DataFrame]
) -> np.ndarray:
    by_row = np.moveaxis(values, axis, 0)
    smoothed = smooth(pd.DataFrame(by_row.reshape(len(by_row), -1))).to_numpy()
    return np.moveaxis(smoothed.reshape(by_row.shape), 0, axis)
