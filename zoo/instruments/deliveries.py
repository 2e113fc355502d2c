"""The months that a trade delivers in, and when each month's option expires."""

import re

import numpy as np
import pandas as pd

from zoo.market.delivery import parse_contract

MAX_MONTHS = 600
# Expiries that are inferred from a file of curves may be this far off.
SLACK = np.timedelta64(4, "D")
_TRADING_MONTH = 23
_YEAR = r"(?P<year>(?:19|20)\d\d|\d\d)"
_STRIPS = [
    re.compile(rf"(?i){form}")
    for form in (
        rf"q(?P<quarter>[1-4])\W+{_YEAR}",
        rf"q(?P<quarter>[1-4]){_YEAR}",
        rf"(?P<quarter>[1-4])q\W*{_YEAR}",
        rf"{_YEAR}\W*q(?P<quarter>[1-4])",
        rf"(?:cal|calendar|cy|year|yr|y)\W*{_YEAR}",
    )
]
# A dash will not do: Mar21-Apr21 is also how exchanges write a spread.
_THROUGH = re.compile(r"(?i)\s*(?::|\.\.|\bto\b)\s*")


def months_of(text: str, today: pd.Timestamp) -> range:
    """Returns the periods' ordinals of a month or a strip, or none if the text is neither.

    >>> [len(months_of(text, pd.Timestamp("2021-01-08"))) for text in ("H21", "Q1-21", "Cal-22")]
    [1, 3, 12]
    """
    for form in _STRIPS:
        if found := form.fullmatch(text):
            quarter = int(found.groupdict().get("quarter", 0))
            first = _month(f"Jan {found['year']}", today)[0] + 3 * max(quarter - 1, 0)
            return range(first, first + (3 if quarter else 12))
    for mark in _THROUGH.finditer(text[:80]):
        ends = _month(text[: mark.start()], today) + _month(text[mark.end() :], today)
        if len(ends) == 2:
            return range(ends[0], ends[1] + 1) if ends[1] - ends[0] < MAX_MONTHS else range(0)
    return next((range(month, month + 1) for month in _month(text, today)), range(0))


def _month(text: str, today: pd.Timestamp) -> list[int]:
    contract = parse_contract(text)
    return [contract.delivery(today).ordinal] if contract else []


def monthly_expiries(
    rows: np.ndarray, expiry: np.ndarray, last_days: np.ndarray, calendar: np.busdaycalendar
) -> np.ndarray:
    """Gives each month of a strip of options its own expiry.

    A row's expiry is that of the first of its months that is still trading then. The others
    expire as many trading days before their own futures. An expiry more than a month before that
    future's is no monthly one, and holds for all.

    Args:
        rows: The row that each month belongs to. Its months follow in order.
        last_days: Of each month's future.
    """
    fits = last_days + SLACK >= expiry
    own = (
        pd.Series(np.where(fits, last_days, np.datetime64("NaT"))).groupby(rows).transform("first")
    )
    anchor = own.to_numpy("datetime64[D]")
    moved = np.flatnonzero(~np.isnat(anchor) & ~np.isnat(last_days) & (anchor != last_days))
    lead = np.busday_count(expiry[moved], anchor[moved], busdaycal=calendar)
    shifted = np.busday_offset(last_days[moved], -lead, roll="backward", busdaycal=calendar)
    expiries = expiry.copy()
    expiries[moved] = np.where(lead > _TRADING_MONTH, expiry[moved], shifted)
    return expiries
