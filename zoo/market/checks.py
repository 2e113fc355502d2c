"""Whether data is fit to put to a model: free of misprints, and of the market that it knows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import Card, HedgerCard, TraderCard
from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.curves import Curves
from zoo.market.demo import demo_candles, demo_curves, demo_prices
from zoo.market.misprints import MarketData, check_misprints, closes
from zoo.market.notes import HOLE_DAYS, after_gaps
from zoo.market.prices import Prices

_DAYS = 366
_UP, _DOWN, _NEITHER = "+", "-", "."
# Corrected prices and other roll dates turn a few moves round; a related market turns more.
_TURNED, _TURNED_SHARE = 2, 0.08
# The size of moves is the median of this many.
_MOVES = 20
# By how much it may differ: on the same days, after rolls were adjusted again, and on other days.
_SAME_DAYS, _OTHER_DAYS = 2.5, 30.0
_DEMOS: Mapping[type, Callable[[], MarketData]] = {
    Prices: demo_prices,
    Candles: demo_candles,
    Curves: demo_curves,
}
_REMEDY = "Give the model's own market, train on this one, or read the data with `accept_data`."


def check_data(card: Mapping[str, Any], data: MarketData) -> None:
    """Refuses data that would give a model's answer no meaning, unless it was read as accepted.

    The last row is taken for today. Assets that the card does not name are not looked at.
    """
    card = Card.of(card)
    check_market(card, data)
    own = _own(card, data)
    try:
        check_misprints(own)
    except UserError:
        # What was accepted for training is real, and counts again only while the model sees it.
        if not (card.data_sketch and _is_unchanged(card, data)):
            raise
        unseen = data.dates[max(0, len(data) - card.history_length - 2)]
        check_misprints(own, after=min(unseen, pd.Timestamp(card.train_end)))


def data_kind(card: Card) -> type[MarketData]:
    """Returns the kind of data that a model takes."""
    if isinstance(card, TraderCard):
        return Candles
    return Curves if getattr(card, "months", 0) else Prices


def check_market(card: Card, data: MarketData) -> None:
    """Refuses another market than the model's, or its own in other units or without its rolls."""
    if not isinstance(data, kind := data_kind(card)):
        wanted, given = kind.__name__.lower(), type(data).__name__.lower()
        raise UserError(f"This {card.kind} takes {wanted}, not {given}. Give it {wanted}.")
    if not len(data):
        raise UserError("The data has no rows up to that date. Choose a later one.")
    if data.accept_data or (data.simulated and card.simulated):
        return
    prices = closes(_own(card, data))
    rule = card.flags.get("data_rolls")
    if rule not in (None, "", "none") and isinstance(data, Prices) and not _knows_rolls(data):
        raise UserError(
            f"The model's prices were read with `data_rolls={rule}`, and these with no roll rule. "
            "Read them with that rule, or with none if they are already adjusted."
        )
    if card.simulated not in (None, data.simulated) and not _is_demo(card, data):
        which = "was" if card.simulated else "was not"
        raise UserError(
            f"The model {which} trained on the simulated demo market, and the data to "
            f"{data.dates[-1]:%Y-%m-%d} is another. {_REMEDY}"
        )
    if card.data_sketch:
        _compare_sketches(card, prices)
    elif _has_changed(card, data):
        raise UserError(
            f"The prices of {', '.join(map(repr, card.assets))} from {card.train_start} to "
            f"{card.train_end} are not all those that the model trained on, and its card is too "
            f"old to tell a correction from another market. {_REMEDY}"
        )


def sketch(data: MarketData) -> dict[str, Any]:
    """Returns what lets a card recognise its market, and holds no price.

    For each asset that is the direction of its move on each of the last 366 calendar days, and
    the size of its last moves to two digits.
    """
    prices = closes(data)
    moves = _by_day(prices, data.dates[-1])
    marks = np.select([moves > 0, moves < 0], [_UP, _DOWN], _NEITHER)
    return {
        asset: {"directions": "".join(marked), "move": float(f"{_size(column):.2g}")}
        for asset, marked, column in zip(prices.assets, marks.T, moves.T, strict=True)
    }


def _compare_sketches(card: Card, prices: Prices) -> None:
    last = pd.Timestamp(card.train_end)
    later = (prices.levels.to_numpy() - prices.previous.to_numpy())[prices.dates > last].T
    for asset, moves, since in zip(card.assets, _by_day(prices, last).T, later, strict=True):
        known = card.data_sketch[asset]
        marks = np.array(list(known["directions"]))
        shared = (marks != _NEITHER) & (moves != 0)
        turned = np.flatnonzero(shared & ((marks == _UP) != (moves > 0)))
        if len(turned) > _TURNED + _TURNED_SHARE * shared.sum():
            day = last - pd.Timedelta(days=_DAYS - 1 - turned[-1])
            raise UserError(
                f"{asset!r} is not the market that the model trained on: it moves the other way "
                f"on {len(turned)} of {shared.sum()} days, such as {day:%Y-%m-%d}. {_REMEDY}"
            )
        sized = np.flatnonzero(marks != _NEITHER)[-_MOVES:]
        if shared[sized].sum() > 0.75 * len(sized):
            size, limit = _size(moves[sized]), _SAME_DAYS
        else:
            size, limit = _size(since[:_MOVES]), _OTHER_DAYS
        if size and known["move"] and not 1 / limit < size / known["move"] < limit:
            raise UserError(
                f"{asset!r} moves {size / known['move']:.2g} times as much as it did in training, "
                f"up to {card.train_end}, which looks like other units. {_REMEDY}"
            )


def _by_day(prices: Prices, last: pd.Timestamp) -> np.ndarray:
    """Returns the move on each calendar day up to `last`, `[days, assets]`; 0 with no row."""
    ago = (last.to_datetime64() - prices.dates.to_numpy()) // np.timedelta64(1, "D")
    rows, moves = (ago >= 0) & (ago < _DAYS), np.zeros((_DAYS, len(prices.assets)))
    moves[-1 - ago[rows]] = prices.levels.to_numpy()[rows] - prices.previous.to_numpy()[rows]
    return moves


def _size(moves: np.ndarray) -> float:
    last = moves[moves != 0][-_MOVES:]
    return float(np.median(np.abs(last))) if len(last) else 0.0


def _knows_rolls(prices: Prices) -> bool:
    rolled = (prices.previous != prices.levels.shift()).iloc[1:]
    return bool(prices.roll_rule or rolled.drop(after_gaps(prices.dates, HOLE_DAYS)).any(axis=None))


def _is_demo(card: Card, data: MarketData) -> bool:
    """Whether the model's market and the data are one, though only one is marked as simulated.

    That is so when the demo market has been saved to a file.
    """
    if card.simulated:
        demo, levels = closes(_DEMOS[type(data)]()).levels, closes(data).levels
        named = demo if isinstance(data, Candles) else demo.reindex(columns=levels.columns)
        same = np.isclose(levels, named.reindex(levels.index)).any(axis=1)
        if same.sum() >= min(_MOVES, len(data)):
            return True
    # Otherwise it takes enough shared days for the sketches to tell, or the very same rows.
    if card.data_sketch:
        return bool(_by_day(closes(data), pd.Timestamp(card.train_end)).any(axis=1).sum() > _MOVES)
    return _is_unchanged(card, data)


def _is_unchanged(card: Card, data: MarketData) -> bool:
    """Whether the data holds the very rows that the model trained on."""
    training = data.between(card.train_start, card.train_end)
    return any(rows.digest() == card.data_hash for rows in (_own(card, training), training))


def _own(card: Card, data: MarketData) -> MarketData:
    return data if isinstance(data, Candles) else data.select(card.assets)


def _has_changed(card: Card, data: MarketData) -> bool:
    """Whether a card without a sketch shows that the rows of its training dates were others."""
    if not (card.data_hash and card.train_start and card.train_end):
        return False
    first, last = pd.Timestamp(card.train_start), pd.Timestamp(card.train_end)
    if data.dates[0] > first or data.dates[-1] < last:
        return False
    if isinstance(card, HedgerCard) and isinstance(data, Prices):
        # A hedger's hash also covers the other assets of its generator.
        training = data.select(card.assets).between(first, last)
        return not np.allclose(training.levels.abs().mean(), card.typical_prices, rtol=0.02)
    # A trader's covers its fundamentals, which are revised as a matter of course.
    return not (isinstance(card, TraderCard) and card.fundamentals) and not _is_unchanged(
        card, data
    )
