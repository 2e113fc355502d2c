"""Finds prices that are too far from the one before to be a move: misprints, or other units."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.curves import Curves, contract_name
from zoo.market.prices import Prices

MarketData: TypeAlias = Prices | Candles | Curves

# Ratios of a price to the one before, either way. In 2021 Henry Hub spot fell by 2.8 in a day,
# but in the midst of a crisis; a change from MMBtu to MWh gives 3.4 out of a calm market.
ALWAYS, OUT_OF_CALM, ACROSS_ZERO = 5.0, 2.5, 20.0
# A move comes out of calm if it is this many times the largest of the quarter before.
_SUDDEN, _QUARTER = 5.0, 63
# Within this many median moves of zero, as spot power is, any ratio is ordinary.
_NEAR_ZERO = 10.0
_SPREAD_ROWS, _YEAR = 5, 252
# One month of a curve does not move by this share of its price, and this many times as far as any
# other. The front month may, and in these last days of its life it may even fall through zero.
_ALONE, _TIMES_THE_OTHERS, _LAST_DAYS = 0.5, 4.0, 10


def closes(data: MarketData) -> Prices:
    """Returns one series an asset: the closes of candles, and the second month of a curve."""
    if isinstance(data, Prices):
        return data
    if isinstance(data, Curves):
        return data.rolled(1)
    close = data.bars.close
    previous = (close.shift() + data.gaps).fillna(close)
    return Prices(close.to_frame(data.name), previous.to_frame(data.name))


def check_misprints(data: MarketData, *, after: pd.Timestamp | None = None) -> None:
    """Refuses the first such price, of all or of those `after` a date, unless it is accepted."""
    if data.accept_data:
        return
    counts = np.full(len(data), True) if after is None else data.dates > after
    if found := _in_curves(data, counts) if isinstance(data, Curves) else _in_series(data, counts):
        raise UserError(
            f"{found}, which looks like a misprint or a change of units. Correct it or, if the "
            "move is real, read the data with `accept_data`."
        )


def _in_series(data: Prices | Candles, counts: np.ndarray) -> str | None:
    prices = closes(data)
    quoted = prices.levels
    if isinstance(data, Candles):
        quoted = data.bars[["close", "open", "high", "low"]]
    values, previous = quoted.to_numpy(), prices.previous.to_numpy()
    # The move across a roll may be left out, but no gap between contracts is this large.
    above = np.vstack([previous[:1], prices.levels.to_numpy()[:-1]])
    previous = np.where(_leaps(values, above), above, previous)
    for row, column in np.argwhere(_misprints(values, previous) & counts[:, None]):
        name = repr(quoted.columns[column])
        if isinstance(data, Candles):
            name = f"The {quoted.columns[column]} of {data.name!r}"
        return _move(name, values[row, column], previous[row, column], data.dates, row)
    return None


def _in_curves(curves: Curves, counts: np.ndarray) -> str | None:
    """Judges each contract by its own past, and by the other months of its curve."""
    strips = curves.strips(np.arange(len(curves)), past=2)
    previous, values = strips.prices[:, 0], strips.prices[:, 1]
    by_rank = (part.reshape(len(curves), -1) for part in (values, previous))
    found = _misprints(*by_rank).reshape(values.shape)
    if values.shape[2] > 2:
        smaller = np.minimum(np.abs(values), np.abs(previous))
        moves = np.nan_to_num(np.abs(values - previous) / smaller.clip(1e-12), nan=-1.0)
        third, second = np.moveaxis(np.sort(moves)[..., -3:-1], -1, 0)[..., None]
        is_alone = (moves > np.maximum(_ALONE, _TIMES_THE_OTHERS * second)) & (third >= 0)
        crosses = values[..., 0] * previous[..., 0] < 0
        is_alone[..., 0] &= crosses & (strips.days_left[..., 0] > _LAST_DAYS)
        found |= is_alone
    # A price with none the day before is held against the two months on either side.
    padded = np.pad(values, [(0, 0), (0, 0), (2, 2)], constant_values=np.nan)
    near = [padded[..., start : start + values.shape[2]] for start in (0, 1, 3, 4)]
    nearest = np.clip(values, np.fmin.reduce(near), np.fmax.reduce(near))
    found |= np.isnan(previous) & (values > 0) & (nearest > 0) & _leaps(values, nearest)
    for row, asset, rank in np.argwhere(found & counts[:, None, None]):
        at = row, asset, rank
        name, day = (
            repr(contract_name(curves.assets[asset], strips.delivery[at])),
            curves.dates[row],
        )
        if np.isnan(previous[at]):
            return f"{name} is {values[at]:g} on {day:%Y-%m-%d}, beside a month at {nearest[at]:g}"
        return _move(name, values[at], previous[at], curves.dates, row)
    return None


def _move(name: str, price: float, before: float, dates: pd.DatetimeIndex, row: int) -> str:
    day, day_before = dates[row], dates[max(row - 1, 0)]
    return f"{name} is {price:g} on {day:%Y-%m-%d}, after {before:g} on {day_before:%Y-%m-%d}"


def _leaps(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (np.abs(values) > ALWAYS * np.abs(others)) | (ALWAYS * np.abs(values) < np.abs(others))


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
