"""From market data to any model's answer, as a table that names the date it is based on."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import current_history, draw, to_frame
from zoo.hedging import todays_request
from zoo.market import Candles, Prices
from zoo.model import Model
from zoo.trading import trader_request

TERMS = {
    "generator": ("num_paths", "num_steps", "seed"),
    "hedger": ("strike", "days_left", "position", "average"),
    "trader": ("position", "open", "previous_close"),
}


def predict(model: Model, data: Prices | Candles, **terms: Any) -> pd.DataFrame:
    """Asks a model about the last date of `data`, which is the table's `as_of` column.

    Args:
        terms: For a generator `num_paths`, `num_steps` and `seed`; for a hedger those of
            `zoo.hedging.todays_request`; for a trader those of `zoo.trading.trader_request`.
    """
    return pd.concat(predict_in_pieces(model, data, **terms), ignore_index=True)


def predict_in_pieces(model: Model, data: Prices | Candles, **terms: Any) -> Iterator[pd.DataFrame]:
    """Yields the rows of `predict` a request at a time, so that any number of paths fits."""
    kind = model.card["kind"]
    check_terms(kind, terms)
    if isinstance(data, Candles) != (kind == "trader"):
        raise UserError("A trader takes candles, and the other models take prices.")
    if isinstance(data, Candles):
        pieces = iter([_position(model, data, terms)])
    elif kind == "hedger":
        pieces = iter([_hedge(model, data, terms)])
    else:
        pieces = _paths(model, data, SampleConfig(**terms))
    for piece in pieces:
        piece.insert(0, "as_of", data.dates[-1], allow_duplicates=True)
        yield piece


def check_terms(kind: str, terms: dict[str, Any]) -> None:
    if unknown := [name for name in terms if name not in TERMS[kind]]:
        flags = ", ".join(f"--{name}" for name in TERMS[kind])
        raise UserError(f"A {kind} has no use for --{unknown[0]}. It takes {flags}.")


def _paths(model: Model, prices: Prices, config: SampleConfig) -> Iterator[pd.DataFrame]:
    first = 0
    for paths in draw(model, current_history(model, prices), config):
        yield to_frame(paths, model.card["assets"], first).reset_index(allow_duplicates=True)
        first += len(paths)


def _hedge(model: Model, prices: Prices, terms: dict[str, Any]) -> pd.DataFrame:
    request = todays_request(model.card, prices, **terms)
    if "average" in terms and "average" not in request:
        raise UserError(f"--average is for an asian option, and this is a {model.card['payoff']}.")
    reply = model.serve(**request)
    shown = ("strike", "days_left", "average")
    option = {name: request[name] for name in shown if name in request}
    hedges = zip(model.card["instruments"], reply["hedge"].T, strict=True)
    units: dict[str, np.ndarray] = {f"hedge_{name}": column for name, column in hedges}
    return pd.DataFrame({**option, "premium": reply["premium"], **units})


def _position(model: Model, candles: Candles, terms: dict[str, Any]) -> pd.DataFrame:
    request = trader_request(candles, model.card, **terms)
    reply = model.serve(**request)
    sides = ("votes_short", "votes_flat", "votes_long")
    votes: dict[str, np.ndarray] = dict(zip(sides, np.transpose(reply["votes"]), strict=True))
    asked: dict[str, np.ndarray] = {name: request[name] for name in ("open", "position")}
    return pd.DataFrame({**asked, "target": reply["target"], **votes})
