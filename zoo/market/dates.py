"""A column of dates in any common spelling. The whole column settles how it reads."""

import collections
import functools
import itertools
import math
import re
from collections.abc import Sequence

import pandas as pd
from babel.dates import get_day_names, get_month_names

from zoo.errors import UserError

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY, _YEAR, _CUT = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:\d{4}|'?\d\d)", r"[-/., ]{0,3}"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_LANGUAGES = "de de_AT fr es it pt nl sv da nb pl cs tr ru"
_WORD = re.compile(r"[^\W\d_]{2,}")
_MAY_NAME_A_MONTH = re.compile(r"(?=.{,60}$)\D*\d+\D+\d\d.*")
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


@functools.cache
def _english() -> dict[str, str]:
    """Maps the names of months and weekdays in `_LANGUAGES` to English ones, or to nothing."""
    months, weekdays = collections.defaultdict(set), set()
    for language in _LANGUAGES.split():
        for form in itertools.product(("wide", "abbreviated"), ("format", "stand-alone")):
            weekdays |= {
                name.lower().strip(".") for name in get_day_names(*form, language).values()
            }
            for month, name in get_month_names(*form, language).items():
                for spelling in (name.lower().strip("."), name.lower()[:3]):
                    months[spelling].add(_MONTHS[month - 1])
    clear = {name: meant.pop() for name, meant in months.items() if len(meant) == 1}
    # Windows writes the German March as Mrz.
    return dict.fromkeys([*weekdays, "de"], "") | clear | {"mrz": "mar"}


def _in_english(text: str) -> str:
    """Translates a date. Other text comes back as something that is no date either."""
    if not _MAY_NAME_A_MONTH.fullmatch(text):
        return text
    return _WORD.sub(lambda word: _english().get(word[0], word[0]), text).lstrip(" .,")


def _lower(column: pd.Series) -> pd.Series:
    text = column.str.lower()
    foreign = text.str.contains(r"^.{0,40}\pL{3}") & ~text.str.fullmatch(_DATE)
    return text.mask(foreign, text[foreign].map(_in_english)) if foreign.any() else text


def may_be_date(text: str) -> bool:
    text = " ".join(text.lower().split())
    return bool(_ANY_DATE.fullmatch(text) or _ANY_DATE.fullmatch(_in_english(text)))


def look_like_dates(column: pd.Series) -> pd.Series:
    return _lower(column).str.fullmatch(_DATE)


def spell_serials(column: pd.Series) -> pd.Series:
    """Writes counts of days or seconds as ISO dates."""
    counts = column.str.fullmatch(f"{_SERIAL}|{_EPOCH}")
    if not counts.any():
        return column
    numbers = column[counts].astype(float)
    days = (numbers - 25_569) * 86_400
    seconds = days.where(numbers < 1e5, numbers.where(numbers < 1e11, numbers / 1000))
    stamps = pd.to_datetime(seconds.round(), unit="s").dt.strftime("%Y-%m-%d %H:%M:%S")
    return column.mask(counts, stamps.where(numbers < 1e5, stamps + "Z"))


def times_of_day(column: pd.Series) -> pd.Series:
    """Returns each cell's hour and minute, or "" at midnight or where it has none."""
    clock = column.str.replace(r"^.*?(?:[Tt :](\d\d?:\d\d).*)?$", r"\1", regex=True)
    return clock.mask(clock.isin(["00:00", "0:00"]), "")


def local_days(column: pd.Series, days: pd.Series, label: str, zone: str = "") -> pd.Series:
    """Returns the market's days, where `days` are those written in stamps such as 23:00 UTC.

    East of Greenwich, midnight is the day before in UTC, which turns each Monday into a Sunday.
    """
    times = times_of_day(column)
    if not zone and (times == "").all():
        return days
    offsets = column.str.extract(r"(?i):\d\d[\d.]* ?(z|utc|gmt|[+-]\d\d:?\d\d)$")[0].str.lower()
    offsets = offsets.replace(["z", "utc", "gmt"], "+00:00")
    is_late = times.str.fullmatch(r"[12]\d:[03]0") & (times.nunique() <= 3)
    on_sunday = is_late & (days.dt.day_of_week == 6)
    if on_sunday.any() and not (is_late & (days.dt.day_of_week == 4)).any():
        offsets = offsets.fillna("+00:00")
    if zone:
        written = days.dt.strftime("%Y-%m-%d ") + times.replace("", "00:00") + offsets
        stamps = pd.to_datetime(written, format="%Y-%m-%d %H:%M%z", utc=True, errors="coerce")
        return stamps.dt.tz_convert(zone).dt.tz_localize(None).dt.normalize().fillna(days)
    if (doubtful := on_sunday & offsets.isin(["+00:00", "+0000"])).any():
        row = doubtful.idxmax()
        raise UserError(
            f"{label}, row {row}: {column[row]!r} may be a market's midnight in UTC, a day early. "
            "Name the market's zone, as in `time_zone=Europe/Berlin`, or keep the dates as "
            "written with `time_zone=UTC`."
        )
    return days


def fit_order(column: pd.Series, days: pd.Series, order: str) -> bool:
    """Says whether any of the `days` is what its cell gives in an order such as `dmy`."""
    forms = _ORDERS[order] + (_YEAR_FIRST if order == "ymd" else ())
    return bool((_parse(_bare(column), forms) == days).any())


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
    text = _lower(column).where(look_like_dates(column), "")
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
