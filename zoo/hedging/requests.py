"""From prices to a hedger's request, of any size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.contract import Contract
from zoo.hedging.history import FEWEST_MOVES, may_need_mending, mended
from zoo.limits import MAX_BATCH
from zoo.market.checks import check_data
from zoo.market.flat_stretches import FLAT_DAYS
from zoo.market.prices import Prices
from zoo.model import Model

# Prices in one request.
PIECE = 4_000_000


def todays_request(
    card: Mapping[str, Any],
    prices: Prices,
    *,
    strike: ArrayLike | None = None,
    days_left: ArrayLike | None = None,
    position: Sequence[float] = (),
    average: ArrayLike | None = None,
) -> dict[str, np.ndarray]:
    """Builds the request for options on the last date of `prices`, a row for each strike.

    By default: one option at the money with the longest life, no position, and the mean of the
    fixings that `prices` holds.
    """
    card, contract = HedgerCard.of(card), Contract.from_card(card)
    check_data(card, prices)
    prices = prices.select(contract.assets)
    history = prices.history(card.history_length, contract.returns)
    moved = np.count_nonzero(np.diff(history[0], axis=0), axis=0)
    if moved.min() < min(FEWEST_MOVES, history.shape[1] - FLAT_DAYS):
        raise UserError(
            f"{contract.assets[moved.argmin()]!r} has moved {moved.min()} times from "
            f"{prices.dates[-history.shape[1]]:%Y-%m-%d} to {prices.dates[-1]:%Y-%m-%d}, so its "
            "volatility is unknown. Give prices that are quoted."
        )
    history = readable(card, history)
    option, levels = contract.option(), prices.levels.to_numpy()
    strikes, lives = np.broadcast_arrays(
        np.atleast_1d(option.level(levels[-1]) if strike is None else strike),
        np.atleast_1d(card.horizon if days_left is None else days_left),
    )
    if not np.isin(lives, np.arange(1, card.horizon + 1)).all():
        raise UserError(f"days_left must be from 1 to {card.horizon}, the horizon of the model.")
    lives, held = lives.astype(np.int32), contract.position(position)
    request = {
        "history": np.broadcast_to(history.astype(np.float32), (len(lives), *history.shape[1:])),
        "strike": strikes.astype(np.float32),
        "days_left": lives,
        "position": np.tile(held.astype(np.float32), (len(lives), 1)),
    }
    if option.averages:
        if average is None and (fixed := contract.averaging_days - lives.min()) > len(prices):
            raise UserError(f"The data must hold all {fixed} fixings so far. Give more rows.")
        fixings = levels[None, -contract.averaging_days :]
        means = option.settlements(fixings, lives)[:, -1] if average is None else average
        request["average"] = np.broadcast_to(means, lives.shape).astype(np.float32)
    return request


def readable(card: HedgerCard, histories: np.ndarray) -> np.ndarray:
    """Mends histories for a hedger that does not do so itself."""
    is_log = np.array(card.returns) == "log"
    if card.mends_history or not may_need_mending(histories, is_log):
        return histories
    return mended(histories, is_log, 0.0)


def ask(hedger: Model, **request: np.ndarray) -> dict[str, np.ndarray]:
    """Serves any number of rows, in pieces. `average` is dropped unless the hedger takes it."""
    if not Contract.from_card(hedger.card).option().averages:
        request.pop("average", None)
    size = min(MAX_BATCH, max(1, PIECE // request["history"][0].size))
    replies = [
        hedger.serve(**{name: value[first : first + size] for name, value in request.items()})
        for first in range(0, len(request["strike"]), size)
    ]
    return {
        name: np.concatenate([one[name] for one in replies], dtype=float) for name in replies[0]
    }
