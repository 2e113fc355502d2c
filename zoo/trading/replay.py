"""Replay memory for stacked agents. It stores day numbers, and never mixes members."""

from typing import NamedTuple

import tensorflow as tf

from zoo.trading.network import ACTIONS

PRIORITY_EXPONENT = 0.6
IMPORTANCE_EXPONENT = 0.4


class Experience(NamedTuple):
    """Transitions of one or more steps, as float columns with a row each.

    Attributes:
        valid: 0 for the step between two episodes, which teaches nothing.
        discount: Of the value at the end, less the one factor that the agent applies itself.
        returns: `[B, 3]`: the discounted rewards, had each action been the first.
        final: `[B, 3]`: the position at the end, likewise.
    """

    day: tf.Tensor
    held: tf.Tensor
    action: tf.Tensor
    valid: tf.Tensor
    discount: tf.Tensor
    returns: tf.Tensor
    final: tf.Tensor


_WIDTHS = [1, 1, 1, 1, 1, ACTIONS, ACTIONS]


class Replay:
    """Remembers the last `steps` transitions of each actor, and draws them uniformly."""

    def __init__(self, *, members: int, actors: int, steps: int) -> None:
        self._members, self._actors, self._steps = members, actors, steps
        self._rows = tf.Variable(tf.zeros([steps, members * actors, sum(_WIDTHS)]))
        self._added = tf.Variable(0)
        self.state = [self._rows, self._added]

    def add(self, experience: Experience, errors: tf.Tensor) -> None:
        """Stores a row for each actor, member by member, with its first TD error."""
        rows = tf.concat(list(experience), axis=1)
        self._rows.scatter_nd_update([[self._added % self._steps]], rows[None])
        self._added.assign_add(1)

    def sample(self, uniform: tf.Tensor) -> tuple[Experience, tf.Tensor, tf.Tensor]:
        """Turns draws `[members, batch]` into transitions, their loss weights and their slots."""
        step, actor, weights = self._choose(uniform)
        slots = (step * self._members + tf.range(self._members)[:, None]) * self._actors + actor
        slots = tf.reshape(slots, [-1])
        rows = tf.gather(tf.reshape(self._rows, [-1, sum(_WIDTHS)]), slots)
        experience = Experience(*tf.split(rows, _WIDTHS, axis=1))
        return experience, tf.reshape(weights, [-1, 1]), slots

    def update(self, slots: tf.Tensor, errors: tf.Tensor) -> None:
        """Hears the TD errors of a sample. Uniform replay has no use for them."""

    def _choose(self, uniform: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        filled = tf.minimum(self._added, self._steps) * self._actors
        index = tf.minimum(tf.cast(uniform * tf.cast(filled, tf.float32), tf.int32), filled - 1)
        return index // self._actors, index % self._actors, tf.ones_like(uniform)


class PrioritisedReplay(Replay):
    """Draws in proportion to a power of the TD error, and weights the loss to make up for it."""

    def __init__(self, *, members: int, actors: int, steps: int) -> None:
        super().__init__(members=members, actors=actors, steps=steps)
        self._priorities = tf.Variable(tf.zeros([steps * members * actors]))
        self.state.append(self._priorities)

    def add(self, experience: Experience, errors: tf.Tensor) -> None:
        rows = self._members * self._actors
        self.update(self._added % self._steps * rows + tf.range(rows), errors)
        super().add(experience, errors)

    def update(self, slots: tf.Tensor, errors: tf.Tensor) -> None:
        self._priorities.scatter_nd_update(slots[:, None], _priority(errors))

    def _choose(self, uniform: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        # First a step and then one of its actors: two short searches in place of one long one.
        table = tf.reshape(self._priorities, [self._steps, self._members, self._actors])
        totals = tf.transpose(tf.reduce_sum(table, axis=2))
        ends = tf.cumsum(totals, axis=1)
        mass = uniform * ends[:, -1:]
        step = _search(ends[:, None], mass, tf.minimum(self._added, self._steps))
        mass -= tf.gather(ends - totals, step, batch_dims=1)

        row = step * self._members + tf.range(self._members)[:, None]
        candidates = tf.gather(tf.reshape(table, [-1, self._actors]), row)
        running_sum = tf.linalg.band_part(tf.ones([self._actors, self._actors]), 0, -1)
        actor = _search(tf.matmul(candidates, running_sum), mass, self._actors)
        weights = tf.gather(self._priorities, row * self._actors + actor) ** -IMPORTANCE_EXPONENT
        # A mean of one, where Ape-X has a maximum of one, keeps the penalty's strength the same.
        return step, actor, weights / tf.reduce_mean(weights, axis=1, keepdims=True)


def _priority(errors: tf.Tensor) -> tf.Tensor:
    return (tf.abs(tf.reshape(errors, [-1])) + 1e-3) ** PRIORITY_EXPONENT


def _search(ends: tf.Tensor, mass: tf.Tensor, size: tf.Tensor | int) -> tf.Tensor:
    passed = tf.reduce_sum(tf.cast(ends <= mass[:, :, None], tf.int32), axis=2)
    return tf.minimum(passed, size - 1)
