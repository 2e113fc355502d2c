"""Exploration, and the folding of the actors' last steps into n-step transitions."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from zoo.trading import tfagents
from zoo.trading.environment import TradingEnvironment, pick
from zoo.trading.network import ACTIONS
from zoo.trading.replay import Experience


def graded_exploration(actors: int) -> np.ndarray:
    """Returns Ape-X's chance of a random action for each actor.

    >>> graded_exploration(8).round(3).tolist()[:3]
    [0.4, 0.16, 0.064]
    """
    return 0.4 ** (1 + 7 * np.linspace(0, 1, actors))


def falling_exploration(progress: tf.Tensor) -> tf.Tensor:
    """Returns DQN's chance of a random action: from 1 to 0.05 over the first half of training."""
    return tf.maximum(1 - 1.9 * progress, 0.05)


def explore(greedy: tf.Tensor, chance: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
    # Below `chance` the draw is again uniform, so it also picks the action.
    random = tf.cast(tf.minimum(uniform / chance * ACTIONS, ACTIONS - 1), tf.int32)
    return tf.where(uniform < chance, random, greedy)


class _Step(NamedTuple):
    """One step of each actor, `[B, 1]` each but for the Q-values. `goes_on` is its discount."""

    day: tf.Tensor
    held: tf.Tensor
    action: tf.Tensor
    reward: tf.Tensor
    valid: tf.Tensor
    goes_on: tf.Tensor
    values: tf.Tensor


_WIDTHS = [1, 1, 1, 1, 1, 1, ACTIONS]


class Actors:
    """Steps the environment, and keeps the last `n_steps` steps of each episode."""

    def __init__(self, environment: TradingEnvironment, *, n_steps: int, discount: float) -> None:
        self._environment, self._discount = environment, discount
        self._recent = [
            tf.Variable(tf.zeros([environment.batch_size, sum(_WIDTHS)])) for _ in range(n_steps)
        ]
        self.state = list(self._recent)

    def step(self, now: tfagents.TimeStep, action: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        """Takes the actions, whose Q-values are among `values`, and returns the rewards."""
        environment = self._environment
        day, held = environment.day.read_value(), environment.position.read_value()
        after = environment.step(action)
        step = _Step(
            day=_column(day),
            held=held,
            action=_column(action),
            reward=_column(after.reward),
            valid=_column(~now.is_last()),
            goes_on=_column(after.discount),
            values=values,
        )
        newer = [*(v.read_value() for v in self._recent[1:]), tf.concat(list(step), axis=1)]
        for variable, value in zip(self._recent, newer, strict=True):
            variable.assign(value)
        return after.reward

    def experience(self, values: tf.Tensor) -> tuple[Experience, tf.Tensor]:
        """Returns the transitions that end now, where Q is `values`, and their TD errors.

        Our trades do not move prices, so the return of a different first action is known too: it
        changes that day's reward, and what the actor thought the next day worth from there.
        """
        steps = [_Step(*tf.split(v, _WIDTHS, axis=1)) for v in self._recent]
        first, environment = steps[0], self._environment
        taken, weight = first.reward, first.goes_on
        for step in steps[1:]:
            taken += self._discount * weight * step.reward
            weight *= self._discount * step.goes_on

        day, action = (tf.cast(column[:, 0], tf.int32) for column in (first.day, first.action))
        terms = environment.terms(day)
        varying, final = terms.rewards(first.held, 1 - first.goes_on), terms.choices
        if len(steps) > 1:
            second = environment.terms(environment.later(day, 1))
            gross = steps[1].values + second.trading_costs(steps[1].held)
            worth = [
                _best(gross - second.trading_costs(held)) for held in tf.split(final, ACTIONS, 1)
            ]
            varying += self._discount * first.goes_on * tf.concat(worth, axis=1)
            final = tf.tile(environment.position, [1, ACTIONS])
        returns = taken + varying - pick(varying, action)
        target = taken + self._discount * weight * _best(values)
        errors = first.valid * (target - pick(first.values, action))
        columns = first.day, first.held, first.action, first.valid, weight, returns, final
        return Experience(*columns), errors


def _best(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(values, axis=1, keepdims=True)


def _column(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, tf.float32)[:, None]
