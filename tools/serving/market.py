"""Loads whichever data a model reads, for the commands that take any kind of model."""

from collections.abc import Mapping, Sequence
from typing import Any

from trainers.inputs import prices_for
from zoo.errors import UserError
from zoo.market import Candles, Prices
from zoo.market.config import CandleConfig, DataConfig


def market_for(
    cards: Sequence[Mapping[str, Any]], data: DataConfig, candles: CandleConfig
) -> Prices | Candles:
    kind = cards[0]["kind"]
    if kind != "trader":
        if candles.candles and not data.data:
            raise UserError(f"A {kind} reads --data, not --candles.")
        return prices_for(cards, data)
    if not candles.candles and (data.data or not all(card.get("simulated") for card in cards)):
        raise UserError("A trader reads the candles of its market. Give them in --candles.")
    return candles.load()
