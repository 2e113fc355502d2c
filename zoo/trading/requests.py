"""Turns candles into a trader's inputs, using only what is known at each day's open."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import TraderCard
from zoo.errors import UserError
from zoo.market.candles import Candles

# The agent sees today and the three days before; each looks back three months.
FRAMES = 4
LOOKBACK = 63
HISTORY_LENGTH = LOOKBACK + FRAMES
DERIVED_COLUMNS = {"carry": ("roll_carry",), "season": ("season_sin", "season_cos")}
POSITIONS = (-1, 0, 1)
MIN_DAYS = 60
MAX_DAYS = 25_000
# Squares and sums of inputs up to this size stay finite in float32.
MAX_INPUT = 1e15


def with_derived(candles: Candles, derived: Sequence[str]) -> Candles:
    """Adds `carry` or `season` to the fundamentals, which is how they reach the signature."""
    angle = 2 * np.pi * candles.dates.day_of_year.to_numpy() / 365.25
    price = candles.bars.open.abs()
    carry = (candles.gaps / price).where(candles.rolls & (price > 0)).ffill().fillna(0.0)
    columns = {"roll_carry": carry, "season_sin": np.sin(angle), "season_cos": np.cos(angle)}
    wanted = {name: columns[name] for kind in derived for name in DERIVED_COLUMNS[kind]}
    return dataclasses.replace(candles, fundamentals=candles.fundamentals.assign(**wanted))


def require_rolls(candles: Candles, derived: Sequence[str]) -> None:
    if "carry" in derived and not candles.rolls.any():
        raise UserError(
            "`derived=carry` is the last roll's gap, and these candles never roll. Leave it out, "
            "or set `rolls`."
        )


def as_trained(candles: Candles, card: Mapping[str, Any]) -> Candles:
    """Gives the candles the fundamentals that a trader's card names, in its order."""
    card = TraderCard.of(card)
    if candles.closes_only != card.closes_only:
        kinds = ["full candles", "closes alone"]
        raise UserError(
            f"The trader was trained on {kinds[card.closes_only]}, but the file has "
            f"{kinds[candles.closes_only]}. Give it the kind of file that it was trained on."
        )
    known = with_derived(candles, card.derived).fundamentals
    if missing := [name for name in card.fundamentals if name not in known]:
        raise UserError(
            f"The trader needs the fundamentals {', '.join(map(repr, missing))}. Name their "
            "files in `fundamentals`."
        )
    return dataclasses.replace(candles, fundamentals=known[list(card.fundamentals)])


def answerable(candles: Candles) -> np.ndarray:
    """Marks the rows that have a full history, and fundamentals on each day that is looked at."""
    known = candles.fundamentals.notna().all(axis=1).rolling(FRAMES).sum() == FRAMES
    return known.to_numpy() & (np.arange(len(candles)) >= HISTORY_LENGTH)


def last_current(candles: Candles) -> pd.Series:
    """Returns the last date on which each fundamental is current, the earliest first."""
    return candles.fundamentals[::-1].notna().idxmax().sort_values()


def require_current(candles: Candles, last: pd.Timestamp, remedy: str = "end the period") -> None:
    """Stops if a fundamental has ended before `last`: the period would be cut short unseen."""
    for name, end in last_current(candles).items():
        if end < last:
            raise UserError(
                f"{name!r} has no current value after {end:%Y-%m-%d}, but is needed up to "
                f"{last:%Y-%m-%d}. Bring `fundamentals` up to date, or {remedy} by then."
            )


def training_rows(candles: Candles) -> np.ndarray:
    """Returns the rows to learn from. The last is left out: its outcome is a later price."""
    rows = np.flatnonzero(answerable(candles)[:-1])
    if len(rows) < MIN_DAYS:
        known = " on which all fundamentals are known" if candles.fundamentals.size else ""
        raise UserError(
            f"Training needs {MIN_DAYS} days{known} after the first {HISTORY_LENGTH}, but has "
            f"{len(rows)}. Give a longer history or a later end of training."
        )
    if len(rows) > MAX_DAYS:
        raise UserError(f"Training takes at most {MAX_DAYS:,} days. Choose a later start.")
    if np.ptp(candles.bars.close.to_numpy()) == 0:
        raise UserError("The price never moves in the training period. Check `candles`.")
    if any(
        (table.abs() > MAX_INPUT).any(axis=None) for table in (candles.bars, candles.fundamentals)
    ):
        raise UserError(f"The data has a value above {MAX_INPUT:g}. Give it in a larger unit.")
    return rows


def market_inputs(candles: Candles, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Returns all inputs but `position`, for decisions at the open of answerable `rows`."""
    past = rows[:, None] + np.arange(-HISTORY_LENGTH, 0)
    bars, rolled = candles.bars.to_numpy(dtype=float), candles.gaps.to_numpy().cumsum()
    window = bars[past]
    window[..., :4] += (rolled[rows, None] - rolled[past])[..., None]
    inputs = {"candles": window, "open": bars[rows, 0]}
    if len(candles.fundamentals.columns):
        # A hole further back than the frames is never read, but the signature wants numbers.
        inputs["fundamentals"] = candles.fundamentals.fillna(0.0).to_numpy(dtype=float)[past + 1]
    return {name: value.astype(np.float32) for name, value in inputs.items()}
