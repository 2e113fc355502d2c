"""Loads a command's data and says what was read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.config import DataConfig
from zoo.market.prices import Prices

Data = TypeVar("Data", Prices, Candles)


def announce(data: Data) -> Data:
    """Prints the reader's notes, and passes the data on: `announce(config.load())`."""
    print(*data.notes, sep="\n", flush=True)
    return data


def data_for(card: Mapping[str, Any], data: DataConfig) -> DataConfig:
    """Returns `data` or, if it names no file, the flags that the model's files were read with."""
    flags = card.get("flags", {})
    if data.data or not flags.get("data"):
        return data
    if missing := [name for name in flags["data"] if not Path(name).expanduser().is_file()]:
        raise UserError(f"The model was trained on {missing[0]}, which is not there. Give --data.")
    return DataConfig(**{name: flags[name] for name in data.to_dict() if name in flags})


def prices_for(cards: Sequence[Mapping[str, Any]], data: DataConfig) -> Prices:
    """Loads prices to use with trained models, matched by name to the first one's assets.

    The demo market never stands in for the data of a model that was trained on real prices.
    """
    prices = data_for(cards[0], data).load()
    for card in cards:
        if prices.simulated and not card.get("simulated"):
            raise UserError(
                "This model was not trained on the demo market. Give its prices in --data."
            )
    return prices.select(cards[0]["assets"])


def refuse_overwriting(output: str | Path, inputs: Sequence[str]) -> None:
    if Path(output).expanduser().resolve() in {
        Path(name).expanduser().resolve() for name in inputs
    }:
        raise UserError(f"--output is {output}, which this command reads. Choose another name.")
