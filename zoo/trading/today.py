"""Today's request to a trader, and whether an open that is not in the file starts a contract."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import holidays
import numpy as np
import pandas as pd

from zoo.cards import TraderCard
from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.checks import check_data
from zoo.market.rolls import RULES, calendar_rolls
from zoo.stats.calendar import next_day
from zoo.trading.requests import FRAMES, HISTORY_LENGTH, POSITIONS, as_trained, market_inputs


def trader_request(
    candles: Candles,
    card: Mapping[str, Any],
    *,
    position: int = 0,
    open: float | None = None,
    previous_close: float | None = None,
) -> dict[str, np.ndarray]:
    """Builds today's request to a trader.

    Args:
        candles: The last row is today, and only its open is read.
        card: The trader's.
        position: Held now: -1, 0 or 1.
        open: If given, every row is a completed day and the next trading day opens at this price.
        previous_close: With `open`: where today's contract closed on the last row. It is asked
            for if today may start a contract, unless the candles leave out moves across rolls.
    """
    card = TraderCard.of(card)
    if position not in POSITIONS:
        raise UserError(f"The position is {position}; it must be -1, 0 or 1.")
    if open is None and previous_close is not None:
        raise UserError("`previous_close` goes with `open`. Give both, or neither.")
    if (completed := len(candles) - (open is None)) < HISTORY_LENGTH:
        raise UserError(
            f"The trader needs {HISTORY_LENGTH} completed days before today, but the file has "
            f"{completed}. Give a longer history."
        )
    if open is not None:
        candles = _opened(candles, open, previous_close)
    # Of today only the open is known, so only that can be a misprint.
    bars = candles.bars.astype(float)
    bars.iloc[-1, :4] = bars.open.iloc[-1]
    check_data(card, dataclasses.replace(candles, bars=bars))
    candles = as_trained(candles, card)
    recent = candles.fundamentals.tail(FRAMES)
    if stale := list(recent.columns[recent.isna().any()]):
        raise UserError(
            f"{', '.join(map(repr, stale))} has no current value in the {FRAMES} days to "
            f"{candles.dates[-1]:%Y-%m-%d}. Bring `fundamentals` up to date."
        )
    inputs = market_inputs(candles, np.array([len(candles) - 1]))
    return {**inputs, "position": np.array([position], dtype=np.int32)}


def _opened(candles: Candles, price: float, previous_close: float | None) -> Candles:
    """Adds today's row, as the reader would make it."""
    today, close = next_day(candles.dates), candles.bars.close.iloc[-1]
    if previous_close is None:
        previous_close = price if _leaves_out_move(candles, today) else close
    gap = 0.0 if np.isclose(previous_close, close, rtol=1e-6, atol=0) else previous_close - close
    dates = candles.dates.insert(len(candles), today)
    fundamentals = candles.fundamentals.reindex(dates, method="ffill")
    if candles.next_fundamentals is not None:
        fundamentals.iloc[-1] = candles.next_fundamentals[fundamentals.columns]
    return dataclasses.replace(
        candles,
        bars=candles.bars.astype(float).reindex(dates, fill_value=price),
        gaps=candles.gaps.reindex(dates, fill_value=gap),
        rolls=candles.rolls.reindex(dates, fill_value=bool(gap)),
        fundamentals=fundamentals,
    )


def _leaves_out_move(candles: Candles, today: pd.Timestamp) -> bool:
    """Says whether the whole jump to today's open is a roll's gap. Stops if part of it may be."""
    # Rolls that follow no rule can come on any day.
    verdicts = _by_rule(candles, today) or {False, True}
    if verdicts == {False}:
        return False
    overnight = candles.bars.open - candles.bars.close.shift() - candles.gaps
    if verdicts == {True} and np.allclose(overnight[candles.rolls].dropna(), 0):
        return True
    starts, close = "may start" if False in verdicts else "starts", candles.bars.close.iloc[-1]
    raise UserError(
        f"The day after {candles.dates[-1]:%Y-%m-%d} {starts} a new contract, and the jump to it "
        "is no move. Give the last close of today's contract in `previous_close` "
        f"({close:.10g} if it has not changed)."
    )


def _by_rule(candles: Candles, today: pd.Timestamp) -> set[bool]:
    """Says whether today starts a contract, under each rule that gives all the past rolls."""
    # A file does not say which days to come are holidays, so these make today's date uncertain.
    closed = holidays.financial_holidays("XNYS") + holidays.country_holidays("GB", subdiv="ENG")
    days = [today]
    while days[-1] in closed or (days[-1].month, days[-1].day) == (12, 31):
        days.append(days[-1] + pd.offsets.BDay())
    dates, past = candles.dates.append(pd.DatetimeIndex(days)), len(candles)
    verdicts: set[bool] = set()
    for rule in RULES:
        rolls = calendar_rolls(dates, rule).to_numpy()
        if np.array_equal(rolls[1:past], candles.rolls[1:]):
            verdicts |= {bool(rolls[past]), bool(rolls[past:].any())}
    return verdicts
