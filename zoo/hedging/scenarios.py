"""Paths from a generator, each joined to the history that it starts from."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from zoo.cards import GeneratorCard
from zoo.errors import UserError
from zoo.hedging.history import clean_moves, may_need_mending, mended
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.training.seeds import derive_seed

PATHS_PER_START = 16
# Prices handled at a time, which bounds the memory of sampling and of reading histories.
PIECE = 4_000_000
# A path has blown up if a move is this many times the largest in the data, or if it goes this far.
WILDEST = 12
FURTHEST_LOG_MOVE = np.log(1e6)
_TREND_DECAYS = np.array([0.0, 0.8, 0.94, 0.985], np.float32)


@dataclasses.dataclass(frozen=True)
class Scenarios:
    """`paths`, `[paths, steps + 1, assets]`, and the row of `histories` that each continues."""

    histories: np.ndarray
    starts: np.ndarray
    paths: np.ndarray

    def joined(self) -> Iterator[np.ndarray]:
        """Yields `[paths, history_length + steps, assets]`, a piece at a time."""
        size = max(1, PIECE // (self.histories[0].size + self.paths[0].size))
        for first in range(0, len(self.paths), size):
            rows = slice(first, first + size)
            yield np.concatenate([self.histories[self.starts[rows]], self.paths[rows, 1:]], 1)


def generator_prices(card: Mapping[str, Any], prices: Prices) -> tuple[Prices, list[str]]:
    """Returns the prices of a generator's assets, and the kind of returns that it gives each."""
    card = GeneratorCard.of(card)
    prices = prices.select(card.assets)
    return prices, list(card.returns or prices.return_kinds())


def draw_scenarios(
    generator: Model,
    prices: Prices,
    assets: Sequence[str],
    *,
    history_length: int,
    steps: int,
    count: int,
    seed: int,
    stress: float = 1.0,
) -> Scenarios:
    """Draws paths of some assets, in random order, from dates all over `prices`."""
    prices, kinds = generator_prices(generator.card, prices)
    columns = [prices.assets.index(name) for name in prices.select(assets).assets]
    is_log = np.array(kinds) == "log"
    needed = GeneratorCard.of(generator.card).history_length
    past = max(history_length, needed)
    if len(prices) < past:
        raise UserError(
            f"The models read {past} rows of history, but there are {len(prices)} to start from. "
            "Give more rows, or lower `history_length`."
        )
    random = np.random.default_rng(derive_seed(seed, "starts"))
    origins = np.linspace(past - 1, len(prices) - 1, -(-count // PATHS_PER_START)).round()
    size = max(1, PIECE // (len(kinds) * max(past, PATHS_PER_START * (steps + 1))))
    histories, paths, moves = [], [], clean_moves(prices, kinds)
    typical = np.sqrt(np.square(moves).mean(0))
    for first in range(0, len(origins), size):
        history = prices.windows(origins[first : first + size], past=past, future=0, kinds=kinds)
        if may_need_mending(history, is_log):
            history = mended(history, is_log, typical)
        if stress > 1:
            history = _stressed(history, is_log, stress, random)
        reply = generator.serve(
            history=history[:, -needed:],
            num_paths=PATHS_PER_START,
            num_steps=steps,
            seed=derive_seed(seed, "paths", first),
        )
        histories.append(history[:, -history_length:, columns].astype(np.float32))
        paths.append(reply["paths"][..., columns].reshape(-1, steps + 1, len(columns)))
    order = random.permutation(len(origins) * PATHS_PER_START)[:count]
    drawn, largest = np.concatenate(paths), np.abs(moves[:, columns]).max(0)
    is_sane = _are_sane(drawn, is_log[columns], max(WILDEST, 3 * stress) * largest)[order]
    if is_sane.mean() < 0.95:
        raise UserError(
            f"{1 - is_sane.mean():.0%} of the generator's paths blow up or reach zero. Train it "
            "again, or lower `volatility_stress`."
        )
    # A few that blow up would swamp every mean, so others stand in for them.
    order[~is_sane] = order[is_sane][: (~is_sane).sum()]
    return Scenarios(np.concatenate(histories), order // PATHS_PER_START, drawn[order])


def _are_sane(paths: np.ndarray, is_log: np.ndarray, bound: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        levels = np.where(is_log, np.log(paths), paths)
        is_near = np.abs(levels - levels[:, :1]) <= np.where(is_log, FURTHEST_LOG_MOVE, np.inf)
        return (is_near[:, 1:] & (np.abs(np.diff(levels, axis=1)) <= bound)).all((1, 2))


def _stressed(
    history: np.ndarray, is_log: np.ndarray, stress: float, random: np.random.Generator
) -> np.ndarray:
    """Scales the moves since a random date, from a week ago to before the history begins."""
    count, length, _ = history.shape
    factors = stress ** (random.uniform(-0.5, 1, (count, 1)) * random.integers(0, 2, (count, 1)))
    onsets = 5 * (length / 2) ** random.uniform(0, 1, (count, 1))
    factors = np.where(np.arange(length - 1)[::-1] < onsets, factors, 1.0)
    levels = np.log(history, out=history.copy(), where=is_log)
    added = np.diff(levels, axis=1) * (factors[..., None] - 1)
    levels[:, :-1] -= added[:, ::-1].cumsum(1)[:, ::-1]
    return np.exp(levels, out=levels, where=is_log)


def moves_of(paths: np.ndarray, is_log: np.ndarray) -> np.ndarray:
    """Returns each step's change, as a share of the price for a `log` asset."""
    return np.diff(paths, axis=1) / np.where(is_log, paths[:, :-1], 1)


def without_drift(scenarios: Scenarios, is_log: np.ndarray) -> Scenarios:
    """Takes out of each move its step's mean, and all that recent moves of any asset predict."""
    moves, past = moves_of(scenarios.paths, is_log), moves_of(scenarios.histories, is_log)
    # Paths come last from here on: NumPy is several times slower along a short last axis.
    moves = np.ascontiguousarray(moves.transpose(1, 2, 0))
    decays, ages = _TREND_DECAYS[:, None, None], np.arange(past.shape[1])[::-1]
    trend = np.tensordot(decays[:, 0] ** ages, past, (1, 1)).swapaxes(1, 2)
    trend = trend.astype(np.float32).take(scenarios.starts, axis=2)
    trends = np.empty((len(moves), trend[..., 0].size, moves.shape[2]), np.float32)
    for step, move in enumerate(moves):
        trends[step] = trend.reshape(trends.shape[1:])
        trend = decays * trend + move
    trends -= trends.mean(2, keepdims=True)
    trends /= trends.std((0, 2), keepdims=True) + 1e-30
    gram = np.sum(trends @ trends.swapaxes(1, 2), 0, dtype=float)
    covariances = np.sum(moves @ trends.swapaxes(1, 2), 0, dtype=float)
    predicted = (covariances @ np.linalg.pinv(gram, 1e-5)).astype(np.float32) @ trends
    drift = predicted + moves.mean(2, keepdims=True)
    total = np.pad(drift, [(1, 0), (0, 0), (0, 0)]).cumsum(0)
    growth, shift = np.exp(-total * is_log[:, None]), total * ~is_log[:, None]
    paths = (scenarios.paths.transpose(1, 2, 0) * growth - shift).transpose(2, 0, 1)
    return dataclasses.replace(scenarios, paths=np.ascontiguousarray(paths, np.float32))
