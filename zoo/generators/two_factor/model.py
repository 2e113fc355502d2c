"""The two-factor law behind the signature of a curve model."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.curves.served import CurveModel
from zoo.generators.curves.strips import Strip
from zoo.generators.noise import normals
from zoo.generators.paths import Simulate
from zoo.generators.two_factor.config import TwoFactorConfig
from zoo.generators.two_factor.law import Law
from zoo.market.curves import Curves
from zoo.training.monitor import Monitor


@keras.saving.register_keras_serializable(package="zoo")
class TwoFactor(CurveModel[TwoFactorConfig]):
    """Its volatility rises towards expiry, and knows neither seasons nor today's market."""

    history_length = 1
    is_martingale = True

    def __init__(self, config: dict[str, Any], *, generator: str = "", **labels: Any) -> None:
        super().__init__(TwoFactorConfig(**config), **labels)
        assets = len(self.assets)
        self.by_asset = self.fixed("by_asset", len(Law._fields) - 1, assets)
        self.root = self.fixed("root", assets, 2, 2 * assets)
        self.built = True

    def describe(self) -> dict[str, Any]:
        parameters = dict(zip(Law._fields[:4], self.by_asset.numpy().tolist(), strict=False))
        return {**super().describe(), "parameters": parameters}

    def fit_curves(self, curves: Curves, monitor: Monitor) -> None:
        *by_asset, root = Law.fit(curves, self.is_log, self.months)
        self.by_asset.assign(np.array(by_asset))
        self.root.assign(root)

    def simulator(self, strip: Strip, step: tf.Tensor) -> Simulate:
        law = Law(*tf.unstack(self.by_asset.value), *[tf.convert_to_tensor(self.root)])
        steps, factors = tf.size(step), 2 * len(self.assets)

        def simulate(rows: tf.Tensor, size: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
            days, live = strip.today(rows, keras.ops).ahead(step[:, None, None, None], keras.ops)
            loadings = live[..., None] * law.loadings(days, keras.ops)
            # A log price must lose half its variance for the price to keep its mean.
            drift = tf.reduce_sum(loadings**2, -1, True) * (self.is_log / -2)[:, None, None]
            both = tf.reshape(
                tf.concat([loadings, drift], -1), [steps, -1, self.columns, factors + 1]
            )
            noise = normals([steps, tf.size(rows), factors, size], seed)
            ones = tf.ones_like(noise[:, :, :1])
            return tf.transpose(both @ tf.concat([noise, ones], axis=2), [0, 2, 1, 3])

        return simulate


MODEL = TwoFactor
