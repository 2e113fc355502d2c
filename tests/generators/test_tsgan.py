import numpy as np
import pytest
import tensorflow as tf

from zoo.generators.tsgan import losses
from zoo.generators.tsgan.config import TsganConfig
from zoo.generators.tsgan.model import Tsgan
from zoo.generators.tsgan.networks import GruStack
from zoo.generators.tsgan.training import TsganTraining, examples
from zoo.training.data import TrainingData
from zoo.training.seeds import seed_stream

NETWORKS = ("embedder", "recovery", "generator", "supervisor", "discriminator")


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


@pytest.fixture
def model():
    config = TsganConfig(horizon=4, batch_size=8, width=4, layers=1)
    return Tsgan(config.to_dict(), assets=["a", "b"], returns=["log"] * 2, rows=99, seed=0)


def test_zero_logits_cost_the_discriminator_three_ln_two():
    loss = losses.discriminator_loss(tf.zeros([4, 1, 8]), tf.zeros([4, 1, 16]))
    assert float(loss) == pytest.approx(3 * np.log(2))


def test_a_shift_costs_its_size_in_the_moment_loss():
    x = normal(5, 3, 200)
    loss = losses.moment_loss(losses.Moments.of(x - 0.7), losses.Moments.of(x))
    assert float(loss) == pytest.approx(0.7, abs=1e-5)


def test_the_supervisor_is_asked_for_the_next_step_not_the_identity():
    latent = normal(6, 2, 3)
    assert not losses.supervised_gap(latent, np.roll(latent, -1, axis=0)).any()
    assert losses.supervised_gap(latent, latent).any()


def test_later_noise_changes_nothing_earlier(model):
    noise = normal(4, 4, 3)
    changed = np.concatenate([noise[:2], noise[2:] + 1])
    before, after = (model.window(tf.constant(x)).numpy() for x in (noise, changed))
    assert (before[:2] == after[:2]).all()
    assert (before[2] != after[2]).all()


def test_each_update_moves_only_its_own_networks(model):
    data = TrainingData(examples(normal(30, 4, 2)), seed=0)
    training, seed = TsganTraining(model, data), tf.constant([1, 2])

    def moved(update):
        before = {name: [w.numpy() for w in getattr(model, name).weights] for name in NETWORKS}
        update()
        return {
            name
            for name in NETWORKS
            if not all(map(np.array_equal, before[name], getattr(model, name).weights))
        }

    assert moved(lambda: training.embed(0, seed)) == {"embedder", "recovery"}
    assert moved(lambda: training.supervise(0, seed)) == {"supervisor"}
    assert moved(lambda: training.generate(seed)) == set(NETWORKS) - {"discriminator"}
    assert moved(lambda: training.discriminate(tf.constant(normal(4, 4, 24)))) == {"discriminator"}


def test_the_gru_and_its_recomputed_gradient_match_keras():
    import keras

    ours = GruStack(3, 2, width=5, layers=1, seeds=seed_stream(0, ""), logits=True)
    theirs = keras.layers.GRU(5, return_sequences=True, use_cudnn=False)
    theirs.build((None, None, 3))
    kernels = [layer[0].kernel.numpy().T for layer in (ours.from_input, ours.from_state)]
    theirs.set_weights([*kernels, np.zeros((2, 15))])
    x = tf.constant(normal(7, 3, 4))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        result = ours(x, training=True)
        expected = ours.dense(tf.transpose(theirs(tf.transpose(2 * x - 1, [2, 0, 1])), [1, 2, 0]))
        totals = [tf.reduce_sum(tf.sin(value)) for value in (result, expected)]
    np.testing.assert_allclose(result, expected, atol=1e-5)
    to_x, to_kernel = tape.gradient(totals[0], [x, ours.from_state[0].kernel])
    want_x, want_kernel = tape.gradient(totals[1], [x, theirs.cell.recurrent_kernel])
    np.testing.assert_allclose(to_x, want_x, atol=1e-4)
    np.testing.assert_allclose(to_kernel, tf.transpose(want_kernel), atol=1e-4)
