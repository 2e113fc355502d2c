"""European and American options on a future, in NumPy.

`sign` is 1 for a call and -1 for a put. Where prices are not lognormal, a `deviation` is in price
units. `interest` is the rate times the time left.
"""

import functools

import numpy as np

from zoo.pricing import Array
from zoo.pricing.formulas import TINY, bachelier, black

WIDEST_DEVIATION = 4.0
# The table of early exercise: its reach and spacing in deviations from the money, in the
# deviation itself, and in the root of the interest.
_REACH = np.array([6.0, WIDEST_DEVIATION, 1.0])
_SPACING = np.array([0.05, 0.2, 0.04])
# The chance of leaving a node of the lattice in one step.
_LEAVING = 0.8


def european(
    sign: Array, forward: Array, strike: Array, deviation: Array, is_lognormal: bool = True
) -> np.ndarray:
    """Returns the price before discounting. At zero or below, a lognormal price stands still.

    >>> european(-1, np.array([-2.0, 5.0]), 3.0, 0.4).round(6).tolist()
    [5.0, 0.073031]
    """
    if not is_lognormal:
        return bachelier(sign * forward, sign * strike, deviation)
    positive = np.maximum(forward, TINY)
    return black(positive, strike, deviation, sign=sign) + (sign < 0) * (positive - forward)


def moneyness(forward: Array, strike: Array, deviation: Array, is_lognormal: bool) -> np.ndarray:
    """Returns the deviations by which the forward is above the strike."""
    gap = np.log(np.maximum(forward, TINY) / strike) if is_lognormal else forward - strike
    return gap / np.maximum(deviation, TINY)


def american(
    sign: Array,
    forward: Array,
    strike: Array,
    deviation: Array,
    interest: Array,
    is_lognormal: bool = True,
) -> np.ndarray:
    """Returns the discounted price. Without a positive rate it is the European one."""
    from scipy.ndimage import map_coordinates

    price, discount = european(sign, forward, strike, deviation, is_lognormal), np.exp(-interest)
    if not np.any(interest > 0):
        return price * discount
    # On a future, a call is the put with forward and strike exchanged.
    place = (
        _REACH[0] - sign * moneyness(forward, strike, deviation, is_lognormal),
        deviation * is_lognormal,
        np.sqrt(np.maximum(interest, 0)),
    )
    nodes = np.empty((3, *np.broadcast_shapes(np.shape(price), np.shape(interest))))
    for axis, (value, most) in enumerate(zip(place, _REACH * [2, 1, 1], strict=True)):
        nodes[axis] = np.clip(value, 0, most) / _SPACING[axis]
    saved = map_coordinates(_saved(), nodes.reshape(3, -1), order=1, mode="nearest")
    held = price * (discount + np.maximum(1 - discount, 0) * saved.reshape(nodes.shape[1:]))
    return np.maximum(held, sign * (forward - strike))


@functools.cache
def _saved() -> np.ndarray:
    """Returns the share of a European put's discounting that early exercise saves.

    On a future that depends on three numbers alone, and smoothly. So one lattice, run once for a
    grid of them, prices every option at the cost of a look-up.
    """
    step, margin = _SPACING[0], 20
    count = round(_REACH[0] / step) + margin
    distance = step * np.arange(-count, count + 1)[:, None, None]
    deviation, root = (
        np.linspace(0, reach, round(reach / spacing) + 1).clip(1e-3)
        for reach, spacing in zip(_REACH[1:], _SPACING[1:], strict=True)
    )
    deviation, steps = deviation[:, None], round(1 / (_LEAVING * step**2))
    # These chances leave the forward's mean where it is.
    up = _LEAVING / (1 + np.exp(step * deviation))
    chances, discount = (_LEAVING - up, 1 - _LEAVING, up), np.exp(-(root**2) / steps)
    exercised = np.maximum(-np.expm1(deviation * distance), 0)

    def expected(values: np.ndarray) -> np.ndarray:
        return chances[0] * values[:-2] + chances[1] * values[1:-1] + chances[2] * values[2:]

    late, early = exercised.copy(), exercised * np.ones_like(root)
    for _ in range(steps):
        late[1:-1] = expected(late)
        early[1:-1] = discount * expected(np.maximum(early, exercised))
    # Where exercise is best, the table stays just below it: interpolation would lift it above.
    early = 0.5 * (early + np.maximum(early, exercised))
    ratios, whole = early[margin:-margin] / late[margin:-margin], discount**steps
    return ((ratios - whole) / (1 - whole)).clip(0, 1)
