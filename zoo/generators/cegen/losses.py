"""CEGEN's conditional loss: the next move's law, compared cell by cell."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from zoo.generators.matrices import matrix_power

_FLOOR = 1e-6


def gaussian_distance(mean_gap: tf.Tensor, root_a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Returns the squared 2-Wasserstein distance of normals with covariances `root_a^2` and `b`.

    It needs eigenvalues only. Their gradient, unlike a matrix root's, is finite where they repeat.
    """
    overlap = tf.sqrt(tf.maximum(tf.linalg.eigvalsh(root_a @ b @ root_a), _FLOOR))
    traces = tf.reduce_sum(tf.square(root_a), axis=[-2, -1]) + tf.linalg.trace(b)
    return tf.reduce_sum(tf.square(mean_gap) - 2 * overlap, axis=-1) + traces


def membership(levels: tf.Tensor, edges: tf.Tensor) -> tf.Tensor:
    """Sorts `[steps, paths]` into cells with inner edges `[steps, cells - 1]`, one-hot.

    Returns:
        `[steps, cells, paths]`.
    """
    cell = tf.reduce_sum(tf.cast(levels[:, None] > edges[..., None], tf.int32), axis=1)
    return tf.one_hot(cell, edges.shape[-1] + 1, axis=1)


def cell_moments(members: tf.Tensor, columns: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns each cell's count, and the mean and covariance of its paths' next moves.

    Args:
        members: From `membership`.
        columns: `[steps, d, k, paths]`: each path's expected move, then the columns of its
            volatility, if the move is not known.
    """
    (steps, assets, *_), cells = columns.shape, members.shape[1]
    count = tf.reduce_sum(members, axis=2)
    shares = members / tf.maximum(count, 1)[..., None]
    mean = tf.matmul(shares, columns[:, :, 0], transpose_b=True)
    weighted = tf.reshape(shares[:, :, None, None] * columns[:, None], [steps, cells * assets, -1])
    second = tf.matmul(weighted, tf.reshape(columns, [steps, assets, -1]), transpose_b=True)
    second = tf.reshape(second, [steps, cells, assets, assets])
    return count, mean, second - mean[..., :, None] * mean[..., None, :]


class Cells(NamedTuple):
    """The real windows' cells. Each array starts `[coordinate, steps, cells]`."""

    edges: tf.Tensor
    count: tf.Tensor
    mean: tf.Tensor
    root_covariance: tf.Tensor

    @classmethod
    def of(cls, moves: np.ndarray, cells: int) -> "Cells":
        """Cuts scaled moves `[steps, d, windows]` by quantiles of their total before each date."""
        levels = np.cumsum(moves, axis=0) - moves
        quantiles = np.quantile(levels, np.linspace(0, 1, cells + 1), axis=2).astype(np.float32)
        edges = quantiles[1:-1].transpose(2, 1, 0)
        columns = tf.constant(moves[:, :, None])
        moments = [
            cell_moments(membership(levels[:, axis], edges[axis]), columns)
            for axis in range(len(edges))
        ]
        count, mean, covariance = map(np.stack, zip(*moments, strict=True))
        return cls(*map(tf.constant, (edges, count, mean, matrix_power(covariance, 0.5))))


def conditional_loss(
    real: Cells, axis: tf.Tensor, levels: tf.Tensor, drift: tf.Tensor, volatility: tf.Tensor
) -> tf.Tensor:
    """Averages the distance over one coordinate's cells that hold enough real and generated paths.

    The scheme gives each generated move's mean and covariance exactly. Sampled moves would add
    noise, which this distance answers with too little variance.

    Args:
        levels: Generated states, `[steps, d, paths]`.
        drift: At those states, `[steps, d, paths]`.
        volatility: At those states, `[steps, d, d, paths]`.
    """
    edges, real_count, real_mean, real_root = (tf.gather(array, axis) for array in real)
    members = membership(tf.gather(levels, axis, axis=1), edges)
    columns = tf.concat([drift[:, :, None], volatility], axis=2)
    count, mean, covariance = cell_moments(members, columns)
    usable = tf.cast((count >= 2) & (real_count > levels.shape[1] + 1), tf.float32) * real_count
    distances = gaussian_distance(mean - real_mean, real_root, covariance)
    return tf.math.divide_no_nan(tf.reduce_sum(usable * distances), tf.reduce_sum(usable))
