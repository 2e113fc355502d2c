"""Schwartz and Smith (2000) as forward dynamics, with `t` the years left to a contract's expiry:

dF / F = short_volatility exp(-speed t) dW1 + long_volatility dW2,    corr(dW1, dW2) = rho
"""

from typing import NamedTuple, Self

import numpy as np

from zoo.errors import UserError
from zoo.generators.curves.fitting import daily_moves
from zoo.generators.matrices import correlation, matrix_power
from zoo.market.curves import Curves
from zoo.pricing import Array, Namespace
from zoo.stats.calendar import days_a_year

_SPEEDS = np.geomspace(0.02, 20, 400)


class Law(NamedTuple):
    """Per year, each `[assets]`.

    Attributes:
        step: A step's length in years.
        root: Gives all assets' `dW1` and `dW2` from independent normals, `[assets, 2, 2 assets]`.
    """

    short_volatility: Array
    long_volatility: Array
    speed: Array
    rho: Array
    step: Array
    root: Array

    @classmethod
    def fit(cls, curves: Curves, is_log: np.ndarray, months: int) -> Self:
        """Matches the covariance of each commodity's daily moves, by rank, in least squares."""
        step, (pairs, moves, real) = (
            1 / days_a_year(curves.dates),
            daily_moves(curves, is_log, months),
        )
        fits = [
            _fit(
                name, moves[:, asset] / step**0.5, real[:, asset], step * pairs.days_left[:, asset]
            )
            for asset, name in enumerate(curves.assets)
        ]
        parameters, noises = map(np.array, zip(*fits, strict=True))
        # Between commodities, the independent parts of their factors are correlated as they were.
        joint = correlation(np.hstack(list(noises)))
        own = joint * np.kron(np.eye(len(fits)), np.ones((2, 2)))
        root = (matrix_power(own, -0.5) @ matrix_power(joint, 0.5)).reshape(len(fits), 2, -1)
        pair = np.eye(2) + parameters[:, 3, None, None] * (1 - np.eye(2))
        return cls._make([*parameters.T, np.full(len(fits), step), matrix_power(pair, 0.5) @ root])

    def loadings(self, days: Array, xp: Namespace) -> Array:
        """Returns what each normal moves a contract by, `[..., assets, contracts, 2 assets]`.

        Args:
            days: Left after the step, `[..., assets, contracts]`.
        """
        decay = xp.exp(xp.multiply(xp.maximum(days, 0), -(self.speed * self.step)[:, None]))
        short = (self.short_volatility[:, None] * decay)[..., None] * self.root[:, None, 0]
        long = self.long_volatility[:, None, None] * self.root[:, None, 1]
        return (short + long) * xp.sqrt(self.step)[:, None, None]


def _fit(
    name: str, moves: np.ndarray, real: np.ndarray, years: np.ndarray
) -> tuple[list[float], np.ndarray]:
    """Takes `[days, ranks]`. Returns the four parameters, and each day's two factors."""
    ranks = real.sum(axis=0) >= 20
    if ranks.sum() < 3:
        raise UserError(
            f"Two factors need three contracts quoted at a time, and {name!r} has fewer."
        )
    moves, real, years = moves[:, ranks].astype(float), real[:, ranks] * 1.0, years[:, ranks]
    counts = real.T @ real
    observed, weights = moves.T @ moves / np.maximum(counts, 1), np.sqrt(counts).ravel()

    def misfit(speed: Array) -> tuple[float, np.ndarray]:
        """At one speed, the covariance is linear in that of the factors."""
        decay = real * np.exp(-speed * years)
        terms = np.stack([decay.T @ decay, decay.T @ real + real.T @ decay, counts], axis=-1)
        design = (terms / np.maximum(counts, 1)[..., None]).reshape(-1, 3) * weights[:, None]
        short, cross, long = np.linalg.lstsq(design, observed.ravel() * weights)[0]
        # The best fit may be no covariance at all.
        matrix = matrix_power(np.array([[short, cross], [cross, long]]), 1)
        errors = design @ matrix.ravel()[[0, 1, 3]] - observed.ravel() * weights
        return errors @ errors, matrix

    coarse = min(range(0, len(_SPEEDS), 20), key=lambda index: misfit(_SPEEDS[index])[0])
    speed = min(_SPEEDS[max(coarse - 20, 0) : coarse + 21], key=lambda one: misfit(one)[0])
    matrix = misfit(speed)[1]
    short, long = np.sqrt(np.maximum(np.diag(matrix), 1e-24))
    design = np.stack([np.exp(-speed * years), np.ones_like(years)], axis=-1) * real[..., None]
    factors = np.linalg.solve(design.mT @ design + 1e-6 * np.eye(2), design.mT @ moves[..., None])
    rho = np.clip(matrix[0, 1] / short / long, -1, 1)
    return [short, long, speed, rho], factors[..., 0] / np.maximum(factors[..., 0].std(0), 1e-12)
