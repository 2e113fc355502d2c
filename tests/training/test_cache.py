"""Trainers are built once, lent as new, and dropped when others have been used since."""

import tensorflow as tf

from zoo.training.cache import compiled
from zoo.training.loop import Loop


class Counter:
    def __init__(self, start):
        self.count = tf.Variable(start)
        self.loops = [Loop("count", None, losses=[], state=[self.count])]


def lent(start, **options):
    with compiled(Counter, start, **options) as counter:
        assert counter.count.numpy() == start
        counter.count.assign_add(5)
        return counter


def test_the_last_used_are_kept_and_their_state_is_reset():
    first, second = lent(1, kept=2), lent(2, kept=2)
    assert lent(1, kept=2) is first
    lent(3, kept=2)
    assert lent(1, kept=2) is first
    assert lent(2, kept=2) is not second


def test_a_key_stands_in_for_the_arguments():
    assert lent(1, key="a") is not lent(1, key="b")
