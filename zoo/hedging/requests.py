"""From prices to a hedger's request, of any size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.contract import Contract
from zoo.hedging.deliveries import Deliveries
from zoo.hedging.history import FEWEST_MOVES, may_need_mending, mended
from zoo.instruments.options import PAYOFFS
from zoo.limits import MAX_BATCH
from zoo.market.checks import check_data
from zoo.market.curves import Curves
from zoo.market.delivery import parse_contract
from zoo.market.flat_stretches import FLAT_DAYS
from zoo.market.prices import Prices
from zoo.model import Model

# Prices in one request.
PIECE = 4_000_000
# A position beyond any band.
FAR_POSITION = 1e9


def todays_request(
    card: Mapping[str, Any],
    prices: Prices | Curves,
    *,
    strike: ArrayLike | None = None,
    days_left: ArrayLike | None = None,
    position: Sequence[float] = (),
    average: ArrayLike | None = None,
    implied_vol: ArrayLike | None = None,
    delivery: pd.Period | str | None = None,
) -> dict[str, np.ndarray]:
    """Builds the request for options on the last date of `prices`, a row for each strike.

    By default: one option at the money with the longest life, no position, the mean of the
    fixings that `prices` holds and, on curves, the first `delivery` month that outlasts it. A
    hedger that takes `implied_vol` needs it as a fraction a year, or 0 to go by prices alone.
    """
    card, contract = HedgerCard.of(card), Contract.from_card(card)
    check_data(card, prices)
    if card.takes_implied_vol and implied_vol is None:
        raise UserError("This hedger reads implied volatility. Give today's as `implied_vol`.")
    if implied_vol is not None and not card.takes_implied_vol:
        raise UserError("This hedger was trained without `implied_vol`. Leave it out.")
    lives = np.atleast_1d(card.horizon if days_left is None else days_left)
    if not np.isin(lives, np.arange(1, card.horizon + 1)).all():
        raise UserError(f"days_left must be from 1 to {card.horizon}, the horizon of the model.")
    prices, columns = prices.select(card.assets), {"days_left": lives, "implied_vol": implied_vol}
    if isinstance(prices, Curves):
        past = max(card.history_length, contract.averaging_days)
        levels, columns["contract_days"] = _of_month(contract, prices, delivery, lives.max(), past)
        history = levels[None, -card.history_length :]
    elif delivery:
        raise UserError("`delivery` is for a hedger that was trained on `curves`. Leave it out.")
    else:
        history = prices.history(card.history_length, contract.returns)
        levels = prices.levels.to_numpy()
    moved = np.count_nonzero(np.diff(history[0], axis=0), axis=0)
    if moved.min() < min(FEWEST_MOVES, history.shape[1] - FLAT_DAYS):
        raise UserError(
            f"{contract.assets[moved.argmin()]!r} has moved {moved.min()} times from "
            f"{prices.dates[-history.shape[1] :][0]:%Y-%m-%d} to {prices.dates[-1]:%Y-%m-%d}, so "
            "its volatility is unknown. Give prices that are quoted."
        )
    option = contract.option()
    columns["strike"] = option.level(levels[-1]) if strike is None else strike
    if option.averages:
        if average is None and (fixed := contract.averaging_days - lives.min()) > len(prices):
            raise UserError(f"The data must hold all {fixed} fixings so far. Give more rows.")
        fixings = levels[None, -contract.averaging_days :]
        means = option.settlements(fixings, lives)[:, -1]
        columns["average"] = means if average is None else average
    given = {name: values for name, values in columns.items() if values is not None}
    request = {
        name: values.astype(np.int32 if "days" in name else np.float32)
        for name, values in zip(given, np.broadcast_arrays(*given.values()), strict=True)
    }
    history, count = readable(card, history).astype(np.float32), len(request["strike"])
    return {
        "history": np.broadcast_to(history, (count, *history.shape[1:])),
        "position": np.tile(contract.position(position).astype(np.float32), (count, 1)),
        **request,
    }


def _of_month(
    contract: Contract, curves: Curves, delivery: pd.Period | str | None, life: int, past: int
) -> tuple[np.ndarray, int]:
    """Returns the last prices of a delivery month's contracts, and their steps left."""
    legs, today = Deliveries(curves, contract.assets, contract.is_log), np.array([len(curves) - 1])
    months, days = legs.nearest(today, life)
    if delivery:
        if not (named := parse_contract(str(delivery))):
            raise UserError(f"`delivery` is {delivery!r}; it must be a month, such as 2021-03.")
        months = np.array([named.delivery(curves.dates[-1]).ordinal])
        listed, left = legs.choices(today, curves.prices.shape[2])
        days = np.sum(left * (listed == months), 1)
    if days[0] < life:
        raise UserError(
            f"On {curves.dates[-1]:%Y-%m-%d}, {delivery or 'every month'} lacks a price of "
            f"{' or '.join(contract.assets)}, or stops trading within {life} steps. Choose another "
            "`delivery` or a shorter life."
        )
    return legs.windows(today, months, past=past, future=0)[0], days[0]


def readable(card: HedgerCard, histories: np.ndarray) -> np.ndarray:
    """Mends histories for a hedger that does not do so itself."""
    is_log = np.array(card.returns) == "log"
    if card.mends_history or not may_need_mending(histories, is_log):
        return histories
    return mended(histories, is_log, 0.0)


def ask(hedger: Model, is_other: ArrayLike = False, **request: np.ndarray) -> dict[str, np.ndarray]:
    """Serves any number of rows in pieces, without the inputs that the hedger does not take.

    Gives each row's `hedge` and `premium`: those of the model's other right where `is_other`.
    """
    card = HedgerCard.of(hedger.card)
    takes = {"average": PAYOFFS[card.payoff].averages, "implied_vol": card.takes_implied_vol}
    request = {name: values for name, values in request.items() if takes.get(name, True)}
    size = min(MAX_BATCH, max(1, PIECE // request["history"][0].size))
    replies = [
        hedger.serve(**{name: value[first : first + size] for name, value in request.items()})
        for first in range(0, len(request["strike"]), size)
    ]

    def joined(name: str) -> np.ndarray:
        return np.concatenate([reply[name] for reply in replies], dtype=float)

    answers = {name: joined(name) for name in ("hedge", "premium")}
    for name, values in answers.items() if np.any(is_other) else ():
        values[np.asarray(is_other)] = joined(f"{card.other_right}_{name}")[np.asarray(is_other)]
    return answers


def band_of(hedger: Model, request: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Returns the hedges from far below and from far above: the edges of the no-trade band."""
    far = np.full_like(request["position"], FAR_POSITION)
    return [ask(hedger, **{**request, "position": side * far})["hedge"] for side in (-1, 1)]
