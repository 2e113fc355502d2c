"""A column of numbers as people write them: 1,234.5 or 1.234,5 or $12 or (3.5) or 12.3K."""

from collections.abc import Callable

import pandas as pd

MISSING = (
    "(?:|[-\N{EN DASH}—.?*]+"
    r"|n[./ ]?[ad]\.?|nan|nat|<na>|null|none|nil|missing|no data|n/e|\\n|holiday|closed"
    r"|#(?:n/?a|nv|value|div/0|ref|num|name|null).*)"
)
_CURRENCY = r"(?:(?:us|[acr])?\$|[€£¥]|usd|eur|gbp|chf|jpy|cad|aud|nok|sek|dkk|pln)(?:/[a-z]+)?"
_EXPONENT = r"(?:e[+-]?\d+)?"
_SIMPLE = rf"[+-]?(?:\d+\.?\d*|\.\d+){_EXPONENT}"
_WRITTEN_WITH = {
    "point": rf"{_SIMPLE}|[+-]?[1-9]\d{{0,2}}(?:,\d\d)*(?:,\d{{3}})+(?:\.\d*)?",
    "comma": rf"[+-]?(?:(?:\d+,?\d*|,\d+){_EXPONENT}|[1-9]\d{{0,2}}(?:\.\d{{3}})+(?:,\d*)?)",
}
_SUFFIXES = {"k": 1e3, "m": 1e6, "b": 1e9, "%": 1.0}


def are_numbers(column: pd.Series) -> pd.Series:
    fits = _fits(_digits(column, suffixes=True))
    return fits["point"] | fits["comma"]


def decimal_marks(column: pd.Series) -> set[str]:
    """Returns the decimal marks that some cell can only be read with."""
    fits = _fits(_digits(column, suffixes=True))
    return {mark for mark in fits if (fits[mark] & (fits["point"] != fits["comma"])).any()}


def parse(text: pd.Series, settle: Callable[[pd.Series], str], *, suffixes: bool) -> pd.Series:
    """Returns floats, NaN for a cell that is no number or is written unlike the others.

    Args:
        settle: Gives the decimal mark of digits that all read both ways.
        suffixes: Whether K, M, B and % may follow a number.
    """
    # Most columns can have no separator of thousands, and need no more than a cast.
    if text.str.fullmatch(r"-?[0-9]+(?:\.[0-9]{1,2}|\.[0-9]{4,})?").all():
        return text.astype("float64[pyarrow]").astype(float)
    digits = _digits(text, suffixes=suffixes)
    fits = _fits(digits)
    mark = max(fits, key=lambda candidate: fits[candidate].sum())
    if fits["point"].all() and fits["comma"].all() and digits.str.contains("[.,]").any():
        mark = settle(digits)
    if len(signs := text[text.str.contains("[$€£¥]")].str.replace("[^$€£¥]", "", regex=True)):
        digits[signs.index[signs != signs.iloc[0]]] = None
    if mark == "comma":
        digits = digits.str.replace(".", "").str.replace(",", ".")
    values = digits.where(fits[mark]).str.replace(",", "").astype("float64[pyarrow]").astype(float)
    if suffixes:
        scale = text.str[-1:].str.lower().map(_SUFFIXES).astype(float).fillna(1.0)
        values = values.where(scale == 1, (values * scale).round(6))
    return values


def _digits(column: pd.Series, *, suffixes: bool) -> pd.Series:
    """Strips currencies and spaces between thousands, and puts a minus sign in front."""
    text = column.str.lower()
    if text.str.fullmatch(_SIMPLE).all():
        return text
    for pattern, replacement in (
        ("[\u2212\u2013]", "-"),
        (rf"^([-+(]?) *{_CURRENCY} *", r"\1"),
        (rf" *(?:{_CURRENCY}|p)(\)?)$", r"\1"),
        (r"^\( *(.*?) *\)$", r"-\1"),
        (r"^(.*\d)-$", r"-\1"),
        ("[ '\u2019](\\d{3})", r"\1"),
        *([(r" ?[kmb%]$", "")] if suffixes else []),
    ):
        text = text.str.replace(pattern, replacement, regex=True)
    return text


def _fits(digits: pd.Series) -> dict[str, pd.Series]:
    return {mark: digits.str.fullmatch(f"(?:{form})") for mark, form in _WRITTEN_WITH.items()}
