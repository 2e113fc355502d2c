"""What the paper's four generators share: recolouring, and chaining windows of fixed length."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
import tensorflow as tf

from zoo.generators.base import Generator, normals
from zoo.generators.config import DeepConfig
from zoo.generators.matrices import transport_map
from zoo.generators.windows import overlapping
from zoo.training.monitor import Monitor
from zoo.training.seeds import derive_seed

Settings = TypeVar("Settings", bound=DeepConfig)

_RECOLOUR_STEPS = 400_000


class DeepGenerator(Generator[Settings]):
    """A network's moves, then a linear map that corrects their mean and covariance.

    Adversarial and transport losses leave errors of tens of per cent in the daily variance,
    which is what option prices and hedges depend on most. The map removes them in closed form.
    """

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        self.colour = self.fixed("colour", assets, assets)
        self.shift = self.fixed("shift", assets, 1)
        self.colour.assign(np.eye(assets))

    def network_moves(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """As `simulate`, before recolouring."""
        raise NotImplementedError

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        return tf.matmul(self.colour, self.network_moves(state, steps, seed)) + self.shift

    def fit_moves(self, moves: np.ndarray, monitor: Monitor) -> None:
        super().fit_moves(moves, monitor)
        if self.settings.recolour:
            self._recolour(moves / self.scale.numpy())

    def _recolour(self, moves: np.ndarray) -> None:
        horizon, past = self.settings.horizon, self.history_length - 1
        windows = overlapping(moves, past + horizon)
        rows = np.arange(max(len(windows), _RECOLOUR_STEPS // horizon)) % len(windows)
        state = self.condition(tf.constant(windows[rows, :past].transpose(1, 2, 0), tf.float32))
        seed = tf.constant([derive_seed(self.seed, "recolour"), 0], tf.int64)
        drawn = tf.function(self.network_moves, autograph=False)(state, tf.constant(horizon), seed)
        generated = drawn.numpy().transpose(1, 0, 2).reshape(len(self.assets), -1).astype(float)
        real = windows[:, past:].reshape(-1, len(self.assets)).T
        colour = transport_map(np.atleast_2d(np.cov(generated)), np.atleast_2d(np.cov(real)))
        self.colour.assign(colour)
        self.shift.assign((real.mean(axis=1) - colour @ generated.mean(axis=1))[:, None])


class WindowGenerator(DeepGenerator[Settings]):
    """Turns noise into one window of `horizon` moves. Longer paths chain independent windows."""

    noise_size: int

    def window(self, noise: tf.Tensor) -> tf.Tensor:
        """Maps normals `[steps, noise_size, paths]` to the first `steps` moves of a window."""
        raise NotImplementedError

    def learn_windows(self, windows: np.ndarray, monitor: Monitor) -> None:
        """Trains on scaled moves, `[windows, horizon, assets]`."""
        raise NotImplementedError

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        self.learn_windows(overlapping(moves, self.settings.horizon), monitor)

    def network_moves(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        length = tf.minimum(steps, self.settings.horizon)
        count, paths, assets = (steps + length - 1) // length, tf.shape(state)[2], len(self.assets)
        moves = self.window(normals([length, self.noise_size, count * paths], seed))
        chained = tf.transpose(tf.reshape(moves, [length, assets, count, paths]), [2, 0, 1, 3])
        return tf.reshape(chained, [-1, assets, paths])[:steps]
