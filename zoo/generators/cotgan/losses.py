"""COTGAN's losses. A batch is `[features, steps, paths]`."""

from collections.abc import Sequence

import tensorflow as tf

Batches = Sequence[tf.Tensor]
# Each iteration of Sinkhorn grows a scale by the batch size at most, so float64 holds this many.
_SAFE_ITERATIONS = 20


def causal_cost(a: tf.Tensor, b: tf.Tensor, m_of_a: tf.Tensor, h_of_b: tf.Tensor) -> tf.Tensor:
    """Returns `C_ij = sum_t |a_i - b_j|^2 + mean_t <h(b_j)[t], M(a_i)[t + 1] - M(a_i)[t]>`."""

    def products(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(left, right, [[0, 1], [0, 1]])

    squares = tf.reduce_sum(a * a, [0, 1])[:, None] + tf.reduce_sum(b * b, [0, 1])
    causal = products(m_of_a[:, 1:] - m_of_a[:, :-1], h_of_b[:, :-1]) / (a.shape[1] - 1)
    return squares - 2 * products(a, b) + causal


def transport_cost(cost: tf.Tensor, epsilon: float | tf.Tensor, iterations: int) -> tf.Tensor:
    """Returns `sum_ij P_ij C_ij` for costs `[..., n, n]`, with `P` from Sinkhorn's iterations.

    Its gradient is `P`, which is that of the entropy-regularised problem.

    >>> round(float(transport_cost(tf.constant([[0.0, 1.0], [1.0, 0.0]]), 1.0, 100)), 4)
    0.2689
    """
    # One iteration in the log domain leaves a large entry in every row and column. In float64,
    # the others can then rescale with no exponential and no underflow.
    scores = tf.cast(tf.stop_gradient(cost), tf.float64) / -epsilon
    kernel = tf.nn.softmax(tf.nn.log_softmax(scores, axis=-1), axis=-2)

    def rescale(done: tf.Tensor, plan: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        flipped = tf.linalg.matrix_transpose(plan)
        end = tf.minimum(done + _SAFE_ITERATIONS, iterations)

        def iterate(done: tf.Tensor, _: tf.Tensor, columns: tf.Tensor) -> tuple[tf.Tensor, ...]:
            rows = 1 / tf.linalg.matvec(plan, columns)
            return done + 1, rows, 1 / tf.linalg.matvec(flipped, rows)

        ones = tf.ones_like(plan[..., 0])
        _, rows, columns = tf.while_loop(lambda done, *_: done < end, iterate, (done, ones, ones))
        return end, rows[..., :, None] * plan * columns[..., None, :]

    _, plan = tf.while_loop(lambda done, _: done < iterations, rescale, (1, kernel))
    return tf.reduce_sum(tf.cast(plan, cost.dtype) * cost, axis=[-2, -1]) / cost.shape[-1]


def mixed_cost(batches: Batches, m: Batches, h: Batches) -> tf.Tensor:
    """From the batches `x, x', y, y'`, returns the costs of `xy`, `x'y'`, `xx'` and `yy'`.

    `m` is a critic's output for the first three, and `h` the other's for the last three.
    """
    pairs = ((0, 2), (1, 3), (0, 1), (2, 3))
    return tf.stack([causal_cost(batches[a], batches[b], m[a], h[b - 1]) for a, b in pairs])


def mixed_divergence(transport_costs: tf.Tensor) -> tf.Tensor:
    """Returns `W(x, y) + W(x', y') - W(x, x') - W(y, y')`."""
    return tf.reduce_sum(transport_costs * [1.0, 1.0, -1.0, -1.0])


def martingale_penalty(m: tf.Tensor) -> tf.Tensor:
    """Measures how far `M`, on a real batch `[k, steps, paths]`, is from having no drift."""
    drift = tf.abs(tf.reduce_mean(m[:, 1:] - m[:, :-1], axis=2))
    deviation = tf.sqrt(tf.math.reduce_variance(m, axis=[1, 2]) + 1e-12)
    return tf.reduce_sum(drift / (deviation[:, None] + 1e-6)) / m.shape[1]
