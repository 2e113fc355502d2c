"""Paths from any generator, starting from the end of a price table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard
from zoo.errors import UserError
from zoo.files import asset_columns
from zoo.generators.config import SampleConfig
from zoo.generators.curves.fitting import WARM_UP
from zoo.generators.curves.strips import Strip
from zoo.market.checks import check_data
from zoo.market.curves import Curves, contract_name
from zoo.market.prices import Prices
from zoo.model import Model

# Prices in one request: 32 MB, so that memory does not grow with the number of paths.
_PIECE_VALUES = 8_000_000
_SEED_STRIDE = 0x9E3779B97F4A7C15


def return_kinds(card: GeneratorCard, prices: Prices) -> list[str]:
    """Returns how a generator measures moves. The card of another maker's model may not say."""
    return list(card.returns or prices.select(card.assets).return_kinds())


class Start(NamedTuple):
    """What paths start from.

    Attributes:
        request: The model's inputs that hold market data.
        names: Of the assets, or of the contracts that trade today.
        columns: Where those stand in the model's paths.
    """

    request: dict[str, np.ndarray]
    names: list[str]
    columns: np.ndarray


def request_at(
    card: GeneratorCard, data: Prices | Curves, rows: np.ndarray
) -> dict[str, np.ndarray]:
    """Returns the market's inputs for some rows, with assets matched by name."""
    own, length = data.select(card.assets), card.history_length
    if isinstance(own, Prices):
        history = own.windows(rows, past=length, future=0, kinds=return_kinds(card, own))
        return {"history": history.astype(np.float32)}
    strip = Strip.of(own, rows, past=length, months=card.months)
    return {
        "history": strip.prices.reshape(len(rows), length, -1),
        "days_left": strip.days_left.reshape(len(rows), -1),
        "front_month": strip.month[..., 0] + 1,
    }


def start_of(card: Mapping[str, Any], data: Prices | Curves) -> Start:
    """Checks the data, and starts from its last date."""
    card = GeneratorCard.of(card)
    check_data(card, data)
    request, own = request_at(card, data, np.array([len(data) - 1])), data.select(card.assets)
    if isinstance(own, Prices):
        return Start(request, own.assets, np.arange(len(own.assets)))
    assets, ranks = np.nonzero(np.isfinite(own.prices[-1]))
    if ranks.max() >= card.months and not card.flags.get("months"):
        raise UserError(
            f"The curve of {own.dates[-1]:%Y-%m-%d} runs for {ranks.max() + 1} months, and the "
            f"model learned from {card.months}. Train it with `months={ranks.max() + 1}` or more."
        )
    if len(own) < min(card.history_length, WARM_UP):
        raise UserError(
            f"Today's volatility needs {WARM_UP} dates, and the curves have {len(own)}."
        )
    assets, ranks = assets[ranks < card.months], ranks[ranks < card.months]
    months = own.front[-1, assets] + ranks
    names = list(map(contract_name, np.array(own.assets)[assets], months))
    return Start(request, names, assets * card.months + ranks)


def piece_seed(seed: int, piece: int) -> int:
    """Returns the int64 seed of one request among several. The first keeps the caller's seed."""
    return (seed + piece * _SEED_STRIDE + 2**63) % 2**64 - 2**63


def draw(model: Model, start: Start, config: SampleConfig) -> Iterator[np.ndarray]:
    """Yields pieces `[paths, steps + 1, names]` of a sample of any size."""
    steps, width = config.num_steps or GeneratorCard.of(model.card).horizon, _width(start.request)
    size = max(1, _PIECE_VALUES // ((steps + 1) * width))
    for piece, first in enumerate(range(0, config.num_paths, size)):
        count, seed = min(size, config.num_paths - first), piece_seed(config.seed, piece)
        paths = model.serve(**start.request, num_paths=count, num_steps=steps, seed=seed)["paths"][
            0
        ]
        yield paths if len(start.columns) == width else paths.take(start.columns, axis=2)


def draw_from_each(
    model: Model, request: dict[str, np.ndarray], *, num_paths: int, num_steps: int, seed: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields rows of a request and their paths, `[rows, paths, steps + 1, columns]`."""
    size = max(1, _PIECE_VALUES // 4 // (num_paths * (num_steps + 1) * _width(request)))
    for piece, first in enumerate(range(0, len(request["history"]), size)):
        rows = slice(first, first + size)
        sizes = {"num_paths": num_paths, "num_steps": num_steps, "seed": piece_seed(seed, piece)}
        part = {name: values[rows] for name, values in request.items()}
        yield rows, model.serve(**part, **sizes)["paths"]


def _width(request: dict[str, np.ndarray]) -> int:
    return request["history"].shape[2]


def to_frame(paths: np.ndarray, assets: Sequence[str], first_path: int = 0) -> pd.DataFrame:
    """Lays out `[paths, steps + 1, assets]` with a row for each `path` and `step`."""
    numbers = [range(first_path, first_path + len(paths)), range(paths.shape[1])]
    index = pd.MultiIndex.from_product(numbers, names=["path", "step"])
    columns = asset_columns(assets, ("as_of", "path", "step"))
    return pd.DataFrame(paths.reshape(-1, len(assets)), index, columns, copy=False)


def sample(
    model: Model,
    prices: Prices | Curves,
    *,
    num_paths: int = 1000,
    num_steps: int = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """Draws paths from the last date of `prices`, in its units. Step 0 is that date's price.

    `Curves` give a column for each contract that trades then, such as `NG 2021-03`. `num_steps`
    defaults to the model's horizon.
    """
    config = SampleConfig(num_paths=num_paths, num_steps=num_steps, seed=seed)
    start = start_of(model.card, prices)
    pieces = list(draw(model, start, config))
    return to_frame(np.concatenate(pieces) if pieces[1:] else pieces[0], start.names)
