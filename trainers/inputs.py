"""Loads a command's data and says what was read."""

from typing import TypeVar

from zoo.market.candles import Candles
from zoo.market.prices import Prices

Data = TypeVar("Data", Prices, Candles)


def announce(data: Data) -> Data:
    """Prints the reader's notes, and passes the data on: `announce(config.load())`."""
    print(*data.notes, sep="\n", flush=True)
    return data
