"""What a compiled training step reads, kept in variables so that another fit can replace it."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from zoo.training.noise import NormalTable, choose

# Tables have room for this many values at least, and then double: XLA compiles for each shape.
_LEAST_ROOM = 2**22


class Examples(NamedTuple):
    """One fit's data.

    Attributes:
        tables: Arrays with a row for each example.
        facts: Any nest of arrays about the examples as a whole.
    """

    tables: Sequence[np.ndarray]
    facts: Any = ()

    @property
    def size(self) -> int:
        return max(map(len, self.tables), default=0)

    @property
    def room(self) -> int:
        row_size = sum(math.prod(table.shape[1:]) for table in self.tables) or 1
        return 1 << (max(self.size, _LEAST_ROOM // row_size) - 1).bit_length()

    @property
    def layout(self) -> Hashable:
        """Equal for examples that one `TrainingData` can hold."""
        rows = (table[0] for table in self.tables)
        return self.room, *(tuple(np.shape(x)) for x in (*rows, *tf.nest.flatten(self.facts)))


class TrainingData:
    """Holds `Examples`, and the noise of a seed."""

    def __init__(self, examples: Examples, seed: int) -> None:
        def variable(value: Any) -> tf.Variable:
            return tf.Variable(value, trainable=False)

        self.count = variable(0)
        self.facts = tf.nest.map_structure(variable, examples.facts)
        self._tables = [
            variable(tf.zeros([examples.room, *table.shape[1:]])) for table in examples.tables
        ]
        self._normals: list[NormalTable] = []
        self.load(examples, seed)

    def load(self, examples: Examples, seed: int) -> None:
        self._seed, count = seed, examples.size
        self.count.assign(count)
        tf.nest.map_structure(lambda held, new: held.assign(new), self.facts, examples.facts)
        for held, table in zip(self._tables, examples.tables, strict=True):
            held[:count].assign(table)
        for normals in self._normals:
            normals.fill(seed)

    def batch(self, size: int, seed: tf.Tensor) -> list[tf.Tensor]:
        """Draws the same rows of each table, with replacement."""
        rows = choose(size, self.count, seed)
        return [tf.gather(table, rows) for table in self._tables]

    def normal_table(self, shape: Sequence[int]) -> NormalTable:
        """Returns a table that each `load` fills again."""
        self._normals.append(NormalTable(shape, self._seed))
        return self._normals[-1]
