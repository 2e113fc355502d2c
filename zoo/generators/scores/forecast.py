"""Proper scores of sampled forecasts. Samples lie along the last axis; lower is better."""

import numpy as np


def crps(ordered: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Returns `E|X - y| - E|X - X'| / 2` from sorted samples, without bias in their number.

    >>> crps(np.array([0.0, 1.0, 2.0]), np.array(3.0)).round(4).item()
    1.3333
    """
    count = ordered.shape[-1]
    ranks = (2 * np.arange(1, count + 1) - count - 1) / (count * (count - 1))
    return np.abs(ordered - outcome[..., None]).mean(axis=-1) - ordered @ ranks.astype(
        ordered.dtype
    )


def quantile(ordered: np.ndarray, level: float) -> np.ndarray:
    """Returns the value that a fresh draw falls below with probability `level`."""
    position = np.clip(level * (ordered.shape[-1] + 1) - 1, 0, ordered.shape[-1] - 1)
    below, above = ordered[..., int(np.floor(position))], ordered[..., int(np.ceil(position))]
    return below + (above - below) * (position % 1)


def energy_score(samples: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Returns the CRPS of vectors: samples `[..., d, n]`, in no order, against `[..., d]`."""
    error = np.linalg.norm(samples - outcome[..., None], axis=-2).mean(axis=-1)
    spread = np.linalg.norm(samples - np.roll(samples, 1, axis=-1), axis=-2).mean(axis=-1)
    return error - spread / 2


def variogram_score(samples: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Averages `(|y_i - y_j|^0.5 - E|X_i - X_j|^0.5)^2` over pairs; shapes as `energy_score`."""
    first, second = np.triu_indices(outcome.shape[-1], k=1)
    expected = np.sqrt(np.abs(samples[..., first, :] - samples[..., second, :])).mean(axis=-1)
    return np.square(np.sqrt(np.abs(outcome[..., first] - outcome[..., second])) - expected).mean(
        -1
    )


def covered(ordered: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Says whether each outcome is inside the 90% band."""
    return (quantile(ordered, 0.05) <= outcome) & (outcome <= quantile(ordered, 0.95))


def misses(ordered: np.ndarray, outcome: np.ndarray) -> dict[str, np.ndarray]:
    """Judges the band at the last step, and the 99% VaR at the first and last, along axis 1."""
    below, above = (
        sign * (outcome[:, [0, -1]] - quantile(ordered[:, [0, -1]], level)) > 0
        for sign, level in ((-1, 0.01), (1, 0.99))
    )
    return {
        "coverage": covered(ordered[:, -1], outcome[:, -1]),
        "below_1_day": below[:, 0],
        "above_99_day": above[:, 0],
        "below_1": below[:, 1],
        "above_99": above[:, 1],
    }
