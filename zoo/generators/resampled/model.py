"""The volatility filter with no network: the baseline that shows what a network adds."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import tensorflow as tf

from zoo.generators.base import Generator
from zoo.generators.config import FilteredConfig
from zoo.generators.filtering.filter import memory
from zoo.generators.resampled.config import ResampledConfig
from zoo.generators.residuals import ResidualPool
from zoo.training.monitor import Monitor


class Resampled(Generator[FilteredConfig]):
    """Drives the filter by whole days of its own residuals, drawn with replacement."""

    config_class: ClassVar[type[FilteredConfig]] = ResampledConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        self.pool = ResidualPool(self.rows - 1 - self.filtered * memory(self.rows), assets)

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        self.pool.fill(moves, self.seed)

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        return tf.transpose(self.pool.draw(steps, tf.shape(state)[2], seed), [0, 2, 1])


MODEL = Resampled
