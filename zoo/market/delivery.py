"""Delivery months and contract codes, as people write them: 2021-03, Mar-21, NGH21 or NGH1."""

import calendar
import functools
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.market.names import ORDINALS
from zoo.tables.dates import MONTHS, month_number

MONTH_CODES = "FGHJKMNQUVXZ"
# An exchange in front, or a vendor's ending, a unit or a time of day behind.
_NOISE = re.compile(r"(?i)^(?:[a-z]+[:/]|[/@])|\s*(?:comdty|\.[a-z]{3}|[(\[].*|[ T]00:00.*)$")
_STRIP = re.compile(
    r"(?i)(?<![a-z])(?:q[1-4](?:\W*\d\d|$)|q\+\d|h[12]\W+\d\d|(?:cal|cy|yr?|gy|year|quarter|season"
    r"|sum|summer|win|winter|wk?|week)[\W_]*\d)|\b[1-4]q\W*\d\d|(?:^|\s)(?:19|20)\d\d(?:/\d\d|\W?q[1-4])?$"
)
_OTHER_RANK = re.compile(r"(?i)(?<![a-z])(?:[dwsy]|q|cal)[+ _]?\d$")
_ORDINAL = re.compile(rf"(?i)(?<![a-z])({'|'.join(ORDINALS)})(?:[ _]?(?:month|nearby))?$")
_RANK = re.compile(
    r"(?!.*\d{3}.)(?P<asset>.*?)[\W_]*"
    r"(?:(?<=[A-Z])c|(?<![^\W_])(?i:[mfc]|month|contract|nearby|rank))?[\W_]*(?P<number>\d{1,3})[M!]?"
)
_PARTS = {
    "Y": r"(?P<year>(?:19|20)\d\d)",
    "y": r"(?P<year>(?:19|20)\d\d|\d\d)",
    "m": r"(?<![^\W_])(?P<month>\d\d?)",
    "b": r"(?P<month>[^\W\d_]{3,10})",
    "d": r"(?P<day>\d\d?)",
    "c": rf"(?P<month>[{MONTH_CODES}])",
    "_": r"[-/._,' ]",
}
_FORMS = [
    re.compile(r"(?i)(?P<asset>(?:[^\W\d_].*?)??)[\W_]*" + form.format(**_PARTS))
    for form in (
        r"{Y}(?:{_}|m)(?P<month>\d\d?)(?:{_}{d})?",
        r"{Y}(?P<month>\d\d)(?:00|(?P<day>\d\d))?",
        r"{Y}{_}?{b}(?:{_}{d})?",
        r"{b}{_}+{d}{_}+{y}",
        r"(?:{d}{_}*)?{b}{_}*{y}",
        r"(?:{d}{_}+)?{m}{_}+{Y}",
        r"{d}{_}{m}{_}{y}",
        r"{m}{_}{d}{_}{y}",
        r"{m}/{y}",
        r"{c}(?P<year>\d)\^(?P<decade>\d)",
        r"{c}(?<!\bwin)(?<!\bsum)(?P<year>(?:19|20)\d\d|\d\d?)",
        r"{Y}{c}",
    )
]


class Rank(NamedTuple):
    """A place on a curve, 1 being the front month. `asset` may be ""."""

    asset: str
    number: int


class Contract(NamedTuple):
    """A monthly contract as it was written: `asset` may be "", and `year` its last digits."""

    asset: str
    month: int
    year: str

    def delivery(self, today: pd.Timestamp) -> pd.Period:
        """Returns the month that it meant on a date."""
        return pd.Period(ordinal=self.ordinals(np.array(today.to_period("M").ordinal)), freq="M")

    def ordinals(self, quoted: np.ndarray) -> np.ndarray:
        """Does the same for many months at once, as periods' ordinals.

        A year of one digit comes round again each decade, a year after its delivery.
        """
        written, cycle = (int(self.year) - 1970) * 12 + self.month - 1, 12 * 10 ** len(self.year)
        earliest = quoted - (12 if len(self.year) == 1 else cycle // 2)
        return earliest + (written - earliest) % cycle


@functools.lru_cache(4096)
def parse_contract(text: str) -> Contract | None:
    """Returns None for all but one month. A date counts if it is its month's first or last day.

    >>> parse_contract("NGH21"), parse_contract("Mar-21").delivery(pd.Timestamp("2020-06-01"))
    (Contract(asset='NG', month=3, year='21'), Period('2021-03', 'M'))
    """
    name = _NOISE.sub("", text.strip()[:80])
    if re.fullmatch(r"[3-7]\d{4}", name):  # A spreadsheet's date that has lost its format.
        name = str(np.datetime64("1899-12-30") + int(name))
    for form in _FORMS:
        if (found := form.fullmatch(name)) and (contract := _contract(**found.groupdict())):
            rest = contract.asset
            # Such as Week 03/21, or the end of a range or a spread: Jan-Mar 21, NGH21-NGJ21.
            first = rest.partition("-")[0]
            is_more = month_number(rest) or parse_contract(first) or _STRIP.search(f"{rest} 1")
            return None if is_more else contract
    return None


def parse_rank(text: str) -> Rank | None:
    """Reads a name that ends in a number, or holds a word like front. Many a code does too.

    >>> parse_rank("NGc1"), parse_rank("TTF M+2"), parse_rank("second month")
    (Rank(asset='NG', number=1), Rank(asset='TTF', number=2), Rank(asset='', number=2))
    """
    name = _NOISE.sub("", text.strip()[:80])
    name = _ORDINAL.sub(lambda word: f" {ORDINALS[word[1].lower()]}", name)
    found = _RANK.fullmatch(name)
    return Rank(found["asset"], int(found["number"])) if found else None


def is_strip(text: str, *, ranked: bool = False) -> bool:
    """Whether a name is that of a week, a quarter, a season or a year.

    Among names that are `ranked`, as M1 is, so are Q1, Y+1 and the like.

    >>> is_strip("Q1-21"), is_strip("TTF Cal 22"), is_strip("Q21"), is_strip("Mar 2021")
    (True, True, False, False)
    """
    if ranked and _OTHER_RANK.search(text[:80]):
        return True
    return bool(_STRIP.search(text[:80])) and not parse_contract(text)


def _contract(
    asset: str, month: str, year: str, day: str | None = None, decade: str = ""
) -> Contract | None:
    if month.isdigit():
        number = int(month)
    elif len(month) == 1:
        number = MONTH_CODES.index(month.upper()) + 1
        asset = asset.upper() if month.islower() else asset
    elif not (number := month_number(month)) and month[-3:].lower() in MONTHS:
        # The asset runs into the month, as in NGMAR21.
        asset, number = asset + month[:-3], month_number(month[-3:])
    if not 1 <= number <= 12:
        return None
    if day and int(day) not in (1, calendar.monthrange(int(year), number)[1]):
        return None
    return Contract(asset, number, decade + year)
