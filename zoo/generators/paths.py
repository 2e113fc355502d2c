"""From a generator's scaled moves to the reply's prices, centred on today's unless they may drift.

Centring is Duan and Simonato's empirical martingale simulation (1998): at each step, a group of
paths from one history is scaled to a mean of today's price. The paths of a group are
interchangeable, so each one's expected price is then today's, whatever the model has learned.
"""

import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf

# Takes the row of each group of paths, the size of a group and a seed. Gives moves
# `[steps, columns, paths]`, whose last two axes may each be split in two.
Simulate = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]

# Paths are drawn in pieces of about this many path-steps, which stay in the processor's cache.
_PIECE = 2**16
# A smaller request draws this many paths from each history, and keeps the first.
_SMALLEST_GROUP = 32
# exp of more than this could overflow float32.
_LARGEST_LOG_MOVE = 60.0
# Before centring, no price is further than this factor from the geometric mean of its group.
_FURTHEST = 1000.0


def draw_prices(
    simulate: Simulate,
    today: tf.Tensor,
    *,
    scale: tf.Tensor,
    is_log: np.ndarray,
    centred: bool,
    horizon: int,
    num_paths: tf.Tensor,
    num_steps: tf.Tensor,
    seed: tf.Tensor,
    of_curves: bool = False,
) -> tf.Tensor:
    """Returns `[B, num_paths, num_steps + 1, assets]`.

    Args:
        today: Prices, `[assets, B]`.
        scale: What a scaled move of 1 is, for each asset.
        of_curves: Whether the columns are many, and each row has much work that its paths share.
    """
    assets, batch = len(is_log), tf.shape(today)[1]
    longest = tf.maximum(num_steps, horizon)
    room, size = tf.maximum(_PIECE // longest, 512), tf.constant(1)
    if of_curves:
        room = tf.maximum(4 * _PIECE // (longest * assets), 256)
    if centred or of_curves:
        size = tf.maximum(_divide_up(num_paths, _divide_up(num_paths, room)), _SMALLEST_GROUP)
    if centred:
        # Centring takes 1 / size of the variance out of each path, and this puts it back.
        scale = scale * tf.math.rsqrt(1 - 1 / tf.cast(size, tf.float32))
    per_row, per_piece = _divide_up(num_paths, size), room // size
    width = (num_steps + 1) * assets

    def draw(index: tf.Tensor, reply: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        groups = tf.range(index * per_piece, tf.minimum((index + 1) * per_piece, batch * per_row))
        rows = groups // per_row
        numbers = (groups % per_row * size)[:, None] + tf.range(size)
        # The low half of the second word is left for a model's own substreams.
        piece_seed = tf.stack([seed, tf.cast(index, tf.int64) * 2**32])
        moves = tf.reshape(simulate(rows, size, piece_seed), [num_steps, assets, -1])
        totals = tf.reshape(
            _running_total(moves) * scale[:, None], [num_steps + 1, assets, -1, size]
        )
        prices = _prices(totals, tf.gather(today, rows, axis=1)[..., None], is_log, centred)
        # A matrix is transposed twice as fast as more axes.
        by_path = tf.transpose(tf.reshape(prices, [width, -1]))
        places = tf.reshape(rows[:, None] * num_paths + numbers, [-1])
        wanted = tf.reshape(numbers < num_paths, [-1])
        places, by_path = tf.cond(
            tf.reduce_all(wanted),
            lambda: (places, by_path),
            lambda: (places[wanted], by_path[wanted]),
        )
        return index + 1, tf.raw_ops.InplaceUpdate(x=reply, i=places, v=by_path)

    # Joining the pieces would double the memory, and a scatter or a slice copies the whole reply.
    blank = tf.raw_ops.Empty(shape=[batch * num_paths, width], dtype=tf.float32)
    pieces = _divide_up(batch * per_row, per_piece)
    _, reply = tf.while_loop(lambda i, _: i < pieces, draw, (0, blank), parallel_iterations=4)
    return tf.reshape(reply, [batch, num_paths, num_steps + 1, assets])


def _divide_up(count: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    return (count + size - 1) // size


def _prices(totals: tf.Tensor, today: tf.Tensor, is_log: np.ndarray, centred: bool) -> tf.Tensor:
    """Takes total moves `[steps + 1, assets, groups, paths]`."""
    if centred:
        totals -= tf.reduce_mean(totals, axis=3, keepdims=True)
    if not is_log.any():
        return today + totals
    bound = math.log(_FURTHEST) if centred else _LARGEST_LOG_MOVE
    growth = tf.exp(tf.clip_by_value(totals, -bound, bound))
    grown = growth * (today / tf.reduce_mean(growth, axis=3, keepdims=True) if centred else today)
    return grown if is_log.all() else tf.where(is_log[:, None, None], grown, today + totals)


def _running_total(moves: tf.Tensor) -> tf.Tensor:
    """Sums over steps, from a first row of zeros."""
    steps = tf.shape(moves)[0]

    def by_product() -> tf.Tensor:
        earlier = tf.cast(tf.range(steps + 1)[:, None] > tf.range(steps), tf.float32)
        return tf.tensordot(earlier, moves, 1)

    # On short paths a triangular product is several times faster than TensorFlow's cumsum.
    return tf.cond(
        steps <= 128, by_product, lambda: tf.cumsum(tf.pad(moves, [[1, 0], [0, 0], [0, 0]]))
    )
