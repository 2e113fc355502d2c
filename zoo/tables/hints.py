"""What a user says about a file that leaves something open."""

import dataclasses
import functools
import os
import zoneinfo
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from zoo.config import Config, setting
from zoo.errors import UserError

WORKBOOKS, PARQUET = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (".parquet", ".pq")
_CHOICES = {
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": ("point", "comma"),
    "repeats": ("first", "last"),
}
_zones = functools.cache(zoneinfo.available_timezones)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hints(Config):
    """Settings that a command's files share. Each holds for all, unless written `FILE::VALUE`."""

    sheet: tuple[str, ...] = setting(
        (),
        "Sheets to read, where a workbook has several with data. Like the next six settings it "
        "holds for every file, unless written FILE::VALUE, where FILE is a file's name or the "
        "setting that gives it: `sheet=data::Curve,candles::NBP`.",
    )
    date_order: tuple[str, ...] = setting(
        (), "dmy, mdy or ymd, for a file whose dates read more than one way, such as 01/02/2020."
    )
    decimal: tuple[str, ...] = setting(
        (), "point or comma: the decimal mark of a file whose numbers read both ways, like 1,234."
    )
    encoding: tuple[str, ...] = setting(
        (), "Encoding of text that is not UTF-8, UTF-16 or Western Windows text, such as gbk."
    )
    time_zone: tuple[str, ...] = setting(
        (), "The local time zone, such as Europe/Berlin, for dates that are stamped in UTC."
    )
    repeats: tuple[str, ...] = setting(
        (), "first or last: which row of the file holds, where one date has two values."
    )
    # The hints that take several values for one file.
    lists: ClassVar[tuple[str, ...]] = ("sheet",)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in _CHOICES.items():
            for value in getattr(self, name):
                if bare(value) not in choices:
                    raise UserError(f"`{name}` is {value!r}; it must be {' or '.join(choices)}.")
        for zone in set(map(bare, self.time_zone)):
            if zone not in _zones():
                raise UserError(f"`time_zone` is {zone!r}; it must be a name like Europe/Berlin.")

    def hints(self) -> dict[str, tuple[str, ...]]:
        """Returns these settings alone, without a subclass's files and other settings."""
        own = [field.name for field in dataclasses.fields(Hints)]
        return {name: getattr(self, name) for name in (*own, *self.lists)}

    def files(self) -> dict[str, Any]:
        """Returns a subclass's files, by the setting that names them."""
        paths = [field.name for field in dataclasses.fields(self) if field.metadata["path"]]
        return {name: getattr(self, name) for name in paths}

    def check(self, **others: Any) -> None:
        """Refuses a hint that none of its own files, nor the `others` of a command, can use."""
        files = others | self.files()
        used = self.used_by(files)
        for name, values in self.hints().items():
            if unused := [value for value in values if value not in used[name]]:
                given = ", ".join(f"{_path(one)!r} ({role})" for role, one in each_file(files)[:8])
                raise UserError(
                    f"`{name}={unused[0]}` applies to no file that is read: {given or 'none is'}. "
                    "Leave it out, or address it to a file that can use it, as FILE::VALUE."
                )

    def used_by(self, files: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
        """Returns the hints that reach any of some files."""
        used = {}
        for name, values in self.hints().items():
            reached = {value for one in each_file(files) for value in self.reaching(name, *one)}
            used[name] = tuple(value for value in values if value in reached)
        return used

    def for_source(self, role: str, source: object) -> Self:
        """Keeps, for each hint, the values that are addressed most closely to one file.

        >>> Hints(sheet=("Spot", "b.xlsx::Futures")).for_source("data", "in/b.xlsx").sheet
        ('Futures',)
        """
        kept: dict[str, Any] = {}
        for name in self.hints():
            kept[name] = tuple(map(bare, self.reaching(name, role, source)))
            if len(kept[name]) > 1 and name not in self.lists:
                raise UserError(
                    f"`{name}` has several values for {_path(source)}. Write each FILE::VALUE."
                )
        return dataclasses.replace(self, **kept)

    def reaching(self, name: str, role: str, source: object) -> list[str]:
        """Returns the values of a hint, as written, that are addressed most closely to one file."""
        keys = {value: value.rpartition("::")[0] for value in getattr(self, name)}
        path = f"/{_path(source)}"
        own = [value for value, key in keys.items() if key and path.endswith(f"/{key}")]
        of_role = [value for value, key in keys.items() if key and key == role]
        closest = own or of_role or [value for value, key in keys.items() if not key]
        return [value for value in closest if self.can_use(name, value, role, source)]

    def can_use(self, name: str, value: str, role: str, source: object) -> bool:
        suffix = Path(_path(source)).suffix.lower()
        if name == "encoding":
            return isinstance(source, str | os.PathLike) and suffix not in WORKBOOKS + PARQUET
        return name != "sheet" or suffix in WORKBOOKS


def as_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [value] if value else []
    return list(value) if isinstance(value, list | tuple | pd.Index) else [value]


def each_file(files: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(role, source) for role, sources in files.items() for source in as_list(sources)]


def bare(value: str) -> str:
    return value.rpartition("::")[2]


def _path(source: object) -> str:
    return Path(source).as_posix() if isinstance(source, str | os.PathLike) else "a DataFrame"
