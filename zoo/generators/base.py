"""What every generator shares: the signature, and the way between prices and scaled moves.

Inside a generator, moves are laid out as `[steps, assets, paths]`. With paths last, each small
product and each elementwise op runs over contiguous memory, about twice as fast as batch-first.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.config import GeneratorConfig
from zoo.generators.windows import prices_from
from zoo.limits import MAX_REPLY_VALUES, MAX_STEPS
from zoo.signature import Rule, ServedModel, Tensors
from zoo.training.monitor import Monitor
from zoo.training.seeds import seed_stream

Settings = TypeVar("Settings", bound=GeneratorConfig)

YEAR = 252
# exp of more than this could overflow float32.
_LARGEST_LOG_MOVE = 60.0
# Paths are drawn in pieces of about this many path-steps, which stay in the processor's cache.
_PIECE = 2**16


class Generator(ServedModel, Generic[Settings]):
    """A model of daily moves, each divided by its asset's root mean square in training.

    A subclass implements `create`, `learn` and `simulate`. If it looks further back than today's
    price it also sets `history_length` in `create`, and implements `condition`.

    Args:
        config: The fields of `config_class`.
        assets: Names, in order.
        returns: `log` or `difference`, for each asset.
        rows: How many rows of prices it is trained on.
        seed: Of the first weights and of training.
    """

    kind = "generator"
    config_class: ClassVar[type[Any]]

    def __init__(
        self,
        config: dict[str, Any],
        *,
        assets: Sequence[str],
        returns: Sequence[str],
        rows: int,
        seed: int,
    ) -> None:
        super().__init__(name=self.config_class.generator)
        self.settings: Settings = self.config_class(**config)
        self.assets, self.returns = tuple(assets), tuple(returns)
        self.rows, self.seed = rows, seed
        self.history_length = 1
        self.scale = self.fixed("scale", len(assets))
        self.create(len(assets), seed_stream(seed, "weights"))
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {
            "config": self.settings.to_dict(),
            "assets": list(self.assets),
            "returns": list(self.returns),
            "rows": self.rows,
            "seed": self.seed,
        }

    def fixed(self, name: str, *shape: int) -> keras.Variable:
        """Adds a weight that is fitted directly, not by gradient."""
        return self.add_weight(name=name, shape=shape, initializer="zeros", trainable=False)

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        """Adds the layers and weights."""
        raise NotImplementedError

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        """Trains on scaled moves, `[days, assets]`."""
        raise NotImplementedError

    def condition(self, past: tf.Tensor) -> tf.Tensor:
        """Sums up scaled moves `[history_length - 1, assets, B]` as a state `[k, assets, B]`."""
        return past

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """Draws scaled moves `[steps, assets, paths]` from states `[k, assets, paths]`."""
        raise NotImplementedError

    def fit_moves(self, moves: np.ndarray, monitor: Monitor) -> None:
        scale = np.sqrt(np.mean(np.square(moves), axis=0))
        self.scale.assign(scale)
        self.learn((moves / scale).astype(np.float32), monitor)

    def describe(self) -> dict[str, Any]:
        return {
            "generator": self.settings.generator,
            "assets": list(self.assets),
            "returns": list(self.returns),
            "history_length": self.history_length,
            "horizon": self.settings.horizon,
            "jump_filter": self.settings.jump_filter,
            "limits": {"num_steps": MAX_STEPS, "reply_values": MAX_REPLY_VALUES},
        }

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        return {
            "history": tf.TensorSpec([None, self.history_length, len(self.assets)], tf.float32),
            "num_paths": tf.TensorSpec([], tf.int32),
            "num_steps": tf.TensorSpec([], tf.int32),
            "seed": tf.TensorSpec([], tf.int64),
        }

    def example_inputs(self) -> dict[str, Any]:
        shape = (1, self.history_length - 1, len(self.assets))
        scale = self.scale.numpy()
        moves = np.random.default_rng(0).standard_normal(shape) * scale
        start = np.where(self.is_log, 50.0, 50 * scale)
        history = prices_from(moves, start, self.returns).astype(np.float32)
        return {"history": history, "num_paths": 2, "num_steps": 5, "seed": 1}

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        history, paths, steps = inputs["history"], inputs["num_paths"], inputs["num_steps"]
        sizes = [tf.shape(history)[0], paths, steps, len(self.assets)]
        values = tf.reduce_prod(tf.cast(tf.stack(sizes), tf.float64) + np.array([0.0, 0, 1, 0]))
        return [
            (paths >= 1, "num_paths must be at least 1"),
            ((steps >= 1) & (steps <= MAX_STEPS), f"num_steps must be from 1 to {MAX_STEPS:,}"),
            (
                values <= MAX_REPLY_VALUES,
                f"the reply would hold more than {MAX_REPLY_VALUES:,} prices: lower num_paths, "
                "and ask again with other seeds",
            ),
            (
                tf.reduce_all((history > 0) | ~self.is_log),
                "history must be positive for assets with log returns: for prices that reach "
                "zero, train with --returns=difference",
            ),
        ]

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        history = tf.transpose(inputs["history"], [1, 2, 0])
        num_paths, steps = inputs["num_paths"], inputs["num_steps"]
        state = self.condition(self._scaled_moves(history))
        batch = tf.shape(history)[2]
        total = batch * num_paths
        size = tf.maximum(_PIECE // tf.maximum(steps, self.settings.horizon), 512)
        count = (total + size - 1) // size
        width = (steps + 1) * len(self.assets)

        def draw(index: tf.Tensor, reply: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            paths = tf.range(index * size, tf.minimum((index + 1) * size, total))
            rows = paths // num_paths
            # The low half of the second word is left for a model's own substreams.
            seed = tf.stack([inputs["seed"], tf.cast(index, tf.int64) * 2**32])
            moves = self.simulate(tf.gather(state, rows, axis=2), steps, seed)
            prices = self._prices(moves, tf.gather(history[-1], rows, axis=1))
            # A matrix is transposed twice as fast as three axes.
            by_path = tf.transpose(tf.reshape(prices, [width, -1]))
            return index + 1, tf.raw_ops.InplaceUpdate(x=reply, i=paths, v=by_path)

        # Joining the pieces would double the memory, and a scatter copies the whole reply.
        blank = tf.raw_ops.Empty(shape=[total, width], dtype=tf.float32)
        _, reply = tf.while_loop(lambda i, _: i < count, draw, (0, blank), parallel_iterations=4)
        return {"paths": tf.reshape(reply, [batch, num_paths, steps + 1, len(self.assets)])}

    @property
    def is_log(self) -> np.ndarray:
        return np.array(self.returns) == "log"

    def _scaled_moves(self, history: tf.Tensor) -> tf.Tensor:
        before, after = history[:-1], history[1:]
        moves = tf.where(self.is_log[:, None], tf.math.log(after / before), after - before)
        return tf.clip_by_value(moves / self.scale[:, None], -1e6, 1e6)

    def _prices(self, moves: tf.Tensor, today: tf.Tensor) -> tf.Tensor:
        total = _running_total(moves) * self.scale[:, None]
        if not self.is_log.any():
            return today + total
        grown = today * tf.exp(tf.clip_by_value(total, -_LARGEST_LOG_MOVE, _LARGEST_LOG_MOVE))
        return grown if self.is_log.all() else tf.where(self.is_log[:, None], grown, today + total)


def _running_total(moves: tf.Tensor) -> tf.Tensor:
    """Sums over steps, from a first row of zeros."""
    steps = tf.shape(moves)[0]

    def by_product() -> tf.Tensor:
        earlier = tf.cast(tf.range(steps + 1)[:, None] > tf.range(steps), tf.float32)
        return tf.tensordot(earlier, moves, 1)

    # On short paths a triangular product is several times faster than TensorFlow's cumsum.
    return tf.cond(
        steps <= 128, by_product, lambda: tf.cumsum(tf.pad(moves, [[1, 0], [0, 0], [0, 0]]))
    )


def normals(shape: Sequence[int | tf.Tensor], seed: tf.Tensor, stream: int = 0) -> tf.Tensor:
    """Draws for `simulate`. Each `stream` is independent of the others."""
    return tf.random.stateless_normal(shape, seed + tf.constant([0, stream], seed.dtype))
