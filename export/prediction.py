"""From market data to any model's answer, as a table that names the date it is based on."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from zoo.cards import Card, HedgerCard
from zoo.errors import UserError
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import draw, start_of, to_frame
from zoo.hedging import todays_request
from zoo.market import Candles, Curves, Prices
from zoo.market.misprints import MarketData
from zoo.model import Model
from zoo.trading import trader_request

Tables = Iterator[pd.DataFrame]


def predict(model: Model, data: MarketData, **terms: Any) -> pd.DataFrame:
    """Asks a model about the last date of `data`, which is the table's `as_of` column.

    Args:
        terms: For a generator `num_paths`, `num_steps` and `seed`; for a hedger those of
            `zoo.hedging.todays_request`; for a trader those of `zoo.trading.trader_request`.
    """
    return pd.concat(predict_in_pieces(model, data, **terms), ignore_index=True)


def predict_in_pieces(model: Model, data: MarketData, **terms: Any) -> Tables:
    """Yields the rows of `predict` a request at a time, so that any number of paths fits."""
    card = Card.of(model.card)
    check_terms(card, terms)
    for piece in _ANSWERS[card.kind][0](model, data, **terms):
        piece.insert(0, "as_of", data.dates[-1])
        yield piece


def check_terms(card: Card, terms: dict[str, Any]) -> None:
    parameters = inspect.signature(_ANSWERS[card.kind][1]).parameters.values()
    known = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    if unknown := [name for name in terms if name not in known]:
        taken = ", ".join(f"`{name}`" for name in known)
        raise UserError(f"A {card.kind} has no use for `{unknown[0]}`. It takes {taken}.")


def _paths(model: Model, prices: Prices | Curves, **terms: Any) -> Tables:
    first, start = 0, start_of(model.card, prices)
    for paths in draw(model, start, SampleConfig(**terms)):
        yield to_frame(paths, start.names, first).reset_index()
        first += len(paths)


def _hedge(model: Model, prices: Prices | Curves, **terms: Any) -> Tables:
    card = HedgerCard.of(model.card)
    request = todays_request(card, prices, **terms)
    if "average" in terms and "average" not in request:
        raise UserError(f"`average` is for an asian option, and this is a {card.payoff}.")
    reply = model.serve(**request)
    shown = ("strike", "days_left", "average", "contract_days", "implied_vol")
    option = {name: request[name] for name in shown if name in request}
    units = pd.DataFrame(reply["hedge"], columns=card.instruments).add_prefix("hedge_")
    yield pd.DataFrame({**option, "premium": reply["premium"], **units})


def _position(model: Model, candles: Candles, **terms: Any) -> Tables:
    request = trader_request(candles, model.card, **terms)
    reply = model.serve(**request)
    votes = pd.DataFrame(reply["votes"], columns=["short", "flat", "long"]).add_prefix("votes_")
    asked = {name: request[name] for name in ("open", "position")}
    yield pd.DataFrame({**asked, "target": reply["target"], **votes})


# For each kind: what answers, and what declares its terms as keywords.
_ANSWERS: dict[str, tuple[Callable[..., Tables], Callable[..., Any]]] = {
    "generator": (_paths, SampleConfig),
    "hedger": (_hedge, todays_request),
    "trader": (_position, trader_request),
}
