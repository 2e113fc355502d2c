"""Trains a stack of DQN or Ape-X agents: acting, replay and TF-Agents' update in one XLA loop."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from zoo.trading import actors, tfagents
from zoo.trading.config import TraderConfig
from zoo.trading.days import TrainingDays
from zoo.trading.environment import TradingEnvironment, pick
from zoo.trading.network import ACTIONS, StackedNetwork
from zoo.trading.replay import Experience, PrioritisedReplay, Replay
from zoo.training.loop import Loop, Losses
from zoo.training.monitor import Monitor
from zoo.training.optimizer import Adam

APEX_STEPS = 3
# Points on a training curve after the untrained one.
CHECKS = 20
SHARED_ERROR_WEIGHT = 0.1


class _QNetwork(tfagents.Network):
    """Shows a Keras 3 stack to TF-Agents as one network, whose batch runs member by member.

    A row of `features` may serve several consecutive rows of `costs`, so that the three actions
    of one day cost one pass.
    """

    def __init__(self, stack: StackedNetwork, spec: Any, penalty: tf.Variable | None) -> None:
        super().__init__(spec)
        self._stack, self._penalty = (lambda: stack), (lambda: penalty)

    def create_variables(self, *_: Any) -> tf.TensorSpec:
        return tf.TensorSpec([ACTIONS])

    @property
    def variables(self) -> list[tf.Variable]:
        return [weight.value for weight in self._stack().weights]

    trainable_weights = trainable_variables = variables

    @property
    def losses(self) -> list[tf.Tensor]:
        return [] if self._penalty() is None else [self._penalty() * self._stack().path_norm()]

    def __call__(self, observation: dict[str, tf.Tensor], *_: Any, **__: Any) -> tuple[Any, Any]:
        features, stack = observation["features"], self._stack()
        rows, width = features.shape
        values = stack(tf.reshape(features, [stack.members, -1, width]))
        costs = tf.reshape(observation["costs"], [rows, -1, ACTIONS])
        return tf.reshape(tf.reshape(values, [rows, 1, ACTIONS]) - costs, [-1, ACTIONS]), ()


class Learner:
    """Everything that training needs, for `compiled` to keep and to reset for each fit."""

    def __init__(self, config: TraderConfig, width: int) -> None:
        self._config, self._apex = config, config.agent == "apex"
        self._n_steps = APEX_STEPS if self._apex else 1
        self.network, self._target = (
            StackedNetwork(
                members=config.members, width=width, hidden=config.hidden, duelling=self._apex
            )
            for _ in range(2)
        )
        self._environment = TradingEnvironment(
            batch_size=config.members * config.actors,
            width=width,
            largest_batch=config.members * max(config.actors, config.batch_size),
            episode_days=config.episode_days,
            sharpe_weight=config.sharpe_weight,
            noise=config.noise,
        )
        self._actors = actors.Actors(
            self._environment, n_steps=self._n_steps, discount=config.discount
        )
        self._replay = (PrioritisedReplay if self._apex else Replay)(
            members=config.members, actors=config.actors, steps=config.replay_steps
        )
        adam = Adam(self.network.weights, config.learning_rate, decay_steps=config.steps)
        self._penalty = tf.Variable(0.0)
        spec = self._environment.observation_spec()
        self._q = _QNetwork(self.network, spec, self._penalty if config.penalty else None)
        self._agent = (tfagents.DdqnAgent if self._apex else tfagents.DqnAgent)(
            self._environment.time_step_spec(),
            self._environment.action_spec(),
            q_network=self._q,
            target_q_network=_QNetwork(self._target, spec, None),
            optimizer=adam,
            gamma=config.discount,
            n_step_update=self._n_steps,
            target_update_tau=config.tau,
            # P&L is a mean. The default, Huber's loss, would learn something nearer the median.
            td_errors_loss_fn=_contrast_loss if config.all_actions else tf.math.squared_difference,
            train_step_counter=tf.Variable(0, dtype=tf.int64),
        )
        self._steps_per_call = math.ceil(config.steps / CHECKS)
        checks = math.ceil(config.steps / self._steps_per_call)
        self._scores = tf.Variable(tf.zeros([checks + 1, config.members]))
        state = [
            *adam.state,
            *self._target.weights,
            *self._environment.state,
            *self._actors.state,
            *self._replay.state,
            self._agent.train_step_counter,
            self._scores,
        ]
        losses, steps = ("td_loss", "reward"), self._steps_per_call
        self.loops = [
            Loop(config.agent, self._step, losses=losses, state=state, steps_per_call=steps)
        ]

    def fit(
        self, days: TrainingDays, seed: int, monitor: Monitor, start: list[np.ndarray] | None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Returns the weights, and each member's training Sharpe ratio `[checks, members]`.

        Training begins from the weights `start`, if given.
        """
        config = self._config

        def check(done: int) -> None:
            scores = days.score(self.network(days.features), config.margin)
            self._scores[math.ceil(done / self._steps_per_call)].assign(scores.astype(np.float32))

        self.network.initialise(seed)
        if start is not None:
            self.network.set_weights(start)
        self._agent.initialize()
        self._penalty.assign(config.penalty / len(days.features) ** 0.5)
        self._environment.load(days, seed)
        self._environment.reset()
        self.loops[0].run(config.steps, seed=seed, monitor=monitor, before_call=check)
        check(config.steps)
        return self.network.get_weights(), self._scores.numpy()

    def _step(self, index: tf.Tensor, seed: tf.Tensor) -> Losses:
        config = self._config
        sizes = [config.actors, config.batch_size]
        uniform = tf.random.stateless_uniform([config.members, sum(sizes)], seed, alg="philox")
        for_actors, for_replay = tf.split(uniform, sizes, axis=1)
        rewards = self._act(tf.cast(index, tf.float32) / config.steps, tf.reshape(for_actors, [-1]))

        experience, weights, slots = self._replay.sample(for_replay)
        transitions = self._transitions(experience)
        # The loss is a mean over all rows, and each member should feel the mean over its own.
        weights = _each_action(weights * config.members, config.all_actions)
        losses = self._agent.train(transitions, weights=weights).extra
        errors = tf.reshape(losses.td_error, [slots.shape[0], -1])
        self._replay.update(slots, tf.reduce_mean(tf.abs(errors), axis=1))
        return {"td_loss": tf.reduce_mean(losses.td_loss), "reward": tf.reduce_mean(rewards)}

    def _act(self, progress: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
        config, now = self._config, self._environment.current_time_step()
        values, _ = self._q(now.observation)
        self._replay.add(*self._actors.experience(values))
        if self._apex:
            chance = np.tile(actors.graded_exploration(config.actors), config.members)
        else:
            chance = actors.falling_exploration(progress)
        greedy = self._agent.policy.action(now).action
        action = actors.explore(greedy, tf.cast(chance, tf.float32), uniform)
        return self._actors.step(now, action, values)

    def _transitions(self, experience: Experience) -> tfagents.Transition:
        """Lays out a sample for TF-Agents: a row a day, or a row for each action of each day."""
        environment, every = self._environment, self._config.all_actions
        day, action = (tf.cast(c[:, 0], tf.int32) for c in (experience.day, experience.action))
        end, returns, final = environment.later(day, self._n_steps), *experience[-2:]
        if every:
            action = tf.tile(tf.range(ACTIONS), day.shape)
        else:
            returns, final = pick(returns, action), pick(final, action)

        def observe(day: tf.Tensor, held: tf.Tensor, stream: int) -> dict[str, tf.Tensor]:
            terms = environment.terms(day)
            columns = map(terms.trading_costs, tf.split(held, held.shape[1], axis=1))
            costs = tf.reshape(tf.concat(list(columns), axis=1), [-1, ACTIONS])
            return {"features": environment.features(day, stream), "costs": costs}

        kinds, zeros = tfagents.StepType, tf.zeros(action.shape)
        kind = tf.where(_each_action(experience.valid, every) > 0, kinds.MID, kinds.LAST)
        before = observe(day, tf.broadcast_to(experience.held, final.shape), 1)
        rewards, discount = tf.reshape(returns, [-1]), _each_action(experience.discount, every)
        return tfagents.Transition(
            tfagents.TimeStep(kind, zeros, zeros, before),
            tfagents.PolicyStep(action),
            tfagents.TimeStep(kind, rewards, discount, observe(end, final, 2)),
        )


def _contrast_loss(targets: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Squared errors, in which the part common to a day's three actions counts for little.

    That part is the luck of later days. It decides no action, and it drowns the gradient.
    """
    errors = tf.reshape(targets - values, [-1, ACTIONS])
    shrink = np.eye(ACTIONS) - (1 - SHARED_ERROR_WEIGHT**0.5) / ACTIONS
    return tf.reshape(tf.square(errors @ shrink.astype(np.float32)), [-1])


def _each_action(column: tf.Tensor, all_actions: bool) -> tf.Tensor:
    return tf.reshape(tf.tile(column, [1, ACTIONS if all_actions else 1]), [-1])
