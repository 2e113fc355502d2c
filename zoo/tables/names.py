"""Column names: how they are matched, and how messages list them."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from zoo.errors import UserError

# Within a role, earlier names win.
_NAMES = {
    "date": "date, trade date, trading date, trading day, dates, day, business date, as of date, "
    "as of, observation date, exchange date, gas day, datetime, date time, timestamp, time, "
    "period, month, week ending, datum, fecha, data, dt, dato, tarih, дата, 日期, 交易日期, 日付, "
    "日付け, 날짜",
    "published": "published, publication, publication date, published date, date published, "
    "published at, published on, publish date, release, release date, released",
    "counter": "index, id, no, nr, s no, sr no, sl no, lfd nr, row, 序号, unnamed 0, year, "
    "quarter, week, weekday, hour",
}


class Vocabulary:
    """The roles that columns are known to have. `date`, `published` and `counter` always are.

    Args:
        names: For each role, its names in lower-case words, parted by commas, the best first.
        fields: The roles of columns that hold values, rather than say what a row is about.
        noise: A pattern of words that add nothing to a name.
    """

    def __init__(self, names: Mapping[str, str], fields: Collection[str], noise: str = "") -> None:
        self.fields, self._noise = fields, re.compile(noise)
        self._meanings = {
            name.casefold(): (role, rank)
            for role, listing in {**_NAMES, **names}.items()
            for rank, name in enumerate(listing.split(", "))
        }

    def meaning(self, name: str) -> tuple[str, int]:
        """Returns a column's role, or "" if it is unknown, and its rank within that role."""
        text = "no" if name.strip() == "#" else self._noise.sub("", words(name))
        return self._meanings.get(text, ("", 0))

    def role(self, name: str) -> str:
        return self.meaning(name)[0]


def words(name: str) -> str:
    """Reduces a name to lower-case words, without units in brackets.

    >>> words("PX_LAST"), words("AdjClose (EUR/MWh)")
    ('px last', 'adj close')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub(r"\(.*?\)|\[.*?\]", " ", name[:200]))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def find(name: str, names: list[str]) -> int | None:
    """Returns where a name is in a list: as written, or else in any letter case."""
    for spell in (str, lambda text: " ".join(text.casefold().split())):
        spelled = [spell(candidate) for candidate in names]
        if spell(name) in spelled:
            return spelled.index(spell(name))
    return None


def pick(wanted: Iterable[str], names: list[str], lack: str, setting: str) -> list[int]:
    """Returns where each name that a `setting` asks for is, or refuses it with the words `lack`."""
    places = []
    for name in wanted:
        if (place := find(name, names)) is None:
            raise UserError(f"{lack} {name!r}. Give `{setting}` one of {listed(names, 20)}.")
        places.append(place)
    return places


def listed(names: list[str], most: int = 8) -> str:
    """Lists names for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:80]) for name in names[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def on_dates(days: pd.Index | pd.Series) -> str:
    """Says how many dates there are, and gives the first few."""
    first = ", ".join(f"{day:%Y-%m-%d}" for day in pd.Index(days).sort_values()[:3])
    return f"on {count(len(days), 'date')} ({first}{', ...' if len(days) > 3 else ''})"
