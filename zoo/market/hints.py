"""What a user says about a file that leaves something open."""

import dataclasses
import os
from pathlib import Path
from typing import Self

from zoo.config import Config, setting
from zoo.errors import UserError

_CHOICES = {"date_order": ("dmy", "mdy", "ymd"), "decimal": ("point", "comma")}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hints(Config):
    """Flags that all inputs share. A value holds for every file, unless written `FILE::VALUE`."""

    sheet: tuple[str, ...] = setting(
        (),
        "Sheets to read, where a workbook has several with data. Like the next four flags it "
        "holds for every file, unless written FILE::VALUE, where FILE is a file's name or the "
        "flag that gives it: --sheet=data::Curve,candles::NBP.",
    )
    price_column: tuple[str, ...] = setting(
        (), "Column that holds the close, where it has none of the usual names."
    )
    date_order: tuple[str, ...] = setting(
        (), "dmy, mdy or ymd, for a file whose dates read more than one way, such as 01/02/2020."
    )
    decimal: tuple[str, ...] = setting(
        (), "point or comma: the decimal mark of a file whose numbers read both ways, like 1,234."
    )
    encoding: tuple[str, ...] = setting(
        (), "Encoding of text files that are not UTF-8, such as cp1252 or utf-16."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for flag, choices in _CHOICES.items():
            for value in getattr(self, flag):
                if value.rpartition("::")[2] not in choices:
                    raise UserError(f"--{flag} is {value!r}; it must be {' or '.join(choices)}.")

    def hints(self) -> dict[str, tuple[str, ...]]:
        """Returns these flags alone, without those of a subclass."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(Hints)}

    def for_source(self, role: str, source: object) -> Self:
        """Keeps, for each flag, the values that are addressed most closely to one file.

        >>> Hints(sheet=("Spot", "b.xlsx::Futures")).for_source("data", "in/b.xlsx").sheet
        ('Futures',)
        """
        path = Path(source).as_posix() if isinstance(source, str | os.PathLike) else "a DataFrame"
        kept = {}
        for flag, values in self.hints().items():
            pairs = [value.rpartition("::")[::2] for value in values]
            own = [value for key, value in pairs if key and f"/{path}".endswith(f"/{key}")]
            of_role = [value for key, value in pairs if key == role]
            general = [value for key, value in pairs if not key]
            # A plain --price_column names a close, which fundamentals do not have.
            applies = (flag, role) != ("price_column", "fundamentals")
            kept[flag] = tuple(own or of_role or (general if applies else ()))
            if len(kept[flag]) > 1 and flag not in ("sheet", "price_column"):
                raise UserError(f"--{flag} has several values for {path}. Write each FILE::VALUE.")
        return dataclasses.replace(self, **kept)
