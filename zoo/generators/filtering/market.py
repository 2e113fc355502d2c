"""What a filter remembers of past moves, and the size that it forecasts for the next one.

One large move swamps an average of squares, so averages of absolute moves forecast better.
"""

from typing import NamedTuple

from zoo.pricing import Array, Namespace

# Days over which the fast, medium and slow sizes of moves, and the trend, lose half their weight.
HALF_LIVES = (3.0, 12.0, 48.0)
TREND_HALF_LIFE = 30.0
# The share of each of `Market`'s sizes in tomorrow's volatility, fitted to 20 markets together.
_BLEND = (0.14, 0.62, 0.07, 0.13, 0.04)
# Of the training period's moves. A price that has stood still will move again.
CALMEST = 0.1
_LARGEST_SURPRISE = 3.0
# In deviations. A jump out of a calm market would be absurd at the volatility of a wild one.
LARGEST_SHOCK = 8.0


class Market(NamedTuple):
    """What is remembered of each series' moves. Those of the training period had a size of 1."""

    fast: Array
    medium: Array
    slow: Array
    year: Array
    usual: Array
    trend: Array
    surprise: Array

    def forecast(self) -> Array:
        """Returns the size of tomorrow's move: a weighted mean of the remembered sizes."""
        first, *others = (share * size for share, size in zip(_BLEND, self, strict=False))
        return sum(others, first)

    def lifted(self, xp: Namespace) -> "Market":
        """Raises the long memories to the recent sizes: calm months say little about a crisis."""
        recent = xp.maximum(self.medium, self.slow)
        return self._replace(
            year=xp.maximum(self.year, recent), usual=xp.maximum(self.usual, recent)
        )

    def at_rest(self) -> "Market":
        """Returns the market as it would be with recent moves of its long-run size."""
        size, none = (self.year + self.usual) / 2, 0 * self.trend
        return Market(size, size, size, size, size, none, none)


def decay(half_life: float) -> float:
    return 0.5 ** (1 / half_life)


def surprise(move: Array, medium: Array, year: Array, xp: Namespace) -> Array:
    """Returns a move in units of the recent size, which counts that move too."""
    return xp.clip(move / (medium + 0.2 * year), -_LARGEST_SURPRISE, _LARGEST_SURPRISE)


def usual_size(year: Array, xp: Namespace) -> Array:
    """The training period's size gives way to the year's where they differ much."""
    distance = xp.log(year)
    return year * xp.exp(-distance * xp.exp(-2 * xp.square(distance)))
