"""Options on delivery months: which contracts they are on, and how those quicken near their end."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from zoo.hedging.history import refilled
from zoo.market.curves import Curves
from zoo.pricing import Array

# Steps by which the pace's rise is held off, so that it is finite on the last day.
_EASING = 20.0
# The values of a steepness that calibration tries. At 0.5 `paced_steps` would divide by zero.
STEEPNESSES = (0.0, 0.08, 0.16, 0.24, 0.32, 0.4, 0.48, 0.6)


def pace(days: Array, steepness: Array) -> Array:
    """Returns the volatility at `days` from a contract's last, over that two months from it."""
    return ((days + _EASING) / (3 * _EASING)) ** -steepness


def paced_steps(days: Array, steps: Array, steepness: Array) -> Array:
    """Returns the integral of the squared `pace` over the coming `steps`.

    >>> round(paced_steps(100.0, 30.0, 0.0), 6), paced_steps(30.0, 30.0, 0.3) > 30
    (30.0, True)
    """
    now, then = ((left + _EASING) * pace(left, steepness) ** 2 for left in (days, days - steps))
    return (now - then) / (1 - 2 * steepness)


def split_leg(name: str) -> tuple[str, int]:
    """Returns a leg's commodity, and by how many months it follows the option's delivery month.

    >>> split_leg("NG"), split_leg("NG+6")
    (('NG', 0), ('NG', 6))
    """
    later = re.fullmatch(r"(.+)\+(\d{1,3})", name)
    return (later[1], int(later[2])) if later else (name, 0)


@dataclasses.dataclass(frozen=True)
class Deliveries:
    """The contracts behind the legs `names`, for any delivery month. A month is an ordinal."""

    curves: Curves
    names: Sequence[str]
    is_log: np.ndarray

    @property
    def columns(self) -> list[int]:
        return [self.curves.assets.index(split_leg(name)[0]) for name in self.names]

    def ranks(self, rows: np.ndarray, months: np.ndarray) -> np.ndarray:
        """Returns each leg's place on its curve. `rows` and `months` broadcast together."""
        offsets = [split_leg(name)[1] for name in self.names]
        return months[..., None] + offsets - self.curves.front[rows][..., self.columns]

    def choices(self, rows: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the months of each row, the nearest first, and the steps that all their legs
        still trade. That is 0 unless each has a price among its curve's first `width`."""
        first = -self.ranks(rows, np.zeros(len(rows), int)).min(-1)
        months = first[:, None] + np.arange(width)
        ranks = self.ranks(rows[:, None], months)
        today = self.curves.strips(rows, past=1, months=width)
        places = (np.arange(len(rows))[:, None, None], self.columns, ranks.clip(0, width - 1))
        is_priced = today.prices[:, 0][places] > np.where(self.is_log, 0, -np.inf)
        return months, np.min(today.days_left[places] * (is_priced & (ranks < width)), -1)

    def nearest(self, rows: np.ndarray, steps: int, skip: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """As `choices`, for the first month that outlasts `steps`, or the one `skip` after it."""
        months, days = self.choices(rows, self.curves.prices.shape[2])
        # Days left are counted without holidays, of which there are up to one in twenty.
        lasts = days >= steps + 2 + steps // 20
        chosen = lasts & (lasts.cumsum(1) == skip + 1)
        return months[np.arange(len(rows)), chosen.argmax(1)], np.sum(days * chosen, 1)

    def windows(
        self, rows: np.ndarray, months: np.ndarray, *, past: int, future: int
    ) -> np.ndarray:
        """As `Prices.windows`. A future with no quote is NaN.

        A past day on which a leg has no quote gets another day's moves in all legs, so that their
        spreads stay real.
        """
        ranks = self.ranks(rows, months)
        strips = self.curves.strips(rows, past=past, future=future, months=ranks.max() + 1)
        windows = strips.prices[np.arange(len(rows))[:, None], :, self.columns, ranks].swapaxes(
            1, 2
        )
        history = windows[:, :past]
        is_known: Array = np.all(history > np.where(self.is_log, 0, -np.inf), axis=2, keepdims=True)
        if past > 1 and not is_known.all():
            missing = ~(is_known[:, 1:] & is_known[:, :-1])[:, ::-1]
            history = np.where(is_known, history, 1.0)
            levels = np.log(history, out=history.copy(), where=self.is_log)[:, ::-1]
            moves, missing = np.broadcast_arrays(levels[:, :-1] - levels[:, 1:], missing)
            windows[:, : past - 1] = refilled(history, moves, missing, self.is_log, 0.0)[:, :-1]
        return windows
