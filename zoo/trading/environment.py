"""The market as a TF-Agents environment, in tensor ops that XLA compiles."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from zoo.trading import tfagents
from zoo.trading.days import TrainingDays
from zoo.trading.ledger import day_pnl
from zoo.trading.network import ACTIONS
from zoo.trading.requests import MAX_DAYS
from zoo.training.seeds import derive_seed

# Normals are drawn once: drawing them at each step costs more than the update itself.
NOISE_ROWS = 4096


class Terms(NamedTuple):
    """The ledger's entries for some days, `[B, 1]` each, and the choices `[B, 3]`."""

    move: tf.Tensor
    cost: tf.Tensor
    roll_cost: tf.Tensor
    closing_cost: tf.Tensor
    choices: tf.Tensor

    def trading_costs(self, held: tf.Tensor) -> tf.Tensor:
        """Returns what each action would cost from `held` `[B, 1]`."""
        return self.cost * tf.abs(self.choices - held)

    def rewards(self, held: tf.Tensor, closing: tf.Tensor) -> tf.Tensor:
        """Returns what each action would earn. `closing` is 1 on an episode's last day."""
        holding = self.roll_cost + closing * self.closing_cost
        return day_pnl(held, self.choices, self.move, self.cost, holding)


def pick(values: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
    """Takes one of `[B, 3]` for each action, as `[B, 1]`."""
    return tf.reduce_sum(values * tf.one_hot(actions, ACTIONS), axis=1, keepdims=True)


class TradingEnvironment(tfagents.TFEnvironment):
    """A batch of episodes that start on random training days, in step with each other.

    The observation is the day's `features` and the `costs` of each action from the position held.
    The reward is the day's P&L in volatilities, plus the episode's weighted Sharpe ratio on its
    last step. An episode that reaches the last training day goes on from the first, so that all
    days are met equally often. The tables have a fixed size, so new data needs no new compilation.

    Args:
        batch_size: Episodes played at once.
        width: Features in an observation.
        largest_batch: The most rows that `features` will be asked for.
    """

    def __init__(
        self,
        *,
        batch_size: int,
        width: int,
        largest_batch: int,
        episode_days: int,
        sharpe_weight: float,
        noise: float,
    ) -> None:
        observation = {"features": tf.TensorSpec([width]), "costs": tf.TensorSpec([ACTIONS])}
        action = tfagents.BoundedTensorSpec((), tf.int32, 0, ACTIONS - 1)
        super().__init__(tfagents.time_step_spec(observation), action, batch_size)
        self._episode_days, self._sharpe_weight = episode_days, sharpe_weight
        self._noise_scale = noise
        self._features = tf.Variable(tf.zeros([MAX_DAYS, width]))
        self._terms = tf.Variable(tf.zeros([MAX_DAYS, 4 + ACTIONS]))
        self._noise = tf.Variable(tf.zeros([NOISE_ROWS + largest_batch, width]))
        self._starts = tf.Variable(tf.zeros([NOISE_ROWS + batch_size], tf.int32))
        self._days, self._root_year = tf.Variable(1), tf.Variable(1.0)

        self._clock = tf.Variable(0)
        self._age = tf.Variable(0)
        self.day = tf.Variable(tf.zeros([batch_size], tf.int32))
        self.position, self._reward, self._total, self._squares = (
            tf.Variable(tf.zeros([batch_size, 1])) for _ in range(4)
        )

    @property
    def state(self) -> list[tf.Variable]:
        """All that stepping changes."""
        episode = [self.day, self.position, self._reward, self._total, self._squares]
        return [self._clock, self._age, *episode]

    def load(self, days: TrainingDays, seed: int) -> None:
        """Replaces the market, and the draws of noise and of first days."""
        count, ledger = len(days.features), days.ledger
        amounts = [ledger.moves, ledger.costs, ledger.roll_costs, ledger.closing_costs]
        self._terms[:count].assign(np.column_stack([*amounts, days.choices]).astype(np.float32))
        self._features[:count].assign(days.features)
        self._days.assign(count)
        self._root_year.assign(ledger.days_a_year**0.5)
        random = np.random.default_rng(derive_seed(seed, "environment"))
        self._noise.assign(self._noise_scale * random.standard_normal(self._noise.shape, "float32"))
        self._starts.assign(random.integers(count, size=self._starts.shape, dtype=np.int32))

    def later(self, day: tf.Tensor, steps: int) -> tf.Tensor:
        return (day + steps) % self._days

    def terms(self, day: tf.Tensor) -> Terms:
        return Terms(*tf.split(tf.gather(self._terms, day), [1, 1, 1, 1, ACTIONS], axis=1))

    def features(self, day: tf.Tensor, stream: int = 0) -> tf.Tensor:
        """Returns the days' features with noise, which differs by step and by `stream`."""
        return tf.gather(self._features, day) + self._draw(self._noise, day.shape[0], stream)

    def _draw(self, table: tf.Variable, rows: int, stream: int = 0) -> tf.Tensor:
        # An odd stride visits every row before it repeats. tf.slice would make XLA compile again
        # for each value of the clock.
        first = (self._clock % NOISE_ROWS * 1237 + stream * 1361) % NOISE_ROWS
        return tf.gather(table, first + tf.range(rows))

    def _current_time_step(self) -> tfagents.TimeStep:
        day, kinds = self.day.read_value(), tfagents.StepType
        ended = tf.equal(self._age, self._episode_days)
        kind = tf.where(ended, kinds.LAST, tf.where(self._age > 0, kinds.MID, kinds.FIRST))
        return tfagents.TimeStep(
            step_type=tf.fill([self.batch_size], kind),
            reward=self._reward[:, 0],
            discount=tf.fill([self.batch_size], 1 - tf.cast(ended, tf.float32)),
            observation={
                "features": self.features(day),
                "costs": self.terms(day).trading_costs(self.position),
            },
        )

    def _reset(self) -> tfagents.TimeStep:
        self._age.assign(self._episode_days)
        return self._step(tf.zeros([self.batch_size], tf.int32))

    def _step(self, action: tf.Tensor) -> tfagents.TimeStep:
        # As in all TF-Agents environments, the step after an episode's last ignores its action.
        playing = self._age < self._episode_days
        live = tf.cast(playing, tf.float32)
        closing = tf.cast(tf.equal(self._age, self._episode_days - 1), tf.float32)
        terms = self.terms(self.day)
        pnl = pick(terms.rewards(self.position, closing), action)
        total, squares = self._total + pnl, self._squares + tf.square(pnl)
        bonus = closing * self._sharpe_weight * self._sharpe(total, squares)

        self._reward.assign(live * (pnl + bonus))
        self._total.assign(live * total)
        self._squares.assign(live * squares)
        self.position.assign(live * pick(terms.choices, action))
        starts = self._draw(self._starts, self.batch_size)
        self.day.assign(tf.where(playing, self.later(self.day, 1), starts))
        self._age.assign(tf.where(playing, self._age + 1, 0))
        self._clock.assign_add(1)
        return self._current_time_step()

    def _sharpe(self, total: tf.Tensor, squares: tf.Tensor) -> tf.Tensor:
        days = self._episode_days
        variance = tf.maximum(squares - tf.square(total) / days, 0.0) / (days - 1)
        return self._root_year * total / days * tf.math.rsqrt(variance + 1e-8)
