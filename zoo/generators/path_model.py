"""What every generator's signature has, whether it is of rolled series or of whole curves."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.config import GeneratorConfig
from zoo.limits import MAX_REPLY_VALUES, MAX_STEPS
from zoo.signature import Rule, ServedModel

Settings = TypeVar("Settings", bound=GeneratorConfig)


class PathModel(ServedModel, Generic[Settings]):
    """Answers a `history` of prices with `paths` of the same columns.

    Args:
        assets: Names, in order.
        returns: `log` or `difference`, for each asset.
        rows: How many rows of prices it is trained on.
        seed: Of the first weights and of training.
    """

    kind = "generator"
    history_length: int
    columns: int

    def __init__(
        self,
        settings: Settings,
        *,
        assets: Sequence[str],
        returns: Sequence[str],
        rows: int,
        seed: int,
    ) -> None:
        super().__init__(name=settings.generator)
        self.settings = settings
        self.assets, self.returns = tuple(assets), tuple(returns)
        self.rows, self.seed = rows, seed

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

    @property
    def is_log(self) -> np.ndarray:
        return np.array(self.returns) == "log"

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
            "history": tf.TensorSpec([None, self.history_length, self.columns], tf.float32),
            "num_paths": tf.TensorSpec([], tf.int32),
            "num_steps": tf.TensorSpec([], tf.int32),
            "seed": tf.TensorSpec([], tf.int64),
        }

    def default_inputs(self) -> dict[str, int]:
        return {"num_paths": 1000, "num_steps": self.settings.horizon, "seed": 0}

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        paths, steps = inputs["num_paths"], inputs["num_steps"]
        sizes = [tf.shape(inputs["history"])[0], paths, steps, self.columns]
        values = tf.reduce_prod(tf.cast(tf.stack(sizes), tf.float64) + np.array([0.0, 0, 1, 0]))
        return [
            (paths >= 1, "num_paths must be at least 1"),
            ((steps >= 1) & (steps <= MAX_STEPS), f"num_steps must be from 1 to {MAX_STEPS:,}"),
            (
                values <= MAX_REPLY_VALUES,
                f"the reply would hold more than {MAX_REPLY_VALUES:,} prices: lower num_paths, "
                "and ask again with other seeds",
            ),
        ]
