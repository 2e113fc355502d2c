"""What a desk would forecast a curve with, scored on the same cases as a model."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from zoo.generators.curves.fitting import daily_moves
from zoo.generators.curves.strips import Strip
from zoo.generators.scores.curves import Cases
from zoo.market.curves import Curves

_YEAR = 252
# Takes a row and its ranks. Gives total moves by the first and last step, `[2, contracts, paths]`.
Draw = Callable[[int, np.ndarray], np.ndarray]


def score_baselines(
    curves: Curves, cases: Cases, *, num_paths: int, seed: int = 0
) -> dict[str, dict[str, np.ndarray]]:
    """Each knows all rows up to an origin, and no later one."""
    steps, months = cases.prices.shape[1] - 1, int(cases.ranks.max()) + 1
    random, assets = np.random.default_rng(seed), np.arange(len(curves.assets))[:, None]
    _, moves, real = daily_moves(curves, cases.is_log, months)
    by_rank = pd.DataFrame(np.where(real, moves, np.nan).reshape(len(moves), -1))
    ewma = (by_rank**2).ewm(alpha=0.06).mean() ** 0.5
    shocks = (by_rank / ewma.shift()).replace([np.inf, -np.inf], 0).fillna(0).to_numpy()

    def normal(past: np.ndarray, weights: np.ndarray) -> np.ndarray:
        root = np.linalg.qr(past * np.sqrt(weights / weights.sum())[:, None]).R
        drawn = root.T @ random.standard_normal((len(root), num_paths))
        return np.stack([drawn, drawn * steps**0.5])

    def trailing(row: int, ranks: np.ndarray) -> np.ndarray:
        past = moves[max(0, row - _YEAR) : row, assets, ranks].reshape(-1, ranks.size)
        return normal(past, np.ones(len(past)))

    def own(row: int, ranks: np.ndarray) -> np.ndarray:
        strip = Strip.of(curves, np.array([row]), past=_YEAR, months=months)
        past = strip.moves(cases.is_log, np)[0][0][:, assets, ranks].reshape(-1, ranks.size)
        return normal(past, 0.97 ** np.arange(len(past))[::-1])

    def filtered(row: int, ranks: np.ndarray) -> np.ndarray:
        columns = (ranks + months * assets).ravel()
        past = shocks[max(0, row - 4 * _YEAR) : row, columns] * ewma.to_numpy()[row - 1, columns]
        drawn = np.nan_to_num(past)[random.integers(0, len(past), (steps, num_paths))]
        return np.stack([drawn[0].T, drawn.sum(axis=0).T])

    def changes(draw: Draw) -> Iterator[tuple[slice, np.ndarray]]:
        for case, (row, ranks) in enumerate(zip(cases.rows, cases.ranks, strict=True)):
            totals = draw(row, ranks).reshape(2, *ranks.shape, num_paths)
            growth = np.exp(totals.clip(-7, 7))
            grown = cases.prices[case, 0, ..., None] * (growth / growth.mean(-1, keepdims=True) - 1)
            yield slice(case, case + 1), np.where(cases.is_log[:, None, None], grown, totals)[None]

    draws = {"trailing year": trailing, "own EWMA": own, "history by rank": filtered}
    return {name: cases.score(changes(draw)) for name, draw in draws.items()}
