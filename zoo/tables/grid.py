"""Cells as they stand in a file, each with its kind."""

import dataclasses
import enum
from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd

from zoo.tables import dates, numerals


class Kind(enum.IntEnum):
    """What a cell looks like. Kinds add up: 20200131 is a number and a date."""

    FILLED = 1
    GIVEN = 2  # Filled, and with no mark of a missing value such as #N/A.
    NUMBER = 4
    DATE = 8
    SERIAL = 16  # A count of days or seconds, if it stands below a heading of dates.


@dataclasses.dataclass(frozen=True, eq=False)
class Grid:
    """The rows that are not empty, by the numbers that the user sees.

    Attributes:
        label: What messages call it.
        stem: The name of a series that the header does not name.
        text: How each cell looks, stripped, and "" where it is empty.
        kinds: The `Kind` of each cell, from which the layout is found.
        numbers: By column, the cells that the source holds as numbers, which are never parsed.
        stamps: The same for dates.
        separator: That of a text file, or "".
        widths: How many cells each row of a text file has.
    """

    label: str
    stem: str
    text: pd.DataFrame
    kinds: pd.DataFrame
    numbers: Mapping[int, pd.Series] = dataclasses.field(default_factory=dict)
    stamps: Mapping[int, pd.Series] = dataclasses.field(default_factory=dict)
    separator: str = ""
    widths: pd.Series | None = None

    @classmethod
    def of(cls, label: str, stem: str, text: pd.DataFrame) -> Self:
        """Tidies and classifies each distinct text once."""
        flat = pd.concat([pd.Series(dtype=str), *(text[c] for c in text)], ignore_index=True)
        codes, distinct = pd.factorize(flat)
        # An absent cell has the code -1, and so takes the last text.
        tidy = pd.Series(distinct.insert(len(distinct), ""), dtype=str)
        tidy = tidy.str.replace("[\u00a0\u202f\u2009]", " ", regex=True).str.strip()
        wide = tidy.str.contains("[\uff10-\uff19]")  # Digits as Chinese and Japanese text has them.
        tidy[wide] = tidy[wide].str.normalize("NFKC")
        apart = tidy.str.contains("[\u0300-\u036f]")  # Accents as a Mac may write them.
        tidy[apart] = tidy[apart].str.normalize("NFC")
        codes = codes.astype(np.int32).reshape(text.shape[::-1])
        kinds = pd.DataFrame(_kinds(tidy)[codes].T, text.index, text.columns)
        filled = kinds.any(axis=1).to_numpy()
        columns = {column: tidy.array[codes[column, filled]] for column in text}
        return cls(label, stem, pd.DataFrame(columns, text.index[filled]), kinds[filled])

    def are(self, kind: Kind) -> pd.DataFrame:
        return self.kinds & kind.value > 0


def _kinds(text: pd.Series) -> np.ndarray:
    kinds = np.full(len(text), Kind.FILLED | Kind.GIVEN | Kind.NUMBER, np.uint8)
    # Most cells are short decimals, which can be nothing else.
    other = text[~text.str.fullmatch(r"-?\d{1,4}\.\d+")].str.lower()
    kinds[other.index] = (
        Kind.FILLED * (other != "")
        + Kind.GIVEN * ~other.str.fullmatch(numerals.MISSING)
        + Kind.NUMBER * numerals.are_numbers(other)
        + Kind.DATE * dates.in_english(other).str.fullmatch(dates.DATE)
        + Kind.SERIAL * other.str.fullmatch(dates.SERIAL)
    )
    return kinds
