import iisignature
import numpy as np
import pytest
import tensorflow as tf

from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.siggan import losses
from zoo.generators.siggan.signature import Signature, mean_signature, signature
from zoo.market import demo_prices


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 5])
def test_values_and_gradients_match_iisignature(depth):
    paths = tf.constant(np.random.default_rng(depth).standard_normal((4, 6, 3)))
    with tf.GradientTape() as tape:
        tape.watch(paths)
        result = Signature(depth, dtype="float64")(paths)
    np.testing.assert_allclose(result, iisignature.sig(paths.numpy(), depth), atol=1e-4)
    upstream = np.cos(np.arange(result.numpy().size)).reshape(result.shape)
    expected = iisignature.sigbackprop(upstream, paths.numpy(), depth)
    gradient = tape.gradient(result, paths, tf.constant(upstream))
    np.testing.assert_allclose(gradient, expected, rtol=1e-4, atol=1e-3)


def test_chens_identity():
    path = np.random.default_rng(0).standard_normal((1, 7, 2))
    whole, left, right = (
        signature(tf.constant(p), 2).numpy()[0] for p in (path, path[:, :4], path[:, 3:])
    )
    cross = np.concatenate([[0, 0], np.outer(left[:2], right[:2]).ravel()])
    np.testing.assert_allclose(whole, left + right + cross)


def test_the_mean_signature_is_the_mean_of_signatures():
    paths = np.random.default_rng(0).standard_normal((2, 5, 4, 3))
    expected = iisignature.sig(paths, 3).mean(axis=1)
    np.testing.assert_allclose(mean_signature(tf.constant(paths), 3), expected, atol=1e-5)


@pytest.mark.parametrize("step", range(6))
def test_every_move_reaches_the_signature(step):
    moves = np.ones((2, 6, 1), np.float32)
    moves[1, step] = 2
    first, second = signature(losses.augment(tf.constant(moves), False), 2).numpy()
    assert not np.allclose(first, second)


def test_the_regression_keeps_a_signal_and_drops_noise():
    past, noise = np.split(np.random.default_rng(0).standard_normal((300, 101)), [100], axis=1)
    fitted = losses.expected_signatures(past, np.hstack([2 * past[:, :1], noise]), rank=100)
    np.testing.assert_allclose(fitted[:, 0], 2 * past[:, 0], atol=0.01)
    # Least squares would explain a third of the noise.
    assert fitted[:, 1].var() < 0.05


def test_the_loss_is_the_distance_and_does_not_count_sampling_noise():
    target, exact = tf.zeros([1, 2]), tf.constant([[3.0, 4.0]])
    assert float(losses.signature_loss(target, exact, exact)) == pytest.approx(5)
    noise = np.random.default_rng(0).standard_normal((2, 20_000, 2), dtype=np.float32)
    assert float(losses.signature_loss(target, *noise)) == pytest.approx(0, abs=0.03)


def test_signatures_too_large_for_memory_are_refused():
    with pytest.raises(UserError, match="Lower `depth`"):
        fit_generator(GENERATORS["siggan"](depth=5), demo_prices())
