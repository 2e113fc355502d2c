"""Tries a model on its own data before it is published, so that an absurd one never is.

The bounds are wide. They stop a model that has blown up, and pass one that has learnt little.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from zoo.cards import GeneratorCard, HedgerCard
from zoo.errors import TrainingDiverged, UserError
from zoo.generators.sampling import current_history
from zoo.hedging import todays_request
from zoo.market import Candles, Prices
from zoo.signature import ServedModel
from zoo.trading import trader_request
from zoo.trading.requests import answerable, as_trained

_EARLIER_DATES, _PATHS, _STEPS, _RECENT_ROWS = 4, 300, 30, 20
# In deviations of the market itself, over as many days.
_ONE_PATH_IN_100, _ANY_PATH, _NO_MOVE, _HEDGE = 25.0, 100.0, 1e-3, 25.0


def check_answers(model: ServedModel, data: Prices | Candles | None) -> None:
    """Asks about the last date of `data` and a few earlier ones. Without data, checks weights."""
    if not all(np.isfinite(weight.numpy()).all() for weight in model.weights):
        raise TrainingDiverged("The model was not exported: its weights are not finite.")
    if data is None:
        return
    fault_of, rows = _trial(model, data)
    # A user who accepts data that has partly ended is not held to its last date.
    last = rows[-1] if data.accept_data else len(data) - 1
    earlier = rows[np.linspace(0, len(rows), _EARLIER_DATES, endpoint=False, dtype=int)]
    accepted = dataclasses.replace(data, accept_data=True)
    for date in data.dates[[last, *earlier]]:
        try:
            fault = fault_of(accepted.between(None, date))
        except UserError as error:
            raise UserError(
                f"The model was not exported, as it refuses its own data on {date:%Y-%m-%d}: "
                f"{error}"
            ) from None
        if fault:
            raise TrainingDiverged(
                f"The model was not exported: from {date:%Y-%m-%d}, {fault}. Look for stale or "
                "wrong prices up to that date, or train with other settings."
            )


def _trial(model: ServedModel, data: Prices | Candles) -> tuple[Callable[[Any], str], np.ndarray]:
    """Returns what names the fault in an answer, if any, and the rows that can be asked about."""
    card = model.card
    if isinstance(data, Candles):
        rows = np.flatnonzero(answerable(as_trained(data, card)))
        return functools.partial(_trader_fault, model), rows
    own = data.select(card.assets)
    levels, previous = own.levels.to_numpy(), own.previous.to_numpy()
    with np.errstate(all="ignore"):
        moves = np.where(
            np.isin(card["returns"], "log"), np.log(levels / previous), levels - previous
        )
    squares = np.nan_to_num(moves, posinf=0, neginf=0) ** 2
    judge = _hedger_fault if isinstance(card, HedgerCard) else _generator_fault

    def fault_of(prices: Prices) -> str:
        # The daily deviation over all rows or, in a crisis, over the last few.
        recent = squares[: len(prices)][-_RECENT_ROWS:].mean(axis=0)
        return judge(
            model, prices.select(card.assets), np.sqrt(np.maximum(squares.mean(0), recent))
        )

    return fault_of, np.arange(min(card.history_length, len(data)) - 1, len(data))


def _generator_fault(model: ServedModel, prices: Prices, market: np.ndarray) -> str:
    card, history = GeneratorCard.of(model.card), current_history(model, prices)
    paths = model.serve(history=history, num_paths=_PATHS, num_steps=_STEPS, seed=0)["paths"][0]
    with np.errstate(all="ignore"):
        levels = np.where(np.array(card.returns) == "log", np.log(paths, dtype=float), paths)
        reach = np.abs(levels - levels[:, :1]).max(axis=1) / (market * np.sqrt(_STEPS))
    for asset, reached in zip(card.assets, reach.T, strict=True):
        if not (reached.max() < _ANY_PATH and np.quantile(reached, 0.99) < _ONE_PATH_IN_100):
            return f"its paths of {asset!r} move {reached.max():.3g} times as far as the market"
        if reached.max() < _NO_MOVE:
            return f"its paths of {asset!r} do not move"
    return ""


def _hedger_fault(model: ServedModel, prices: Prices, market: np.ndarray) -> str:
    card, reply = HedgerCard.of(model.card), model.serve(**todays_request(model.card, prices))
    today = np.abs(prices.levels.to_numpy()[-1])
    in_money = market * np.where(np.array(card.returns) == "log", today, 1)
    legs, held = (
        [card.assets.index(a) for a in names] for names in (card.underlying, card.instruments)
    )
    risk = in_money[legs] @ np.abs(card.weights)
    costs = np.max(card.cost_rate) * today[legs] @ np.abs(card.weights)
    premium, hedge = reply["premium"][0], reply["hedge"][0]
    if not 0 <= premium < _HEDGE * (risk * np.sqrt(card.horizon) + costs):
        return f"it asks a premium of {premium:.3g} for an option at the money"
    if not in_money[held] @ np.abs(hedge) < _HEDGE * risk:
        return f"it holds {np.abs(hedge).max():.3g} units against an option at the money"
    return ""


def _trader_fault(model: ServedModel, candles: Candles) -> str:
    votes = model.serve(**trader_request(candles, model.card))["votes"]
    return "" if np.isclose(votes.sum(), 1) else "its agents cast no votes"
