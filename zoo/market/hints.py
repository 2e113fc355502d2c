"""What a user says about files of market data, and how that carries over to the next download."""

import dataclasses
import re
from pathlib import Path
from typing import Any, ClassVar, Self

from zoo.config import setting
from zoo.tables.hints import Hints, as_list, bare, each_file


@dataclasses.dataclass(frozen=True, kw_only=True)
class PriceHints(Hints):
    price_column: tuple[str, ...] = setting(
        (), "Column that holds the close, where it has none of the usual names."
    )
    lists: ClassVar[tuple[str, ...]] = ("sheet", "price_column")

    def can_use(self, name: str, value: str, role: str, source: object) -> bool:
        # A plain `price_column` names a close, which fundamentals do not have.
        if (name, role) == ("price_column", "fundamentals"):
            return value != bare(value)
        if name in ("price_column", "time_zone", "repeats"):
            return role in ("data", "curves", "candles", "fundamentals")
        return super().can_use(name, value, role, source)

    def inheriting(self, earlier: Hints) -> Self:
        """Adds the hints that `earlier` files were read with, for the files in their place."""
        hints: dict[str, Any] = {name: list(values) for name, values in self.hints().items()}
        old_files, new_files = earlier.files(), self.files()
        for role, source in each_file(new_files):
            old, new = as_list(old_files[role]), as_list(new_files[role])
            path = Path(source)
            namesakes = [one for one in old if original(Path(one).stem) == original(path.stem)]
            in_place = [old[new.index(source)]] if len(old) == len(new) else []
            # With no counterpart, it takes what held for any file of its kind.
            before = [*namesakes, *in_place, f"*{path.suffix}"][0]
            key = role if len(new) == 1 else path.as_posix()
            for name, values in hints.items():
                if not self.reaching(name, role, source):
                    inherited = earlier.reaching(name, role, before)
                    usable = [v for v in inherited if self.can_use(name, v, role, source)]
                    values += [f"{key}::{bare(value)}" for value in usable]
        return dataclasses.replace(self, **hints)


def unfolded(sources: Any) -> list[Any]:
    """Lists sources, with each folder's files in its place, less hidden ones and Excel's locks."""
    found = []
    for source in as_list(sources):
        if isinstance(source, str | Path) and (folder := Path(source).expanduser()).is_dir():
            found += [str(path) for path in sorted(folder.glob("[!.~]*")) if path.is_file()]
        else:
            found.append(source)
    return found


def original(stem: str) -> str:
    """Takes off the number that a browser adds to the name of a second download.

    >>> original("ttf (1)"), original("ttf(2)")
    ('ttf', 'ttf')
    """
    return re.sub(r"(?<=\S)(?: ?\(\d\d?\))+$", "", stem)
