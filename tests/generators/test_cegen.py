import numpy as np
import pytest
import tensorflow as tf
from scipy.linalg import sqrtm

from zoo.generators.cegen.losses import Cells, conditional_loss, gaussian_distance


def test_the_distance_between_two_normals():
    root, b = sqrtm([[2.0, 1.0], [1.0, 2.0]]), np.diag([1.0, 4.0])
    assert float(gaussian_distance(np.zeros(2), root, b)) == pytest.approx(0.77122045)
    assert float(gaussian_distance(np.array([3.0, 4.0]), root, b)) == pytest.approx(25.77122045)


def test_the_gradient_is_zero_at_repeated_eigenvalues():
    b = tf.Variable(tf.eye(3))
    with tf.GradientTape() as tape:
        distance = gaussian_distance(tf.zeros(3), tf.eye(3), b)
    np.testing.assert_allclose(tape.gradient(distance, b), 0, atol=1e-6)


@pytest.mark.parametrize(
    ("drift", "volatility", "expected"), [(0, 1, 0), (0.5, 1, 0.25), (0, 3, 4)]
)
def test_the_loss_compares_the_next_move(drift, volatility, expected):
    moves = np.random.default_rng(0).standard_normal((4, 1, 50_000), dtype=np.float32)
    levels = tf.constant((moves.cumsum(axis=0) - moves)[..., :500])
    ones = tf.ones_like(levels)
    loss = conditional_loss(Cells.of(moves, 5), 0, levels, drift * ones, volatility * ones[:, None])
    assert float(loss) == pytest.approx(expected, abs=0.02)
