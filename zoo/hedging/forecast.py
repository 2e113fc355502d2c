"""The volatility over an option's life, from the moves before it.

Most of a hedger's error is this forecast's, and one market holds too few crises to learn it from.
So its shape is fixed: the weights were chosen on twenty futures markets together, as those that
best predict the cost of hedging an option at the money.
"""

from typing import NamedTuple

import numpy as np

from zoo.pricing import Array, Namespace

# The size of a normal move, over its mean absolute value.
NORMAL = (np.pi / 2) ** 0.5
# Steps after which a recent level of volatility has lost half its say.
FADING_STEPS = 30.0
_SIZE_HALF_LIVES, _TREND_HALF_LIVES = (12.0, np.inf), (12.0, 48.0)
# Long memories are at least this share of the recent size: calm years say little about a crisis.
# Bursts in a spread between markets pass sooner.
LIFT, SPREAD_LIFT = 0.9, 0.7
# The training period's size counts for at most this many times the last year's.
_CAP = 1.5


class Forecast(NamedTuple):
    """The volatility of one step, which moves from `recent` today towards `lasting`."""

    recent: Array
    lasting: Array

    def deviation(self, steps: Array, xp: Namespace = np) -> Array:
        """Returns the root of the steps' total variance, which can only grow with them.

        >>> Forecast(0.02, 0.02).deviation(25.0).round(6).item()
        0.1
        """
        excess, age = self.recent - self.lasting, steps / FADING_STEPS
        fading = 2 * self.lasting * FADING_STEPS * xp.log1p(age) + excess * steps / (1 + age)
        return xp.sqrt(xp.square(self.lasting) * steps + excess * fading)

    def scaled(self, factor: Array, plus: Array = 0.0) -> "Forecast":
        return Forecast(*(factor * part + plus for part in self))


def pooled_forecast(
    moves: Array, lags: int, usual: Array, xp: Namespace = np, lift: float = LIFT
) -> Forecast:
    """Forecasts from each run of `lags` moves in `[..., rows]`, and gives `[..., dates]`.

    It averages absolute moves, since one large move swamps an average of squares. A trend either
    way adds to it: markets that have travelled far go on to move more.

    Args:
        usual: The size of the training period's moves.
    """
    sizes, trends = (fading_weights(each, lags) for each in (_SIZE_HALF_LIVES, _TREND_HALF_LIVES))
    sizes = moving_sums(xp.abs(moves), NORMAL * sizes, xp)
    trends = moving_sums(moves, trends / np.linalg.norm(trends, axis=0), xp)
    size, year = sizes[..., 0], xp.maximum(sizes[..., 1], lift * sizes[..., 0])
    usual = xp.maximum(xp.minimum(usual, _CAP * year), lift * size)
    fast, slow = (xp.sqrt(xp.square(trends[..., k]) + xp.square(0.5 * size)) for k in (0, 1))
    return Forecast(
        recent=0.55 * size + 0.28 * year + 0.08 * fast + 0.08 * slow,
        lasting=0.30 * year + 0.52 * usual + 0.11 * slow,
    )


def fading_weights(half_lives: tuple[float, ...], lags: int) -> np.ndarray:
    """Returns `[lags, half_lives]`, the oldest move first. Each column adds up to 1."""
    weights = 0.5 ** (np.arange(lags)[::-1, None] / np.array(half_lives))
    return weights / weights.sum(0)


def moving_sums(values: Array, weights: np.ndarray, xp: Namespace = np) -> Array:
    """Turns `[..., rows]` into `[..., dates, columns]` of `weights`, in one product."""
    dates = values.shape[-1] - len(weights) + 1
    shifted = [np.pad(weights, [(date, dates - 1 - date), (0, 0)]) for date in range(dates)]
    sums = xp.matmul(values, np.concatenate(shifted, 1, dtype=np.float32))
    leading = [-1 if size is None else size for size in values.shape[:-1]]
    return xp.reshape(sums, [*leading, dates, weights.shape[1]])
