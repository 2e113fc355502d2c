"""What the adversarial losses see of a window."""

import numpy as np
import tensorflow as tf


def path_features(moves: tf.Tensor) -> tf.Tensor:
    """Joins scaled moves `[steps, d, paths]` to their running total, as `[steps, 2d, paths]`.

    A loss on moves alone misses the width of the fan, and one on levels alone misses the daily
    variance. The total is scaled so that on a random walk the two weigh the same.
    """
    steps = moves.shape[0]
    summing = np.tri(steps, dtype=np.float32) * (2 / (steps + 1)) ** 0.5
    return tf.concat([moves, tf.tensordot(summing, moves, 1)], axis=1)
