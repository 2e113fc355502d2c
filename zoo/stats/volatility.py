"""Variance estimates from daily moves, `[..., rows, assets]`, taken to have zero mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zoo.errors import UserError


class Garch(NamedTuple):
    """`variance[t + 1] = omega + alpha move[t]^2 + beta variance[t]`, one value an asset."""

    omega: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray


def fit_garch(moves: np.ndarray) -> Garch:
    """Fits a normal GARCH(1,1) to each column of `[rows, assets]`, in the units of the moves."""
    from arch import arch_model  # Seconds to import, so not before use.

    variances = np.mean(np.square(moves), axis=0)
    if not variances.all():
        raise UserError("An asset's price never moves in the training period. Leave it out.")
    # The optimiser converges reliably only on moves of about unit size.
    models = (arch_model(unit, mean="Zero", rescale=False) for unit in (moves / variances**0.5).T)
    fits = [model.fit(disp="off", show_warning=False).params for model in models]
    omega, alpha, beta = np.transpose(fits)
    return Garch(omega * variances, alpha, beta)


def garch_variance(moves: np.ndarray, garch: Garch, initial: ArrayLike) -> np.ndarray:
    """Filters the variance of the next move, from `initial`, the variance of the first.

    Returns:
        `[..., rows + 1, assets]`. Row `t` knows `moves[:t]` only, so it lines up with the prices.
    """
    shocks = np.moveaxis(garch.omega + garch.alpha * np.square(moves), -2, 0)
    variances = np.empty((len(shocks) + 1, *shocks.shape[1:]))
    variances[0] = initial
    for row, shock in enumerate(shocks):
        variances[row + 1] = shock + garch.beta * variances[row]
    return np.moveaxis(variances, 0, -2)


def ewma_variance(moves: np.ndarray, initial: ArrayLike, decay: float = 0.94) -> np.ndarray:
    """Returns the exponentially weighted variance, laid out as by `garch_variance`.

    >>> ewma_variance(np.array([[2.0], [0.0]]), initial=1.0, decay=0.5).ravel().tolist()
    [1.0, 2.5, 1.25]
    """
    return garch_variance(moves, Garch(*np.array([0.0, 1 - decay, decay])), initial)
