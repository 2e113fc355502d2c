import keras
import numpy as np
import ot
import pytest
import tensorflow as tf
from scipy.optimize import linear_sum_assignment

from zoo.generators.cotgan import losses
from zoo.generators.cotgan.networks import Critic
from zoo.training.seeds import seed_stream


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


@pytest.mark.parametrize("epsilon", [0.1, 1.0, 10.0])
def test_two_points_have_a_closed_form(epsilon):
    cost = losses.transport_cost(tf.constant([[0.0, 1.0], [1.0, 0.0]]), epsilon, 100)
    assert float(cost) == pytest.approx(1 / (1 + np.exp(1 / epsilon)), rel=1e-5)


@pytest.mark.parametrize("outlier", [0, 100])
def test_transport_matches_pot_even_with_a_far_outlier(outlier):
    a, b = normal(16, 6), normal(16, 6, seed=1)
    a[0] += outlier
    cost, weights = ot.dist(a, b), np.full(16, 1 / 16)
    # POT scales columns first, so on the transpose it takes the same 100 iterations.
    options = {"numItermax": 100, "stopThr": 0, "warn": False}
    plan = ot.sinkhorn(weights, weights, cost.T.astype(float), 1.0, "sinkhorn_log", **options).T
    result = losses.transport_cost(tf.constant(cost), 1.0, 100)
    assert float(result) == pytest.approx(np.sum(plan * cost), rel=1e-4)


def test_ten_thousand_iterations_on_lopsided_costs_reach_the_best_assignment():
    # Every row is cheapest in the first column, so the scales grow for thousands of iterations.
    cost = np.outer(np.arange(1, 9), np.arange(1, 9)).astype(np.float32)
    best = cost[linear_sum_assignment(cost)].mean()
    assert float(losses.transport_cost(cost, 0.1, 10_000)) == pytest.approx(best, rel=1e-2)


def test_the_causal_cost_follows_its_formula():
    a, b, m, h = (normal(3, 5, 2, seed=seed) for seed in range(4))
    expected = [
        [
            np.sum((a[i] - b[j]) ** 2) + np.sum(h[j, :-1] * np.diff(m[i], axis=0)) / 4
            for j in range(3)
        ]
        for i in range(3)
    ]
    result = losses.causal_cost(*map(tf.transpose, (a, b, m, h)))
    np.testing.assert_allclose(result, expected, rtol=1e-5)


def test_the_divergence_pairs_the_right_batches_and_ignores_their_order():
    def divergence(batches):
        costs = losses.mixed_cost(batches, np.sin(batches[:3]), np.cos(batches[1:]))
        return float(losses.mixed_divergence(losses.transport_cost(costs, 2.0, 100)))

    def w(a, b):
        cost = losses.causal_cost(*map(tf.constant, (a, b, np.sin(a), np.cos(b))))
        return float(losses.transport_cost(cost, 2.0, 100))

    x, x2, y, y2 = batches = normal(4, 2, 5, 8)
    expected = w(x, y) + w(x2, y2) - w(x, x2) - w(y, y2)
    assert divergence(batches) == pytest.approx(expected, abs=1e-4)
    assert divergence(np.stack([x, x2, y[..., ::-1], y2])) == pytest.approx(expected, abs=1e-4)


def test_the_penalty_is_zero_without_drift_and_follows_its_formula_with_it():
    m = normal(6, 4, 2)
    assert float(losses.martingale_penalty(tf.concat([m, -m], 2))) == pytest.approx(0, abs=1e-6)
    ramp = np.arange(4, dtype=np.float32).reshape(1, 4, 1)
    assert float(losses.martingale_penalty(ramp)) == pytest.approx(3 / 4 / ramp.std(), rel=1e-5)


def test_a_critic_is_two_causal_convolutions():
    critic, x = Critic(2, 8, seed_stream(0, "")), normal(2, 10, 3)
    expected = x.T
    layers = critic.convolutions
    for layer, activation in ((layers.dense, "relu"), (layers.dense_1, "tanh")):
        layer.bias.assign(normal(8, 1))
        convolution = keras.layers.Conv1D(8, 5, padding="causal", activation=activation)
        convolution.build(expected.shape)
        convolution.set_weights([layer.kernel.numpy().T.reshape(5, -1, 8), layer.bias[:, 0]])
        expected = convolution(expected)
    np.testing.assert_allclose(critic(x).numpy().T, expected, atol=1e-5)


def test_the_critics_are_causal():
    critic, x = Critic(2, 8, seed_stream(0, "")), normal(2, 10, 3)
    before, after = critic(x).numpy(), critic(np.concatenate([x[:, :6], x[:, 6:] + 1], 1)).numpy()
    assert (before[:, :6] == after[:, :6]).all()
    assert (before[:, 6] != after[:, 6]).any()
