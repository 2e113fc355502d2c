"""SIGGAN's augmented paths, its regression of the future on the past, and its loss."""

from itertools import pairwise

import numpy as np
import tensorflow as tf
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV

_PATH_SCALE = 0.2


def augment(moves: tf.Tensor, join_moves: bool) -> tf.Tensor:
    """Scales and sums `[..., steps, d]`, joins it to its lag and makes a lead-lag path of that."""
    moves = _PATH_SCALE * moves
    # A signature ignores where a path starts, so the first move needs a zero before it.
    points = [tf.zeros_like(moves[..., 0, :]), *tf.unstack(moves, axis=-2)]
    path = [tf.add_n(points[: count + 1]) for count in range(len(points))]
    if join_moves:
        path = [tf.concat(pair, axis=-1) for pair in zip(path, points, strict=True)]
    doubled = [point for pair in pairwise(path) for point in [tf.concat(pair, axis=-1)] * 2]
    lead, lag = tf.stack(doubled[1:], axis=-2), tf.stack(doubled[:-1], axis=-2)
    return tf.concat([lag, lead], axis=-1)


def expected_signatures(past: np.ndarray, future: np.ndarray, rank: int) -> np.ndarray:
    """Regresses each term of the future's signature on the past's, and returns the fitted values.

    Leave-one-out error sets each term's penalty: a few years of data hold about as many windows
    as a signature has terms, and an unpenalised fit would replay each past's one future.
    The past's terms span at most `rank` dimensions, and fitting in those alone changes nothing.
    """
    past, future = past.astype(np.float64), future.astype(np.float64)
    past = PCA(
        min(rank, *past.shape), svd_solver="randomized", iterated_power=2, random_state=0
    ).fit_transform(past)
    penalties = np.geomspace(1e-6, 1e2, 9) * np.sum(past.var(axis=0)) * len(past)
    ridge = RidgeCV(penalties, alpha_per_target=True).fit(past, future)
    return ridge.predict(past).astype(np.float32)


def signature_loss(target: tf.Tensor, first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Estimates the mean of `|target - E Sig|` from two independent estimates of `E Sig`.

    Each is measured along the direction of the other's error. The norm of one estimate's error
    would count its noise too, and so reward a generator with too little variance.
    """
    errors = tf.stack([target - first, target - second])
    directions = tf.stop_gradient(tf.math.l2_normalize(errors[::-1], axis=-1))
    return tf.reduce_mean(tf.reduce_sum(errors * directions, axis=-1))
