"""Functions of covariance matrices that stay defined when two assets move as one."""

import numpy as np

_RIDGE = 1e-6


def matrix_power(matrix: np.ndarray, power: float) -> np.ndarray:
    """Raises symmetric matrices `[..., d, d]`, with eigenvalues near 1 or below, to a power."""
    values, vectors = np.linalg.eigh(matrix)
    values = np.maximum(values, _RIDGE if power < 0 else 0.0)
    return (vectors * values[..., None, :] ** power) @ np.swapaxes(vectors, -1, -2)


def cholesky(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.cholesky(covariance.astype(float) + _RIDGE * np.eye(len(covariance)))


def second_moment(moves: np.ndarray) -> np.ndarray:
    """Returns the maximum-likelihood covariance of `[days, assets]` about a mean of zero."""
    moves = moves.astype(float)
    return moves.T @ moves / len(moves)


def correlation(values: np.ndarray) -> np.ndarray:
    """Of `[days, assets]`, about a mean of zero."""
    covariance = second_moment(values) + _RIDGE * np.eye(values.shape[1])
    unit = np.diag(covariance) ** -0.5
    return covariance * unit * unit[:, None]


def transport_map(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Returns the `T` with `T source T' = target` that moves points least.

    >>> transport_map(np.array([[4.0]]), np.array([[9.0]]))
    array([[1.5]])
    """
    root, inverse_root = matrix_power(source, 0.5), matrix_power(source, -0.5)
    return inverse_root @ matrix_power(root @ target @ root, 0.5) @ inverse_root
