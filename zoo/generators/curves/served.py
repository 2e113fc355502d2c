"""The signature of every model of whole curves."""

from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.curves.strips import Strip
from zoo.generators.path_model import PathModel, Settings
from zoo.generators.paths import Simulate, draw_prices
from zoo.market.curves import Curves
from zoo.signature import Rule, Tensors
from zoo.training.monitor import Monitor


class CurveModel(PathModel[Settings]):
    """Has a column for each of the first `months` contracts of each commodity in turn.

    A subclass implements `fit_curves` and `simulator`.
    """

    # Whether its own law keeps the mean at today's price, so that its paths need no centring.
    is_martingale: ClassVar[bool] = False

    def __init__(self, settings: Settings, *, months: int, **labels: Any) -> None:
        super().__init__(settings, **labels)
        self.months, self.columns = months, len(self.assets) * months

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "months": self.months}

    def fit_curves(self, curves: Curves, monitor: Monitor) -> None:
        raise NotImplementedError

    def simulator(self, strip: Strip, step: tf.Tensor) -> Simulate:
        """Returns what draws each contract's moves over the steps of these numbers, from 0."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "months": self.months, "drift": False, "mends_history": True}

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        return {
            **super().input_specs(),
            "days_left": tf.TensorSpec([None, self.columns], tf.int32),
            "front_month": tf.TensorSpec([None, len(self.assets)], tf.int32),
        }

    def example_inputs(self) -> dict[str, Any]:
        shape, random = (1, self.history_length, len(self.assets)), np.random.default_rng(0)
        moves = random.normal(0, 1e-2, (*shape, 1)) + random.normal(0, 1e-3, (*shape, self.months))
        return {
            "history": np.float32(50 * np.exp(moves.cumsum(axis=1))).reshape(*shape[:2], -1),
            "num_paths": 2,
            "num_steps": 5,
            "seed": 1,
            "days_left": np.tile(np.int32(3 + 21 * np.arange(self.months)), (1, len(self.assets))),
            "front_month": np.ones((1, len(self.assets)), np.int32),
        }

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        month, strip = inputs["front_month"], self._strip(inputs)
        is_positive = tf.reduce_any(strip.prices[:, -1] > 0, axis=2)
        return [
            *super().rules(**inputs),
            (tf.reduce_all((month >= 1) & (month <= 12)), "front_month must be from 1 to 12"),
            (tf.reduce_all(strip.days_left >= 0), "days_left must be 0 or more"),
            (
                tf.reduce_all(is_positive | ~self.is_log),
                "today's history must be positive for some contract of each asset with log returns",
            ),
        ]

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        strip, is_log = self._strip(inputs), np.repeat(self.is_log, self.months)
        today = inputs["history"][:, -1]
        bases = tf.where(is_log, tf.reshape(strip.bases(keras.ops), tf.shape(today)), today)
        paths = draw_prices(
            self.simulator(strip, tf.range(inputs["num_steps"])),
            tf.transpose(bases),
            scale=tf.ones([1]),
            is_log=is_log,
            centred=not self.is_martingale,
            of_curves=True,
            horizon=self.settings.horizon,
            **{name: inputs[name] for name in ("num_paths", "num_steps", "seed")},
        )
        # A price below zero moves by as much as its base does.
        shift = (today - bases)[:, None, None]
        return {"paths": tf.cond(tf.reduce_any(shift != 0), lambda: paths + shift, lambda: paths)}

    def _strip(self, inputs: Tensors) -> Strip:
        contracts = [len(self.assets), self.months]
        return Strip(
            tf.reshape(inputs["history"], [-1, self.history_length, *contracts]),
            tf.reshape(inputs["days_left"], [-1, *contracts]),
            (inputs["front_month"][..., None] + tf.range(self.months) - 1) % 12,
        )
