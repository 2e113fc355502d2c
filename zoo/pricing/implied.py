"""The volatility that gives an option's price."""

import numpy as np

from zoo.pricing import Array, vanilla
from zoo.pricing.formulas import normal_cdf, normal_density

_HALLEY_STEPS = 3
# A price this share of the strike and forward below the intrinsic value is that value, rounded.
_ROUNDING = 1e-14


def implied_volatility(
    price: Array,
    *,
    sign: Array,
    forward: Array,
    strike: Array,
    years: Array,
    rate: float = 0.0,
    is_american: Array = False,
    is_lognormal: bool = True,
) -> np.ndarray:
    """Returns a fraction a year or, if prices are not lognormal, price units a year.

    It is NaN where there is none: at expiry, below the intrinsic value, or above all that the
    option could pay. `sign` is 1 for a call and -1 for a put.

    >>> implied_volatility([2.073031, 1.9], sign=1, forward=5, strike=3, years=1).round(5).tolist()
    [0.4, nan]
    """
    columns = np.broadcast_arrays(*np.atleast_1d(price, sign, forward, strike, years, is_american))
    price, sign, forward, strike, years, is_american = columns
    interest, searched = rate * years, is_american & (rate > 0) | (not is_lognormal)
    with np.errstate(all="ignore"):
        deviation = _black(price * np.exp(interest), sign, forward, strike)
        if searched.any():
            terms = (one[searched] for one in (*columns[:4], interest, is_american))
            deviation[searched] = _search(*terms, is_lognormal=is_lognormal)
        return np.where(years > 0, deviation / np.sqrt(years), np.nan)


def _black(price: Array, sign: Array, forward: Array, strike: Array) -> np.ndarray:
    """Halley's method on the log of the time value, from the lower bound of Choi, Huh and Su.

    From there a fixed few steps reach rounding, where a general root finder takes ten or more.
    """
    from scipy.special import ndtri

    low, high = np.minimum(forward, strike), np.maximum(forward, strike)
    # Every option has the time value of a call on 1 that is struck at `ratio`.
    target, ratio = (price - np.maximum(sign * (forward - strike), 0)) / low, high / low
    gap = np.log(ratio)
    d1 = ndtri(target * (target + ratio) / (2 * target + (ratio - 1)))
    deviation = d1 + np.sqrt(d1 * d1 + 2 * gap)
    for _ in range(_HALLEY_STEPS):
        d1 = 0.5 * deviation - gap / deviation
        d2 = d1 - deviation
        value = normal_cdf(d1) - ratio * normal_cdf(d2)
        slope = normal_density(d1) / value
        newton = np.log(value / target) / slope
        step = newton / (1 - 0.5 * newton * (d1 * d2 / deviation - slope))
        deviation -= np.where(np.isfinite(step), step, 0)
    has_one = (target > -_ROUNDING * ratio) & (target < 1) & (low > 0)
    return np.where(has_one, np.where(target > 0, deviation, 0), np.nan)


def _search(*terms: np.ndarray, is_lognormal: bool) -> np.ndarray:
    from scipy.optimize.elementwise import find_root

    def excess(deviation: np.ndarray, *terms: np.ndarray) -> np.ndarray:
        price, sign, forward, strike, interest, is_american = terms
        early = interest * is_american
        worth = vanilla.american(sign, forward, strike, deviation, early, is_lognormal)
        return worth * np.exp(early - interest) - price

    price, _, forward, strike, interest, _ = terms
    widest = 3 * (np.abs(price) * np.exp(np.abs(interest)) + np.abs(forward - strike)) + 1e-9
    bracket = 0.0, vanilla.WIDEST_DEVIATION if is_lognormal else widest
    found = find_root(excess, bracket, args=terms, tolerances={"xrtol": 1e-12, "fatol": 0.0})
    is_defined = (np.minimum(forward, strike) > 0) | (not is_lognormal)
    is_intrinsic = np.abs(excess(0 * price, *terms)) <= _ROUNDING * (abs(forward) + abs(strike))
    return np.select([~is_defined, is_intrinsic, found.success], [np.nan, 0.0, found.x], np.nan)
