"""A column of dates in any common spelling. The whole column settles how it reads."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from zoo.errors import UserError

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY, _YEAR, _CUT = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:\d{4}|'?\d\d)", r"[-/., ]{0,2}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_TIME = r"(?:(?:t|,? +|:)\d{1,2}:\d\d.*|t\d{4,6}.*| ?(?:z|utc|gmt|[+-]\d\d:\d\d))"
_SHAPES = (
    *(rf"(?:\d{{4}}|\d\d?){cut}\d\d?{cut}(?:\d{{4}}|\d\d?)\.?" for cut in ("-", "/", r"\. ?")),
    r"\d{4}年\d\d?月\d\d?日",
    r"(?:19|20)\d\d[01]\d[0-3]\d",
    r"(?:19|20)\d\d[-/m][01]\d",
    rf"{_DAY}{_CUT}{_MONTH}{_CUT}{_YEAR}",
    rf"{_MONTH}{_CUT}{_DAY}[-/., ]+{_YEAR}",
    rf"\d{{4}}{_CUT}{_MONTH}(?:{_CUT}{_DAY})?",
    rf"{_MONTH}{_CUT}\d{{4}}",
)
_DATE = rf"{_WEEKDAY}(?:{'|'.join(_SHAPES)}){_TIME}?"
# Days since 1900 from 1954 on, as spreadsheets count, and seconds or milliseconds since 1970.
_SERIAL, _EPOCH = r"[2-7]\d{4}(?:\.\d+)?", r"\d{9,10}|\d{12,13}"
_ANY_DATE = re.compile(f"{_DATE}|{_SERIAL}|{_EPOCH}", re.IGNORECASE)

_YEAR_FIRST = ("%Y %m %d", "%Y%m%d")
_PLAIN = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %d %y", "%Y %m", "%b %Y", "%Y %b")
_ORDERS = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%y %b %d"),
}


def may_be_date(text: str) -> bool:
    return bool(_ANY_DATE.fullmatch(" ".join(text.split())))


def look_like_dates(column: pd.Series) -> pd.Series:
    return column.str.lower().str.fullmatch(_DATE)


def spell_serials(column: pd.Series) -> pd.Series:
    """Writes counts of days or seconds as ISO dates."""
    counts = column.str.fullmatch(f"{_SERIAL}|{_EPOCH}")
    if not counts.any():
        return column
    numbers = column[counts].astype(float)
    days = (numbers - 25_569) * 86_400
    seconds = days.where(numbers < 1e5, numbers.where(numbers < 1e11, numbers / 1000))
    return column.mask(counts, pd.to_datetime(seconds.round(), unit="s").astype(str))


def times_of_day(column: pd.Series) -> pd.Series:
    """Returns each cell's hour and minute, or "" at midnight or where it has none."""
    clock = column.str.replace(r"^.*?(?:[Tt :](\d\d?:\d\d).*)?$", r"\1", regex=True)
    return clock.mask(clock.isin(["00:00", "0:00"]), "")


def parse_dates(column: pd.Series, label: str, order: Sequence[str] = ()) -> pd.Series:
    """Returns the calendar day that each cell is written with, whatever its time or offset.

    Args:
        column: Text, indexed by row number.
        label: What messages call the file.
        order: `dmy`, `mdy` or `ymd`, to settle a column that reads more than one way.

    >>> parse_dates(pd.Series(["01/02/2020", "13/02/2020"]), "a.csv").dt.month.tolist()
    [2, 2]
    """
    text = _bare(column)
    iso = _parse(text, _YEAR_FIRST)
    plain = iso.fillna(_parse(text[iso.isna()], _PLAIN))
    rest = text[plain.isna()]
    if rest.empty:
        return plain
    readings = {name: plain.fillna(_parse(rest, formats)) for name, formats in _ORDERS.items()}
    if not order:
        readings = _place_year(readings)
    whole = {name: days for name, days in readings.items() if days.notna().all()}
    if not whole:
        row = min(readings.values(), key=lambda days: days.isna().sum()).isna().idxmax()
        raise UserError(
            f"{label}, row {row}: {column[row][:40]!r} is not a date, or not written like the "
            "others. Mend it, or write the dates as YYYY-MM-DD."
        )
    days = whole[order[0]] if order and order[0] in whole else _only_reading(whole, column, label)
    if iso.notna().any() and not (days.is_monotonic_increasing or days.is_monotonic_decreasing):
        row = rest.index[0]
        raise UserError(
            f"{label}, row {row}: {column[row]!r} is spelled unlike other dates and they are out "
            "of order, as when a spreadsheet swaps days and months. Export the file again."
        )
    return days


def _bare(column: pd.Series) -> pd.Series:
    """Leaves day, month and year, with one space between them and months in three letters."""
    text = column.str.lower().where(look_like_dates(column), "")
    for pattern, replacement in (
        (rf"^{_WEEKDAY}(.*?\d.*?){_TIME}?$", r"\1"),
        (r"(\d)(?:st|nd|rd|th)", r"\1"),
        (r"([a-z]{3})[a-z]*", r" \1 "),
        (r"(\d)m(\d)", r"\1 \2"),
        (r"[^a-z0-9]+", " "),
    ):
        text = text.str.replace(pattern, replacement, regex=True)
    return text.str.strip()


def _parse(text: pd.Series, formats: Sequence[str]) -> pd.Series:
    days = pd.Series(pd.NaT, text.index, dtype="datetime64[us]")
    for form in formats:
        if (left := text[days.isna()]).empty:
            break
        parsed = pd.to_datetime(left, format=form, errors="coerce")
        days = days.fillna(parsed[parsed.dt.year.between(1850, 2200)])
    return days


def _place_year(readings: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Settles which end of 20-01-31 is the year: it is the one that changes less."""
    years = {
        name: days.dt.year.nunique() if days.notna().mean() > 0.9 else math.inf
        for name, days in readings.items()
    }
    first, last = years["ymd"], min(years["dmy"], years["mdy"])
    return {
        name: days
        for name, days in readings.items()
        if (first <= last if name == "ymd" else last <= first)
    }


def _only_reading(readings: dict[str, pd.Series], column: pd.Series, label: str) -> pd.Series:
    (name, days), *others = readings.items()
    for other_name, other in others:
        if (differs := days != other).any():
            row = differs.idxmax()
            raise UserError(
                f"{label}: the dates read both ways; {column[row]!r} on row {row} is "
                f"{days[row]:%d %B %Y} or {other[row]:%d %B %Y}. Say which with "
                f"--date_order={name} or --date_order={other_name}."
            )
    return days
