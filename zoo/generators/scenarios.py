"""What prices may do, centred on today's and open to stresses, from a generator or from history."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from zoo.cards import GeneratorCard
from zoo.errors import UserError
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import draw, return_kinds, start_of
from zoo.instruments.contracts import Contracts, MarketData
from zoo.limits import MAX_REPLY_VALUES
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.tables.names import listed

# Standard deviations from a normal law's 1% quantile to its 99% one.
_NORMAL_1_TO_99 = 4.653
# Beyond this, no sample that can be drawn finds the mean of a lognormal price.
_WIDEST_LOG_DEVIATION = 3.0


@dataclasses.dataclass(frozen=True)
class Scenarios:
    """Moves from today to some later `steps`, less their median: `[paths, steps, contracts]`."""

    steps: np.ndarray
    moves: np.ndarray
    is_log: np.ndarray

    @classmethod
    def of(
        cls,
        prices: np.ndarray,
        steps: Sequence[int] | np.ndarray,
        is_log: np.ndarray,
        contracts: Contracts,
        data: MarketData,
    ) -> Self:
        """Takes drawn prices, and refuses them if more than the tails have blown up.

        A few paths that blow up would set the mean, and centring would then sink all the others.
        So one beyond ten times the median, and beyond four deviations, counts as the furthest
        of the others.
        """
        # Paths come last here, which sorts them several times faster.
        values = np.nan_to_num(np.moveaxis(prices, 0, -1).astype(float, order="C"), nan=np.inf)
        values[:, is_log] = np.log(np.maximum(values[:, is_log], 1e-300))
        low, median, high = np.quantile(values, [0.01, 0.5, 0.99], -1, method="nearest")
        deviation, past = (high - low) / _NORMAL_1_TO_99, contracts.follow(data, past=len(data))
        largest, today = np.fmax.reduce(np.abs(past)), np.where(is_log, past[-1], 1)
        widest = np.where(is_log, _WIDEST_LOG_DEVIATION, 1000 * largest)
        is_lost = is_log & (np.abs(median - np.log(today)) > 4 * widest)
        blown = (deviation > widest) | is_lost | (median > np.finfo(np.float32).max)
        for column in np.flatnonzero(blown.any(0))[:1]:
            raise UserError(
                f"The model's paths of {contracts.names(data)[column]!r} blow up, so they measure "
                "no risk. Train it again, or ask for a shorter `horizon`."
            )
        values -= median[..., None]
        reach = np.where(is_log, np.maximum(np.log(10), 4 * deviation), 50 * deviation)
        sane = np.where(np.abs(values) <= np.where(reach, reach, np.inf)[..., None], values, 0)
        moves = values.clip(sane.min(-1, keepdims=True), sane.max(-1, keepdims=True))
        return cls(np.asarray(steps), np.moveaxis(moves, -1, 0), is_log)

    def upto(self, horizon: int) -> Self:
        kept = self.steps <= horizon
        return dataclasses.replace(self, steps=self.steps[kept], moves=self.moves[:, kept])

    def prices(self, start: np.ndarray, factor: float = 1.0) -> np.ndarray:
        """Returns prices whose mean is `start`, after moves that are `factor` times larger."""
        moves = factor * self.moves
        ratios = np.exp((moves - moves.max(0)) * self.is_log)
        prices = np.where(
            self.is_log, start * ratios / ratios.mean(0), start + moves - moves.mean(0)
        )
        return np.ascontiguousarray(prices)


def check_size(paths: int, steps: Sequence[int] | np.ndarray, contracts: Contracts) -> None:
    if paths * len(steps) * len(contracts) > MAX_REPLY_VALUES // 2:
        raise UserError(
            "`num_paths` times the days that count and the contracts held is above "
            f"{MAX_REPLY_VALUES // 2:,}. Ask for fewer, or for a shorter `horizon`."
        )


def from_generator(
    model: Model,
    data: MarketData,
    contracts: Contracts,
    steps: Iterable[int],
    *,
    num_paths: int,
    seed: int,
) -> Scenarios:
    """Draws the prices of some contracts at some steps after the last date."""
    card, kept = GeneratorCard.of(model.card), sorted(set(steps))
    start, names = start_of(card, data), contracts.names(data)
    if unknown := [name for name in names if name not in start.names]:
        raise UserError(
            f"The positions are in {listed(unknown)}, but the model knows {listed(start.names)}. "
            "Use one that was trained on them."
        )
    check_size(num_paths, kept, contracts)
    sampling = SampleConfig(num_paths=num_paths, num_steps=kept[-1], seed=seed)
    columns = [start.names.index(name) for name in names]
    prices = np.concatenate(
        [paths[:, kept][..., columns] for paths in draw(model, start, sampling)]
    )
    if isinstance(data, Prices):
        kinds = dict(zip(card.assets, return_kinds(card, data), strict=True))
        is_log = np.array([kinds[name] == "log" for name in names], bool)
    else:
        is_log = by_ratios(prices, contracts, data)
    return Scenarios.of(prices, kept, is_log, contracts, data)


def by_ratios(prices: np.ndarray, contracts: Contracts, data: MarketData) -> np.ndarray:
    """Marks the contracts that are above zero today and in every draw."""
    return (contracts.follow(data)[0] > 0) & ~(prices <= 0).any((0, 1))
