"""Small invented files for the reader's tests, and the settings of the property tests."""

import hypothesis
import numpy as np
import pandas as pd

DAYS = pd.to_datetime(["2020-01-10", "2020-01-13", "2020-01-14"])
seeded = hypothesis.settings(derandomize=True, database=None, deadline=None, max_examples=25)


def write(folder, text, name="quotes.csv"):
    """Writes lines, which `text` may part with |."""
    path = folder / name
    path.write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
    return path


def dated(header, *rows, separator=","):
    """Returns a header and rows with one of `DAYS` in front of each."""
    lines = [f"{day:%Y-%m-%d}{separator}{row}" for day, row in zip(DAYS, rows, strict=True)]
    return "|".join([header, *lines])


def said(data, *words):
    return any(all(word in note for word in words) for note in data.notes)


def walk(rows=520, seed=0):
    moves = np.random.default_rng(seed).normal(0, 0.3, rows)
    return pd.Series(50 + moves.cumsum(), pd.bdate_range("2018-01-01", periods=rows), name="gas")
