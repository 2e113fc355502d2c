"""Prices of calls on forwards at zero rates, for tensors of any float type and batch shape.

A `deviation` is the volatility times the root of the time left. It may be zero.
"""

from typing import NamedTuple

import tensorflow as tf

# Keeps ratios finite at zero volatility and zero strike, in float32 too.
TINY = 1e-18


class Call(NamedTuple):
    """A call on one asset that stands in for a call on several, which move it by `loadings`."""

    forward: tf.Tensor
    strike: tf.Tensor
    volatility: tf.Tensor
    loadings: tf.Tensor


def normal_cdf(x: tf.Tensor) -> tf.Tensor:
    return 0.5 * tf.math.erfc(x * -(0.5**0.5))


def normal_density(x: tf.Tensor) -> tf.Tensor:
    return tf.exp(-0.5 * tf.square(x)) * 0.3989422804014327


def black(forward: tf.Tensor, strike: tf.Tensor, deviation: tf.Tensor) -> tf.Tensor:
    """Black (1976): `F N(m + s/2) - K N(m - s/2)`, with `m = log(F/K) / s`.

    >>> black(*tf.constant([5.0, 3.0, 0.4], tf.float64)).numpy().round(6).item()
    2.073031
    """
    middle = tf.math.log(forward / strike) / tf.maximum(deviation, TINY)
    half = 0.5 * deviation
    return forward * normal_cdf(middle + half) - strike * normal_cdf(middle - half)


def bachelier(forward: tf.Tensor, strike: tf.Tensor, deviation: tf.Tensor) -> tf.Tensor:
    """Bachelier (1900): `(F - K) N(m) + s n(m)`, with `m = (F - K) / s` and `s` in price units."""
    middle = (forward - strike) / tf.maximum(deviation, TINY)
    return (forward - strike) * normal_cdf(middle) + deviation * normal_density(middle)


def kirk(values: tf.Tensor, strike: tf.Tensor, covariance: tf.Tensor) -> Call:
    """Kirk (1995): treats all that is received, and all that is paid, as one lognormal each.

    It is exact for one leg (Black) and for two at a zero strike (Margrabe).

    Args:
        values: Weight times price of each leg, `[..., legs]`.
        strike: `[...]`. A negative one is received.
        covariance: Of the legs' relative moves, `[..., legs, legs]`.
    """
    received = tf.reduce_sum(tf.nn.relu(values), -1) + tf.nn.relu(-strike) + TINY
    paid = tf.reduce_sum(tf.nn.relu(-values), -1) + tf.nn.relu(strike) + TINY
    loadings = values / tf.where(values > 0, received[..., None], paid[..., None])
    return Call(received, paid, basket_volatility(loadings, covariance), loadings)


def kirk_tilts(call: Call, covariance: tf.Tensor) -> tf.Tensor:
    """Returns `t` for each leg, whose delta is `weight N(m + t s)` to first order in `s`.

    At a zero strike it is 1/2 or -1/2. Otherwise the volatility moves with the prices too.
    """
    pulls = tf.reduce_sum(covariance * call.loadings[..., None, :], -1)
    centre = 0.5 * tf.reduce_sum(tf.abs(call.loadings) * pulls, -1, keepdims=True)
    return (pulls - centre) / tf.square(call.volatility)[..., None]


def basket_volatility(loadings: tf.Tensor, covariance: tf.Tensor) -> tf.Tensor:
    """Returns the standard deviation of `loadings . moves`, which is never quite zero."""
    products = loadings[..., :, None] * covariance * loadings[..., None, :]
    return tf.sqrt(tf.maximum(tf.reduce_sum(products, [-2, -1]), TINY**2))


def averaging_time(days_left: tf.Tensor, fixings: tf.Tensor) -> tf.Tensor:
    """Returns the variance, in days, of the mean of a random walk's last `fixings` values."""
    return days_left - fixings + (fixings + 1) * (2 * fixings + 1) / (6 * fixings)


def turnbull_wakeman(volatility: tf.Tensor, days_left: int, fixings: int) -> tf.Tensor:
    """Returns the deviation of the lognormal with the two moments of the last `fixings`' mean."""
    later = tf.range(fixings, dtype=volatility.dtype)
    growth = tf.square(volatility)[..., None] * (days_left - later)
    # A fixing is the earlier one, or both, in `2 later + 1` of the pairs.
    excess = tf.reduce_sum((2 * later + 1) * tf.math.expm1(growth), -1) / fixings**2
    return tf.sqrt(tf.math.log1p(excess))


def whalley_wilmott(cost: tf.Tensor, gamma: tf.Tensor, aversion: tf.Tensor) -> tf.Tensor:
    """Whalley and Wilmott (1997): half the width of the band around the delta with no trading.

    `cost` is paid on each unit traded, and `aversion` is per unit of money.
    """
    return (1.5 * cost * tf.square(gamma) / aversion) ** (1 / 3)
