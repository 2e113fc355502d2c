"""Paths from a generator, each joined to the history that it starts from."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from zoo.cards import GeneratorCard
from zoo.errors import UserError
from zoo.hedging.deliveries import Deliveries, split_leg
from zoo.hedging.history import clean_moves, may_need_mending, mended
from zoo.market.curves import Curves
from zoo.market.misprints import closes
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.training.seeds import derive_seed

Data = TypeVar("Data", bound=Prices | Curves)
PATHS_PER_START = 16
# Prices handled at a time, which bounds the memory of sampling and of reading histories.
PIECE = 4_000_000
# A path has blown up if a move is this many times the largest in the data, or if it goes this far.
WILDEST = 12
FURTHEST_LOG_MOVE = np.log(1e6)
# How often training picks a delivery month, against the month before it.
_LATER_MONTH = 0.7
_TREND_DECAYS = np.array([0.0, 0.8, 0.94, 0.985], np.float32)


@dataclasses.dataclass(frozen=True)
class Scenarios:
    """`paths`, `[paths, steps + 1, assets]`, and the row of `histories` that each continues.

    Attributes:
        is_real: Marks the histories that were not stressed.
        contract_days: For delivery months, the steps from each history to its contracts' last.
    """

    histories: np.ndarray
    starts: np.ndarray
    paths: np.ndarray
    is_real: np.ndarray
    contract_days: np.ndarray | None

    def joined(self) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """Yields `[paths, history_length + steps, assets]` and the contract days, in pieces."""
        size = max(1, PIECE // (self.histories[0].size + self.paths[0].size))
        for first in range(0, len(self.paths), size):
            starts, paths = self.starts[first : first + size], self.paths[first : first + size]
            days = None if self.contract_days is None else self.contract_days[starts]
            yield np.concatenate([self.histories[starts], paths[:, 1:]], 1), days


class _Start(NamedTuple):
    """The generator's `request` on some dates, and the `history` of its `columns` that count."""

    request: dict[str, np.ndarray]
    history: np.ndarray
    columns: np.ndarray
    contract_days: np.ndarray | None = None


def generator_prices(card: Mapping[str, Any], data: Data) -> tuple[Data, list[str]]:
    """Returns the data of a generator's assets, and the kind of returns that it gives each."""
    card = GeneratorCard.of(card)
    own = cast(Data, data.select(card.assets))
    return own, list(card.returns or closes(own).return_kinds())


def draw_scenarios(
    generator: Model,
    data: Prices | Curves,
    assets: Sequence[str],
    *,
    history_length: int,
    steps: int,
    count: int,
    seed: int,
    stress: float = 1.0,
) -> Scenarios:
    """Draws paths of some assets, in random order, from dates all over `data`."""
    card, (data, kinds) = GeneratorCard.of(generator.card), generator_prices(generator.card, data)
    own = [data.assets.index(split_leg(name)[0] if card.months else name) for name in assets]
    is_log, past = np.array(kinds) == "log", max(history_length, card.history_length)
    if len(data) < past:
        raise UserError(
            f"The models read {past} rows of history, but there are {len(data)} to start from. "
            "Give more rows, or lower `history_length`."
        )
    random = np.random.default_rng(derive_seed(seed, "starts"))
    rows, moves = np.arange(past - 1, len(data)), clean_moves(closes(data), kinds)
    if isinstance(data, Curves):
        legs = Deliveries(data, assets, is_log[own])
        rows = rows[(legs.choices(rows, card.months)[1] >= steps).any(1)]
        if not len(rows):
            raise UserError(
                f"No contract among the generator's {card.months} months trades for {steps} more "
                "steps. Lower `horizon`, or train the generator with more `months`."
            )
        start_on = functools.partial(_on_curves, legs, card.months, past, steps, random)
    else:
        typical = np.sqrt(np.square(moves).mean(0))
        start_on = functools.partial(_on_prices, data, kinds, own, past, typical)
    origins = rows[np.linspace(0, len(rows) - 1, -(-count // PATHS_PER_START)).round().astype(int)]
    factors, columns_log = (
        _stresses(len(origins), past, stress, random),
        is_log.repeat(card.months or 1),
    )
    size = max(1, PIECE // (len(columns_log) * max(past, PATHS_PER_START * (steps + 1))))
    histories, paths, days = [], [], []
    for first in range(0, len(origins), size):
        start, stressed = start_on(origins[first : first + size]), factors[first : first + size]
        history = _scaled(start.request["history"], stressed, columns_log)
        reply = generator.serve(
            **{**start.request, "history": np.nan_to_num(history[:, -card.history_length :])},
            num_paths=PATHS_PER_START,
            num_steps=steps,
            seed=derive_seed(seed, "paths", first),
        )
        history = _scaled(start.history, stressed, is_log[own])
        histories.append(history[:, -history_length:].astype(np.float32))
        chosen = reply["paths"][np.arange(len(history))[:, None], :, :, start.columns]
        paths.append(np.moveaxis(chosen, 1, 3).reshape(-1, steps + 1, len(own)))
        days += [] if start.contract_days is None else [start.contract_days]
    order = random.permutation(len(origins) * PATHS_PER_START)[:count]
    drawn, largest = np.concatenate(paths), np.abs(moves[:, own]).max(0)
    is_sane = _are_sane(drawn, is_log[own], max(WILDEST, 3 * stress) * largest)[order]
    if is_sane.mean() < 0.95:
        raise UserError(
            f"{1 - is_sane.mean():.0%} of the generator's paths blow up or reach zero. Train it "
            "again, or lower `volatility_stress`."
        )
    # A few that blow up would swamp every mean, so others stand in for them.
    order[~is_sane] = order[is_sane][: (~is_sane).sum()]
    return Scenarios(
        np.concatenate(histories),
        order // PATHS_PER_START,
        drawn[order],
        is_real=(factors == 1).all(1),
        contract_days=np.concatenate(days, dtype=np.int32) if days else None,
    )


def _on_prices(
    prices: Prices,
    kinds: list[str],
    own: list[int],
    past: int,
    typical: np.ndarray,
    rows: np.ndarray,
) -> _Start:
    history, is_log = (
        prices.windows(rows, past=past, future=0, kinds=kinds),
        np.array(kinds) == "log",
    )
    if may_need_mending(history, is_log):
        history = mended(history, is_log, typical)
    return _Start({"history": history}, history[..., own], np.array(own))


def _on_curves(
    legs: Deliveries,
    width: int,
    past: int,
    steps: int,
    random: np.random.Generator,
    rows: np.ndarray,
) -> _Start:
    """Picks a delivery month for each row, most often a near one, as options are traded."""
    months, days = legs.choices(rows, width)
    odds = (days >= steps) * _LATER_MONTH ** np.arange(width)
    picked = np.arange(len(rows)), (odds / random.exponential(size=odds.shape)).argmax(1)
    strips = legs.curves.strips(rows, past=past, months=width)
    request = {
        "history": strips.prices.reshape(len(rows), past, -1),
        "days_left": strips.days_left.reshape(len(rows), -1),
        "front_month": strips.delivery[..., 0] % 12 + 1,
    }
    columns = legs.ranks(rows, months[picked]) + width * np.array(legs.columns)
    history = legs.windows(rows, months[picked], past=past, future=0)
    return _Start(request, history, columns, days[picked])


def _are_sane(paths: np.ndarray, is_log: np.ndarray, bound: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        levels = np.where(is_log, np.log(paths), paths)
        is_near = np.abs(levels - levels[:, :1]) <= np.where(is_log, FURTHEST_LOG_MOVE, np.inf)
        return (is_near[:, 1:] & (np.abs(np.diff(levels, axis=1)) <= bound)).all((1, 2))


def _stresses(count: int, length: int, stress: float, random: np.random.Generator) -> np.ndarray:
    """Returns a factor for each move of each history. Every other history gets one since a random
    date, from a week ago to before it begins."""
    powers = random.uniform(-0.5, 1, (count, 1)) * (np.arange(count)[:, None] % 2)
    onsets = 5 * (length / 2) ** random.uniform(0, 1, (count, 1))
    return np.where(np.arange(length - 1)[::-1] < onsets, stress**powers, 1.0)


def _scaled(history: np.ndarray, factors: np.ndarray, is_log: np.ndarray) -> np.ndarray:
    """Scales the moves, and keeps today's price. It passes over gaps and stray prints."""
    if (factors == 1).all():
        return history
    with np.errstate(all="ignore"):
        moves = np.diff(np.where(is_log, np.log(history), history), axis=1)
    added = np.where(np.isfinite(moves), moves, 0) * (factors[..., None] - 1)
    since = np.pad(added[:, ::-1].cumsum(1)[:, ::-1], [(0, 0), (0, 1), (0, 0)])
    return history * np.exp(-since * is_log) - since * ~is_log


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
