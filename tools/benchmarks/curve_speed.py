"""two_factor's export against the same paths in NumPy."""

import numpy as np

from tools.benchmarks.contest import Contest
from tools.benchmarks.curves import simulated
from tools.benchmarks.generator_speed import seconds_from_export
from tools.benchmarks.peers.timing import median_seconds
from zoo.generators import TwoFactorConfig, fit_generator

CONTESTS = [
    Contest(work, f"{__name__}:paths", {"NumPy": f"{__name__}:{peer}"}, 2)
    for work, peer in (
        ("two_factor paths", "numpy_at_once"),
        ("two_factor paths, NumPy step by step", "numpy_by_steps"),
    )
]
# Paths, steps, months.
SHAPES = {"small": (20_000, 21, 24), "large": (40_000, 63, 36)}


def paths(size: str, threads: int) -> float:
    count, steps, months = SHAPES[size]
    return seconds_from_export(
        lambda: fit_generator(TwoFactorConfig(), simulated(1000, 1, months)), count, steps
    )


def _law(steps: int, months: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns loadings `[steps, 2, months]` and the drift `[steps, months]`."""
    days = 3 + 21 * np.arange(months) - np.arange(1, steps + 1)[:, None]
    loadings = np.stack([0.03 * np.exp(-days / 200), np.full(days.shape, 0.01)], axis=1)
    loadings = (loadings * (days >= 0)[:, None]).astype(np.float32)
    return loadings, -np.square(loadings).sum(axis=1) / 2


def numpy_at_once(size: str, threads: int) -> float:
    """With no loop, in float32."""
    (count, steps, months), random = SHAPES[size], np.random.default_rng(0)

    def draw() -> np.ndarray:
        loadings, drift = _law(steps, months)
        noise = random.standard_normal((count, steps, 2, 1), np.float32)
        moves = noise[:, :, 0] * loadings[:, 0] + noise[:, :, 1] * loadings[:, 1] + drift
        totals = np.zeros((count, steps + 1, months), np.float32)
        np.cumsum(moves, axis=1, out=totals[:, 1:])
        return 50 * np.exp(totals, out=totals)

    return median_seconds(draw)


def numpy_by_steps(size: str, threads: int) -> float:
    """The fastest way found: a matrix product for each step, and all else in place."""
    (count, steps, months), random = SHAPES[size], np.random.default_rng(0)

    def draw() -> np.ndarray:
        totals = np.zeros((steps + 1, count, months), np.float32)
        for step, (loadings, drift) in enumerate(zip(*_law(steps, months), strict=True)):
            np.matmul(random.standard_normal((count, 2), np.float32), loadings, totals[step + 1])
            totals[step + 1] += drift
            totals[step + 1] += totals[step]
        np.exp(totals, out=totals)
        totals *= 50
        return np.ascontiguousarray(totals.transpose(1, 0, 2))

    return median_seconds(draw)
