"""Tries a model on its own data before it is published, so that an absurd one never is.

The bounds are wide. They stop a model that has blown up, and pass one that has learnt little.
"""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard, HedgerCard, TraderCard
from zoo.errors import TrainingDiverged, UserError
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import draw, start_of
from zoo.hedging import todays_request
from zoo.hedging.contract import Contract
from zoo.market import Candles, Curves, Prices
from zoo.market.misprints import MarketData, closes
from zoo.signature import ServedModel
from zoo.trading import trader_request
from zoo.trading.requests import answerable, as_trained

_EARLIER_DATES, _PATHS, _STEPS, _RECENT_ROWS = 4, 300, 30, 20
# In deviations of the market itself, over as many days.
_ONE_PATH_IN_100, _ANY_PATH, _NO_MOVE, _HEDGE = 25.0, 100.0, 1e-3, 25.0


def check_answers(model: ServedModel, data: MarketData | None) -> None:
    """Asks about the last date of `data` and a few earlier ones. Without data, checks weights."""
    if not all(np.isfinite(weight.numpy()).all() for weight in model.weights):
        raise TrainingDiverged("The model was not exported: its weights are not finite.")
    if data is None:
        return
    card = model.card
    rows = np.arange(min(card.history_length, len(data)) - 1, len(data))
    if isinstance(data, Curves):
        rows = rows[np.isfinite(data.select(card.assets).prices[rows]).any(axis=2).all(axis=1)]
    if isinstance(data, Candles):
        rows = np.flatnonzero(answerable(as_trained(data, card)))
    # A user who accepts data that has partly ended is not held to its last date.
    last = rows[-1] if data.accept_data else len(data) - 1
    earlier = rows[np.linspace(0, len(rows), _EARLIER_DATES, endpoint=False, dtype=int)]
    accepted = dataclasses.replace(data, accept_data=True)
    for date in data.dates[[last, *earlier]]:
        try:
            fault = _FAULTS[card.kind](model, card, accepted, date)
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


def _deviations(card: GeneratorCard | HedgerCard, prices: Prices, date: pd.Timestamp) -> np.ndarray:
    """Returns each asset's daily deviation: over all rows or, if more, just before `date`."""
    own = prices.select(card.assets)
    moves = (own.levels - own.previous).to_numpy()
    with np.errstate(all="ignore"):
        moves = np.where(np.isin(card.returns, "log"), np.log(own.levels / own.previous), moves)
    squares = np.nan_to_num(moves, posinf=0, neginf=0) ** 2
    return np.sqrt(np.maximum(squares.mean(0), squares[own.dates <= date][-_RECENT_ROWS:].mean(0)))


def _paths(
    model: ServedModel, card: GeneratorCard, data: Prices | Curves, date: pd.Timestamp
) -> str:
    start = start_of(model.card, data.between(None, date))
    paths = next(draw(model, start, SampleConfig(num_paths=_PATHS, num_steps=_STEPS)))
    assets, reach = start.columns // (card.months or 1), np.zeros((len(card.assets), len(paths)))
    is_log = np.isin(card.returns, "log")[assets]
    with np.errstate(all="ignore"):
        levels = np.where(is_log, np.log(paths, dtype=float), paths)
        moves = (
            np.abs(levels - levels[:, :1]).max(axis=1)
            / _deviations(card, closes(data), date)[assets]
        )
    # An asset reaches as far as its wildest contract, bar one that starts below zero.
    sound = ~is_log | (paths[0, 0] > 0)
    np.maximum.at(reach, assets[sound], moves.T[sound])
    for asset, reached in zip(card.assets, reach / np.sqrt(_STEPS), strict=True):
        if not (reached.max() < _ANY_PATH and np.quantile(reached, 0.99) < _ONE_PATH_IN_100):
            return f"its paths of {asset!r} move {reached.max():.3g} times as far as the market"
        if reached.max() < _NO_MOVE:
            return f"its paths of {asset!r} do not move"
    return ""


def _hedge(model: ServedModel, card: HedgerCard, data: Prices | Curves, date: pd.Timestamp) -> str:
    contract, implied = Contract.from_card(card), 0.0 if card.takes_implied_vol else None
    request = todays_request(card, data.between(None, date), implied_vol=implied)
    reply, today = model.serve(**request), request["history"][0, -1]
    premium, hedge = reply["premium"][0], np.abs(reply["hedge"][0])
    assets = [card.assets.index(name) for name in contract.commodities]
    in_money = contract.move_units(today) * _deviations(card, closes(data), date)[assets]
    risk, notional = (np.abs(each) @ np.abs(contract.legs) for each in (in_money, today))
    if not premium < _HEDGE * (risk * np.sqrt(card.horizon) + max(card.cost_rate) * notional):
        return f"it asks a premium of {premium:.3g} for an option at the money"
    if not in_money[contract.traded] @ hedge < _HEDGE * risk:
        return f"it holds {hedge.max():.3g} units against an option at the money"
    return ""


def _votes(model: ServedModel, card: TraderCard, candles: Candles, date: pd.Timestamp) -> str:
    votes = model.serve(**trader_request(candles.between(None, date), card))["votes"]
    return "" if np.isclose(votes.sum(), 1) else "its agents cast no votes"


# Each says what is absurd in its kind's answer on a date, if anything is.
_FAULTS: dict[str, Callable[..., str]] = {"generator": _paths, "hedger": _hedge, "trader": _votes}
