"""COTGAN's losses. A batch is `[..., paths, steps, features]`."""

import tensorflow as tf


def causal_cost(a: tf.Tensor, b: tf.Tensor, m_of_a: tf.Tensor, h_of_b: tf.Tensor) -> tf.Tensor:
    """Returns `C_ij = sum_t |a_i - b_j|^2 + mean_t <h(b_j)[t], M(a_i)[t + 1] - M(a_i)[t]>`."""

    def flat(x: tf.Tensor) -> tf.Tensor:
        return tf.reshape(x, [*x.shape[:-2], -1])

    steps, a, b = a.shape[-2], flat(a), flat(b)
    squares = tf.reduce_sum(a * a, -1)[..., :, None] + tf.reduce_sum(b * b, -1)[..., None, :]
    increments = flat(m_of_a[..., 1:, :] - m_of_a[..., :-1, :])
    causal = tf.matmul(increments, flat(h_of_b[..., :-1, :]), transpose_b=True) / (steps - 1)
    return squares - 2 * tf.matmul(a, b, transpose_b=True) + causal


def transport_cost(cost: tf.Tensor, epsilon: float, iterations: int) -> tf.Tensor:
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
        plan *= 1 / tf.reduce_sum(plan, axis=-1, keepdims=True)
        return done + 1, plan * (1 / tf.reduce_sum(plan, axis=-2, keepdims=True))

    _, plan = tf.while_loop(lambda done, _: done < iterations, rescale, (1, kernel))
    return tf.reduce_sum(tf.cast(plan, cost.dtype) * cost, axis=[-2, -1]) / cost.shape[-1]


def mixed_cost(batches: tf.Tensor, m: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
    """From the batches `x, x', y, y'`, returns the costs of `xy`, `x'y'`, `xx'` and `yy'`."""

    def pick(values: tf.Tensor, *order: int) -> tf.Tensor:
        each = tf.unstack(values)
        return tf.stack([each[index] for index in order])

    left, right = (0, 1, 0, 2), (2, 3, 1, 3)
    return causal_cost(pick(batches, *left), pick(batches, *right), pick(m, *left), pick(h, *right))


def mixed_divergence(transport_costs: tf.Tensor) -> tf.Tensor:
    """Returns `W(x, y) + W(x', y') - W(x, x') - W(y, y')`."""
    return tf.reduce_sum(transport_costs * [1.0, 1.0, -1.0, -1.0])


def martingale_penalty(m: tf.Tensor) -> tf.Tensor:
    """Measures how far `M`, on a real batch `[paths, steps, k]`, is from having no drift."""
    drift = tf.abs(tf.reduce_mean(m[:, 1:] - m[:, :-1], axis=0))
    deviation = tf.sqrt(tf.math.reduce_variance(m, axis=[0, 1]) + 1e-12)
    return tf.reduce_sum(drift / (deviation + 1e-6)) / m.shape[1]
