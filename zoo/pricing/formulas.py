"""Prices of calls on forwards.

A `deviation` is the volatility times the root of the time left. It may be zero.
"""

from collections.abc import Callable

import numpy as np

from zoo.pricing import Array, Namespace

# Keeps ratios finite at zero volatility and zero strike, in float32 too.
TINY = 1e-18


def normal_cdf(x: Array, xp: Namespace = np) -> Array:
    from scipy import special  # Slow to import, and NumPy has no error function.

    return 0.5 * (special if xp is np else xp).erfc(x * -(0.5**0.5))


def normal_density(x: Array, xp: Namespace = np) -> Array:
    return xp.exp(-0.5 * xp.square(x)) * 0.3989422804014327


def black(
    forward: Array, strike: Array, deviation: Array, xp: Namespace = np, sign: Array = 1.0
) -> Array:
    """Black (1976): `F N(m + s/2) - K N(m - s/2)`, with `m = log(F/K) / s`.

    A `sign` of -1 gives the put.

    >>> black(5.0, 3.0, 0.4).round(6).item()
    2.073031
    """
    signed = sign * xp.maximum(deviation, TINY)
    middle, half = xp.log(forward / strike) / signed, 0.5 * signed
    return sign * (forward * normal_cdf(middle + half, xp) - strike * normal_cdf(middle - half, xp))


def bachelier(forward: Array, strike: Array, deviation: Array, xp: Namespace = np) -> Array:
    """Bachelier (1900): `(F - K) N(m) + s n(m)`, with `m = (F - K) / s` and `s` in price units."""
    middle = (forward - strike) / xp.maximum(deviation, TINY)
    return (forward - strike) * normal_cdf(middle, xp) + deviation * normal_density(middle, xp)


def kirk(values: Array, strike: Array, xp: Namespace = np) -> tuple[Array, Array, Array]:
    """Kirk (1995): treats all that is received, and all that is paid, as one lognormal each.

    It is exact for one leg (Black) and for two at a zero strike (Margrabe).

    Args:
        values: Weight times price of each leg, `[..., legs]`.
        strike: `[...]`. A negative one is received.

    Returns:
        Black's forward and strike, and the loadings of their ratio on the legs' relative moves.
    """
    received = xp.sum(xp.maximum(values, 0.0), -1) + xp.maximum(-strike, 0.0) + TINY
    paid = xp.sum(xp.maximum(-values, 0.0), -1) + xp.maximum(strike, 0.0) + TINY
    return received, paid, values / xp.where(values > 0, received[..., None], paid[..., None])


def kirk_tilts(loadings: Array, covariance: Array, xp: Namespace = np) -> Array:
    """Returns `t` for each leg, whose delta is `weight N(m + t s)` to first order in `s`.

    At a zero strike it is 1/2 or -1/2. Otherwise the volatility moves with the prices too.
    """
    pulls = xp.sum(covariance * loadings[..., None, :], -1)
    centre = 0.5 * xp.sum(xp.abs(loadings) * pulls, -1, keepdims=True)
    return (pulls - centre) / xp.square(basket_volatility(loadings, covariance, xp))[..., None]


def basket_volatility(loadings: Array, covariance: Array, xp: Namespace = np) -> Array:
    """Returns the standard deviation of `loadings . moves`, which is never quite zero."""
    products = loadings[..., :, None] * covariance * loadings[..., None, :]
    return xp.sqrt(xp.maximum(xp.sum(products, (-2, -1)), TINY**2))


def averaging_time(times: Array, xp: Namespace = np) -> Array:
    """Returns the variance, in steps, of the mean of a random walk at the `times` still to come.

    `times` is `[..., fixings]`: the last fixing first, and 0 for one that is past.
    """
    return xp.sum(_pair_shares(times, xp) * times, -1)


def turnbull_wakeman(volatility: Array, times: Array, xp: Namespace = np) -> Array:
    """Returns the deviation of the lognormal with the two moments of the coming fixings' mean."""
    shares, variance = _pair_shares(times, xp), xp.square(volatility)
    fixings = range(times.shape[-1])
    excess = sum(shares[..., one] * xp.expm1(variance * times[..., one]) for one in fixings)
    return xp.sqrt(xp.log1p(excess))


def _pair_shares(times: Array, xp: Namespace) -> Array:
    """Returns the share of all pairs of coming fixings in which each is the earlier, or both."""
    count = xp.sum(xp.sign(times), -1, keepdims=True)
    return xp.sign(times) * (2.0 * np.arange(times.shape[-1]) + 1) / xp.maximum(count, 1.0) ** 2


def whalley_wilmott(cost: Array, gamma: Array, aversion: Array) -> Array:
    """Whalley and Wilmott (1997): half the width of the band around the delta with no trading.

    `cost` is paid on each unit traded, and `aversion` is per unit of money.
    """
    return (1.5 * cost * gamma**2 / aversion) ** (1 / 3)


def slopes(function: Callable[[Array], Array], point: np.ndarray, bumps: np.ndarray) -> np.ndarray:
    """Differentiates along each of the last axis of `point`, by central differences.

    >>> slopes(np.prod, np.array([2.0, 3.0]), np.array([0.5, 0.5])).tolist()
    [3.0, 2.0]
    """
    columns = []
    for axis, direction in enumerate(np.eye(point.shape[-1])):
        change = function(point + bumps * direction) - function(point - bumps * direction)
        columns.append((change.T / (2 * bumps[..., axis].T)).T)
    return np.stack(columns, -1)
