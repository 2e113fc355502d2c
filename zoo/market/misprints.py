"""Finds prices that are too far from the one before to be a move: misprints, or other units."""

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.prices import Prices

# Ratios of a price to the one before, either way. In 2021 Henry Hub spot fell by 2.8 in a day,
# but in the midst of a crisis; a change from MMBtu to MWh gives 3.4 out of a calm market.
ALWAYS, OUT_OF_CALM, ACROSS_ZERO = 5.0, 2.5, 20.0
# A move comes out of calm if it is this many times the largest of the quarter before.
_SUDDEN, _QUARTER = 5.0, 63
# Within this many median moves of zero, as spot power is, any ratio is ordinary.
_NEAR_ZERO = 10.0
_SPREAD_ROWS, _YEAR = 5, 252


def closes(data: Prices | Candles) -> Prices:
    """Returns prices as they are, and the closes of candles as prices."""
    if isinstance(data, Prices):
        return data
    close = data.bars.close
    previous = (close.shift() + data.gaps).fillna(close)
    return Prices(close.to_frame(data.name), previous.to_frame(data.name))


def check_misprints(data: Prices | Candles, *, after: pd.Timestamp | None = None) -> None:
    """Refuses the first such price, of all or of those `after` a date, unless it is accepted."""
    if data.accept_data:
        return
    prices = closes(data)
    previous, quoted = prices.previous.to_numpy(), prices.levels
    if isinstance(data, Candles):
        quoted = data.bars[["close", "open", "high", "low"]]
    values = quoted.to_numpy()
    # The move across a roll may be left out, but no gap between contracts is this large.
    above = np.vstack([previous[:1], prices.levels.to_numpy()[:-1]])
    leaps = (np.abs(values) > ALWAYS * np.abs(above)) | (ALWAYS * np.abs(values) < np.abs(above))
    previous = np.where(leaps, above, previous)
    found = _misprints(values, previous)
    if after is not None:
        found &= (data.dates > after)[:, None]
    for row, column in np.argwhere(found)[:1]:
        name = repr(quoted.columns[column])
        if isinstance(data, Candles):
            name = f"The {quoted.columns[column]} of {data.name!r}"
        raise UserError(
            f"{name} is {values[row, column]:g} on {data.dates[row]:%Y-%m-%d}, after "
            f"{previous[row, column]:g} on {data.dates[max(row - 1, 0)]:%Y-%m-%d}, which looks "
            "like a misprint or a change of units. Correct it or, if the move is real, read the "
            "data with `accept_data`."
        )


def _misprints(values: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Marks them in `[dates, series]`, judging each row by the rows before it."""
    size, before = np.abs(values), np.abs(previous)
    larger, smaller = np.maximum(size, before), np.minimum(size, before)
    crosses = values * previous < 0
    found = np.where(crosses, size > ACROSS_ZERO * before, larger > OUT_OF_CALM * smaller)
    if not found.any():
        return found
    moves = pd.DataFrame(np.abs(values - previous))
    quarter = moves.shift().rolling(_QUARTER, min_periods=min(20, len(moves) - 1))
    # The first rows borrow the median of those that follow, which one misprint does not move.
    typical = quarter.median().bfill()
    sudden = (moves > _SUDDEN * quarter.max().fillna(_SUDDEN * typical)).to_numpy()
    is_far = before >= _NEAR_ZERO * typical.to_numpy()
    # A spread, known by its many rows on either side of zero, may well fall to next to nothing.
    sides = (pd.DataFrame(side).rolling(_YEAR, 1).sum() for side in (values > 0, values < 0))
    is_spread = np.minimum(*sides).to_numpy() > _SPREAD_ROWS
    tall = ~crosses & (larger > ALWAYS * smaller)
    return found & np.where(is_spread, sudden & (size > ALWAYS * before), sudden | (is_far & tall))
