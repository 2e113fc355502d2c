"""A column of dates in any common spelling. The whole column settles how it reads.

pandas parses them and Babel names the months. Their guesses are not used, nor dateutil's, as those
are made a cell at a time and may swap day and month from one row to the next.
"""

import collections
import functools
import itertools
import math
import re
from collections.abc import Callable, Sequence

import pandas as pd
from babel import Locale

from zoo.errors import UserError

_LANGUAGES = "en de de_AT fr es it pt nl sv da nb pl cs tr ru"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY, _YEAR, _CUT = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:\d{4}|'?\d\d)", r"[-/., ]{0,3}"
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}"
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
DATE = rf"{_WEEKDAY}(?:{'|'.join(_SHAPES)}){_TIME}?"
# Days since 1900 from 1954 on, as spreadsheets count, and seconds or milliseconds since 1970.
SERIAL = r"[2-7]\d{4}(?:\.\d+)?|\d{9,10}|\d{12,13}"
_ANY_DATE = re.compile(f"{DATE}|{SERIAL}")
_MAY_NAME_A_MONTH = r"\D{0,20}\d\d?[-/., ]*[^\d/:]{3,20}\d\d.{0,30}|\D{3,30}\d\d?\D+\d\d.{0,30}"

_YEARS = 1850, 2200
_PLAIN = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %d %y", "%Y %m", "%b %Y", "%Y %b")
_ORDERS = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%y %b %d"),
}


@functools.cache
def _english() -> dict[str, str]:
    """Maps the names of months in `_LANGUAGES` to English ones, and of weekdays to nothing."""
    months, weekdays = collections.defaultdict(set), ["de"]
    for locale in map(Locale.parse, _LANGUAGES.split()):
        for context, width in itertools.product(("format", "stand-alone"), ("wide", "abbreviated")):
            weekdays += [name.lower().strip(".") for name in locale.days[context][width].values()]
            for month, name in locale.months[context][width].items():
                for spelling in (name.lower().strip("."), name.lower()[:3]):
                    months[spelling].add(MONTHS[month - 1])
    clear = {name: meant.pop() for name, meant in months.items() if len(meant) == 1}
    # Windows writes the German March as Mrz.
    return dict.fromkeys(weekdays, "") | clear | {"mrz": "mar", "sept": "sep"}


def month_number(name: str) -> int:
    """Returns 1 to 12 for the name of a month, and 0 for any other word."""
    english = name.lower() if name.lower() in MONTHS else _english().get(name.lower())
    return MONTHS.index(english) + 1 if english else 0


def _translate(text: str) -> str:
    if _ANY_DATE.fullmatch(text) or not re.fullmatch(_MAY_NAME_A_MONTH, text):
        return text
    return re.sub(r"[^\W\d_]{2,}", lambda w: _english().get(w[0], w[0]), text).lstrip(" .,")


def in_english(text: pd.Series) -> pd.Series:
    """Translates the dates among lower-case cells."""
    named = text.str.fullmatch(_MAY_NAME_A_MONTH)
    return text.mask(named, text[named].map(_translate)) if named.any() else text


def may_be_date(text: str) -> bool:
    return bool(_ANY_DATE.fullmatch(_translate(" ".join(text.lower().split()))))


def read_stamps(
    text: pd.Series, typed: pd.Series, label: str, order: str, note: Callable[[str], None]
) -> pd.DataFrame:
    """Returns the `day` and `time` that each cell is written with, and any `offset` from UTC.

    Args:
        text: The cells, by row number.
        typed: Those that are dates already.
        label: What messages call the file.
        order: `dmy`, `mdy` or `ymd`, to settle a column that reads more than one way.
        note: Takes what the user should know.
    """
    cells = text.drop_duplicates()  # A long table repeats each date.
    stamps = typed[typed.dt.year.between(*_YEARS)].reindex(cells.index)
    wall = stamps.dt.tz_localize(None)
    offset = wall - (stamps.dt.tz_convert(None) if stamps.dt.tz else wall.mask(wall.notna()))
    if len(counts := cells[wall.isna() & cells.str.fullmatch(SERIAL)].astype(float)):
        note("read the dates from spreadsheet (1900) or Unix serials.")
        unix = counts.where(counts < 1e11, counts / 1000).where(counts > 1e5)
        seconds = unix.fillna((counts - 25_569) * 86_400).round()
        wall = wall.fillna(pd.to_datetime(seconds, unit="s"))
        offset = offset.fillna(pd.to_timedelta(0 * unix))
    written = in_english(cells[wall.isna()].str.lower())
    day = _days(written, wall.dt.normalize().dt.as_unit("us"), cells, label, order, note)
    clock = written[written.str.contains(r"[t :]\d\d?:\d\d")].str.extract(
        r"[t :](\d\d?:\d\d)[:.\d]* ?([ap]m)? ?(z|utc|gmt|[+-]\d\d)?:?(\d\d)?"
    )
    if len(clock):
        clock = clock.fillna({1: "", 3: "00"}).replace({2: ["z", "utc", "gmt"]}, "+00")
        wall = wall.fillna(pd.to_datetime(clock[0] + clock[1], format="mixed", errors="coerce"))
        offset = offset.fillna(pd.to_timedelta(clock[2] + ":" + clock[3] + ":00"))
    time = (wall - wall.dt.normalize()).fillna(pd.Timedelta(0))
    table = pd.DataFrame({"day": day, "time": time, "offset": offset})
    return table.iloc[pd.factorize(text)[0]].set_axis(text.index)


def local_days(stamps: pd.DataFrame, label: str, zone: str = "") -> pd.Series:
    """Returns the day of each stamp in a time zone, or as it is written if that is safe.

    East of Greenwich, midnight is the day before in UTC, which turns each Monday into a Sunday.
    """
    minutes, weekdays = stamps.time.dt.seconds / 60, stamps.day.dt.day_of_week
    is_late = (minutes >= 10 * 60) & (minutes % 30 == 0) & (minutes.nunique() <= 3)
    on_sunday, offset = is_late & (weekdays == 6), stamps.offset
    if on_sunday.any() and not (is_late & (weekdays == 4)).any():
        offset = offset.fillna(pd.Timedelta(0))
    if zone:
        local = (stamps.day + stamps.time - offset).dt.tz_localize("UTC").dt.tz_convert(zone)
        return local.dt.tz_localize(None).dt.normalize().fillna(stamps.day).dt.as_unit("us")
    if (doubtful := on_sunday & (offset == pd.Timedelta(0))).any():
        row = doubtful.idxmax()
        raise UserError(
            f"{label}, row {row}: {stamps.day[row] + stamps.time[row]} may be local midnight in "
            "UTC, a day early. Name the zone, as in `time_zone=Europe/Berlin`, or keep the dates "
            "as written with `time_zone=UTC`."
        )
    return stamps.day


def _days(
    written: pd.Series,
    known: pd.Series,
    cells: pd.Series,
    label: str,
    order: str,
    note: Callable[[str], None],
) -> pd.Series:
    """Adds the days that are `written` to those that are `known`."""
    text = _bare(written)
    iso = _parse(text, ("%Y %m %d", "%Y%m%d"), known)
    plain = _parse(text, _PLAIN, iso)
    readings = {name: _parse(text, formats, plain) for name, formats in _ORDERS.items()}
    if not order and plain.hasnans:
        readings = _place_year(readings)
    whole = {name: days for name, days in readings.items() if not days.hasnans}
    if not whole:
        row = min(readings.values(), key=lambda days: days.isna().sum()).isna().idxmax()
        raise UserError(
            f"{label}, row {row}: {cells[row][:40]!r} is not a date, or not written like the "
            "others. Mend it, or write the dates as YYYY-MM-DD."
        )
    if order and not (order in whole and plain.hasnans):
        note(f"the dates read one way only, so the order {order} was not used.")
    days = whole[order] if order in whole else _only_reading(whole, cells, label)
    in_order = days.is_monotonic_increasing or days.is_monotonic_decreasing
    if plain.hasnans and iso.notna().any() and not in_order:
        row = plain.isna().idxmax()
        raise UserError(
            f"{label}, row {row}: {cells[row]!r} is spelled unlike other dates and they are out "
            "of order, as when a spreadsheet swaps days and months. Export the file again."
        )
    return days


def _bare(text: pd.Series) -> pd.Series:
    """Leaves day, month and year, with one space between them and months in three letters."""
    text = text.where(text.str.fullmatch(DATE), "")
    for pattern, replacement in (
        (rf"^{_WEEKDAY}(.*?\d.*?){_TIME}?$", r"\1"),
        (r"(\d)(?:st|nd|rd|th)", r"\1"),
        (r"([a-z]{3})[a-z]*", r" \1 "),
        (r"(\d)m(\d)", r"\1 \2"),
        (r"[^a-z0-9]+", " "),
    ):
        text = text.str.replace(pattern, replacement, regex=True)
    return text.str.strip()


def _parse(text: pd.Series, formats: Sequence[str], days: pd.Series) -> pd.Series:
    """Fills the gaps in `days`. Formats are explicit, as a guess may differ from row to row."""
    for form in formats:
        if days.hasnans:
            parsed = pd.to_datetime(text[days.index[days.isna()]], format=form, errors="coerce")
            days = days.fillna(parsed[parsed.dt.year.between(*_YEARS)])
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
                f"`date_order={name}` or `date_order={other_name}`."
            )
    return days
