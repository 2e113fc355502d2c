"""Loads a command's data and says what was read."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from trainers import cli, flags
from zoo.cards import Card, TraderCard
from zoo.errors import UserError
from zoo.market import Candles, Curves, Prices
from zoo.market.checks import check_data, check_market, data_kind
from zoo.market.config import DEMO, CandleConfig, DataConfig

Data = TypeVar("Data", bound=Prices | Curves | Candles)
Reading = TypeVar("Reading", DataConfig, CandleConfig)
# The flags that say how to read one kind of data and not the other.
PRICE_FLAGS = flags.names(DataConfig) - flags.names(CandleConfig)
CANDLE_FLAGS = flags.names(CandleConfig) - flags.names(DataConfig)
_FILE_FLAGS = {Prices: "data", Curves: "curves", Candles: "candles"}


def announce(data: Data) -> Data:
    """Prints the reader's notes, and passes the data on: `announce(config.load())`."""
    print(*data.notes, sep="\n", flush=True)
    return data


def data_for(card: Card, given: Reading) -> Reading:
    """Fills in what `given` leaves open, files included, as the model's own data was read."""
    flag = _FILE_FLAGS[data_kind(card)]
    for other in _FILE_FLAGS.values():
        if other != flag and getattr(given, other, None):
            raise UserError(f"This {card.kind} reads --{flag}, not --{other}. Give that instead.")
    reading = given.remembering(card.flags, card.assets)
    if not getattr(reading, flag):
        # The demo market never stands in for real prices.
        if not card.simulated:
            raise UserError(f"This model was not trained on the demo market. Give its --{flag}.")
        if isinstance(reading, DataConfig) and flag == "curves":
            reading = dataclasses.replace(reading, curves=(DEMO,))
    for name in np.setdiff1d(getattr(reading, flag), getattr(given, flag)):
        if name != DEMO and not Path(name).expanduser().exists():
            raise UserError(f"The model was trained on {name}, which is not there. Give --{flag}.")
    return reading


def prices_for(
    cards: Sequence[Card], data: DataConfig, last: pd.Timestamp | None = None, **others: Any
) -> Prices | Curves:
    """Loads and checks the prices or curves up to `last` for models of the same assets, in order.

    They are read as the first model's were. `others` are the command's other files, by flag.
    """
    return _checked(cards, data_for(cards[0], data).load(**others), last).select(cards[0].assets)


def candles_for(
    cards: Sequence[Card], candles: CandleConfig, last: pd.Timestamp | None = None
) -> Candles:
    """Loads and checks the candles up to `last` for traders, read as the first one's were."""
    if candles.fundamentals and not any(TraderCard.of(card).fundamentals for card in cards):
        raise UserError("This trader was trained without fundamentals. Leave --fundamentals out.")
    return _checked(cards, data_for(cards[0], candles).load(), last)


def market_for(
    cards: Sequence[Card], data: DataConfig, candles: CandleConfig, last: pd.Timestamp | None = None
) -> Prices | Curves | Candles:
    """Loads whichever data the models read, for the commands that take any kind."""
    if isinstance(cards[0], TraderCard):
        cli.refuse_flags(PRICE_FLAGS, "a trader reads --candles")
        return candles_for(cards, candles, last)
    cli.refuse_flags(CANDLE_FLAGS, f"a {cards[0].kind} reads --{_FILE_FLAGS[data_kind(cards[0])]}")
    return prices_for(cards, data, last)


def _checked(cards: Sequence[Card], data: Data, last: pd.Timestamp | None) -> Data:
    if last is not None and last < data.dates[0]:
        raise UserError(f"The data has no row up to {last:%Y-%m-%d}. Choose a later date.")
    known = cast(Data, data.between(None, last))
    for card in cards:
        # Later rows are no part of the answer, but they too tell which market this is.
        check_market(card, data)
        check_data(card, known)
    return known


def refuse_overwriting(output: str | Path, inputs: Sequence[str]) -> None:
    if Path(output).expanduser().resolve() in {
        Path(name).expanduser().resolve() for name in inputs
    }:
        raise UserError(f"--output is {output}, which this command reads. Choose another name.")
