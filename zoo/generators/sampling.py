"""Paths from any generator, starting from the end of a price table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard
from zoo.files import asset_columns
from zoo.generators.config import SampleConfig
from zoo.market.checks import check_data
from zoo.market.prices import Prices
from zoo.model import Model

# Prices in one request: 32 MB, so that memory does not grow with the number of paths.
_PIECE_VALUES = 8_000_000
_SEED_STRIDE = 0x9E3779B97F4A7C15


def return_kinds(model: Model, prices: Prices) -> list[str]:
    """Returns how a generator measures moves. The card of another maker's model may not say."""
    card = GeneratorCard.of(model.card)
    return list(card.returns or prices.select(card.assets).return_kinds())


def current_history(model: Model, prices: Prices) -> np.ndarray:
    """Returns the `history` input for the last date, with assets matched by name."""
    card = GeneratorCard.of(model.card)
    check_data(card, prices)
    history = prices.select(card.assets).history(card.history_length, return_kinds(model, prices))
    return history.astype(np.float32)


def piece_seed(seed: int, piece: int) -> int:
    """Returns the int64 seed of one request among several. The first keeps the caller's seed."""
    return (seed + piece * _SEED_STRIDE + 2**63) % 2**64 - 2**63


def draw(model: Model, history: np.ndarray, config: SampleConfig) -> Iterator[np.ndarray]:
    """Yields pieces `[paths, steps + 1, assets]` of a sample of any size from one history."""
    steps = config.num_steps or GeneratorCard.of(model.card).horizon
    size = max(1, _PIECE_VALUES // ((steps + 1) * history.shape[2]))
    for piece, first in enumerate(range(0, config.num_paths, size)):
        count, seed = min(size, config.num_paths - first), piece_seed(config.seed, piece)
        yield model.serve(history=history, num_paths=count, num_steps=steps, seed=seed)["paths"][0]


def draw_from_each(
    model: Model, histories: np.ndarray, *, num_paths: int, num_steps: int, seed: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields rows of `histories` and their paths, `[rows, paths, steps + 1, assets]`."""
    size = max(1, _PIECE_VALUES // 4 // (num_paths * (num_steps + 1) * histories.shape[2]))
    for piece, first in enumerate(range(0, len(histories), size)):
        rows = slice(first, first + size)
        request = {"num_paths": num_paths, "num_steps": num_steps, "seed": piece_seed(seed, piece)}
        yield rows, model.serve(history=histories[rows], **request)["paths"]


def to_frame(paths: np.ndarray, assets: Sequence[str], first_path: int = 0) -> pd.DataFrame:
    """Lays out `[paths, steps + 1, assets]` with a row for each `path` and `step`."""
    numbers = [range(first_path, first_path + len(paths)), range(paths.shape[1])]
    index = pd.MultiIndex.from_product(numbers, names=["path", "step"])
    columns = asset_columns(assets, ("as_of", "path", "step"))
    return pd.DataFrame(paths.reshape(-1, len(assets)), index, columns, copy=False)


def sample(
    model: Model, prices: Prices, *, num_paths: int = 1000, num_steps: int = 0, seed: int = 0
) -> pd.DataFrame:
    """Draws paths from the last date of `prices`, in its units. Step 0 is that date's price.

    `num_steps` defaults to the model's horizon.
    """
    config = SampleConfig(num_paths=num_paths, num_steps=num_steps, seed=seed)
    paths = np.concatenate(list(draw(model, current_history(model, prices), config)))
    return to_frame(paths, GeneratorCard.of(model.card).assets)
