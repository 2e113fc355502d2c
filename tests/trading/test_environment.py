import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tests.trading.support import every_day
from zoo.market import demo_candles
from zoo.stats.performance import sharpe
from zoo.trading.actors import Actors, explore
from zoo.trading.days import TrainingDays
from zoo.trading.environment import TradingEnvironment
from zoo.trading.features import Scaler
from zoo.trading.ledger import Ledger
from zoo.trading.replay import Experience, PrioritisedReplay, Replay
from zoo.trading.requests import training_rows

CANDLES = demo_candles().between("2017-01-01", "2017-07-15")


@pytest.fixture(scope="module")
def days():
    return TrainingDays.of(CANDLES, Scaler(13), None, adapt=True)


def started(days, episode_days, sharpe_weight=0.0, noise=0.0):
    environment = TradingEnvironment(
        batch_size=1,
        width=days.features.shape[1],
        largest_batch=len(days.features),
        episode_days=episode_days,
        sharpe_weight=sharpe_weight,
        noise=noise,
    )
    environment.load(days, seed=0)
    assert environment.reset().is_first()
    environment.day.assign([0])
    return environment


@pytest.mark.parametrize(("weight", "year"), [(0.0, 252), (0.5, 252), (0.5, 365)])
def test_rewards_are_the_ledgers_pnl_and_a_sharpe_ratio_at_the_end(weight, year):
    candles = every_day(CANDLES) if year == 365 else CANDLES
    days = TrainingDays.of(candles, Scaler(13), None, adapt=True)
    positions = np.random.default_rng(0).integers(-1, 2, len(days.features))
    positions[-1] = 1
    environment = started(days, len(positions), weight)
    steps = [environment.step(tf.constant([position + 1], tf.int32)) for position in positions]
    rewards = np.array([step.reward[0] for step in steps])
    pnl = Ledger.of(CANDLES, training_rows(CANDLES), None).pnl(positions)
    rewards[-1] -= weight * sharpe(pnl / days.scale, year)
    assert days.ledger.roll_costs @ np.abs(positions) > 0
    np.testing.assert_allclose(rewards * days.scale, pnl, atol=1e-4)
    assert [bool(step.is_last()) for step in steps] == [False] * (len(steps) - 1) + [True]
    assert environment.step(tf.constant([2])).is_first()
    assert environment.position.numpy() == 0


def test_noise_has_the_stated_share_of_the_features_scale(days):
    seen = started(days, 10, noise=0.01).features(tf.range(len(days.features)))
    assert np.std(seen - days.features) == pytest.approx(0.01, rel=0.05)


def test_three_step_returns_stop_at_the_episodes_end_and_cover_all_first_actions(days):
    positions, discount = [1, -1, 0, 1, 1], 0.5
    environment = started(days, len(positions))
    actors, values = Actors(environment, n_steps=3, discount=discount), tf.constant([[1.0, 2, 7]])
    folded = []
    for position in [*positions, 1, -1, 1]:
        actors.step(environment.current_time_step(), tf.constant([position + 1]), values)
        folded.append(actors.experience(values))
    fields = {name: value[:5] for name, value in vars(days.ledger).items() if np.ndim(value)}
    episode = dataclasses.replace(days.ledger, **fields)

    def three_steps(day, first):
        rewards = episode.pnl(positions)[day : day + 3]
        rewards[0] = episode.pnl([*positions[:day], first, *positions[day + 1 :]])[day]
        if len(rewards) > 1:
            # The actor's best action is long by far, and from `first` it costs this much more.
            rewards[1] -= episode.costs[day + 1] * (positions[day] - first)
        return rewards @ discount ** np.arange(len(rewards))

    for day, (experience, error) in enumerate(folded[2:7]):
        expected = [three_steps(day, first) for first in (-1, 0, 1)]
        np.testing.assert_allclose(experience.returns[0], expected, atol=1e-5)
        goes_on = day + 3 < len(positions)
        assert experience.discount == discount**2 * goes_on
        action = positions[day] + 1
        target = expected[action] + goes_on * discount**3 * 7
        assert error.numpy().item() == pytest.approx(target - values[0, action].numpy(), abs=1e-5)
    assert [int(experience.valid[0, 0]) for experience, _ in folded] == [0, 0, 1, 1, 1, 1, 1, 0]


def test_exploration_is_uniform_and_as_frequent_as_asked():
    actions = explore(tf.fill([1000], 2), tf.constant(0.3), (tf.range(1000.0) + 0.5) / 1000)
    assert np.bincount(actions).tolist() == [100, 100, 800]


def filled(kind, steps):
    """Two members of two actors. A row's `day` is 100 * member + 2 * step + actor."""
    replay = kind(members=2, actors=2, steps=3)
    for step in range(steps):
        day = tf.constant([[0.0], [1], [100], [101]]) + 2 * step
        replay.add(Experience(day, day, day, day, day, tf.zeros([4, 3]), tf.zeros([4, 3])), day + 1)
    return replay


def drawn(replay):
    experience, weights, slots = replay.sample(tf.stack([(tf.range(6000.0) + 0.5) / 6000] * 2))
    return experience.day.numpy().reshape(2, -1).astype(int), weights.numpy().reshape(2, -1), slots


@pytest.mark.parametrize(("steps", "kept"), [(2, range(4)), (4, range(2, 8))])
def test_uniform_replay_draws_each_members_own_recent_steps(steps, kept):
    for member, sample in enumerate(drawn(filled(Replay, steps))[0]):
        found, counts = np.unique(sample, return_counts=True)
        assert found.tolist() == [100 * member + day for day in kept]
        assert np.ptp(counts) == 0


def test_prioritised_replay_follows_the_two_exponents():
    replay = filled(PrioritisedReplay, 2)
    samples, weights, slots = drawn(replay)
    for member, sample in enumerate(samples):
        found, first, counts = np.unique(sample, return_index=True, return_counts=True)
        assert found.tolist() == [100 * member + day for day in range(4)]
        chance = (found + 1) ** 0.6 / np.sum((found + 1) ** 0.6)
        np.testing.assert_allclose(counts / 6000, chance, atol=1e-3)
        ratio = weights[member, first] / chance**-0.4
        np.testing.assert_allclose(ratio, ratio[0], rtol=1e-3)
    replay.update(slots, tf.constant(1e6 * (samples.ravel() % 100 == 1), tf.float32))
    assert (drawn(replay)[0] % 100 == 1).mean() > 0.99
