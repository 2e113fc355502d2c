"""Any generator inside the curve layer."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.generators import GENERATORS, model_class
from zoo.generators.config import DeepConfig, GeneratorConfig
from zoo.generators.curves.fitting import WARM_UP, fit_layer
from zoo.generators.curves.layer import HISTORY_LENGTH, MONTH, CurveLayer, Today
from zoo.generators.curves.served import CurveModel
from zoo.generators.curves.strips import REACH, Profile, Strip
from zoo.generators.filtering.market import Market
from zoo.generators.filtering.tails import Tails
from zoo.generators.noise import normals, substream
from zoo.generators.paths import Simulate
from zoo.generators.residuals import ResidualPool
from zoo.market.curves import Curves
from zoo.training.monitor import Monitor

# What a deep generator learns, for each commodity and in all.
_FACTORS, _MOST_FACTORS = 3, 12
# Drawn to see the tails of its factors.
_WINDOWS = 16_000
_MATRICES = ("size", "correlation", "rotation")


@keras.saving.register_keras_serializable(package="zoo")
class Layered(CurveModel[GeneratorConfig]):
    """The layer turns curves into factors, which `generator` takes for the moves of its assets.

    A deep one learns the leading factors, which get the real tails. The rest are resampled days.
    """

    history_length = HISTORY_LENGTH

    def __init__(self, config: dict[str, Any], *, generator: str, **labels: Any) -> None:
        super().__init__(GENERATORS[generator](**config), **labels)
        assets, count, days = len(self.assets), self.columns, self.rows - WARM_UP
        self.by_days = self.fixed("by_days", 2, assets, REACH)
        self.by_month = self.fixed("by_month", 2, assets, 12)
        self.size = self.fixed("size", count)
        self.correlation = self.fixed("correlation", count, count)
        self.rotation = self.fixed("rotation", count, count)
        is_deep = isinstance(self.settings, DeepConfig)
        self.learned = min(_FACTORS * assets, _MOST_FACTORS, count) if is_deep else count
        self.generator = model_class(generator)(
            config,
            assets=[f"factor {number}" for number in range(self.learned)],
            returns=["difference"] * self.learned,
            rows=days + 1,
            seed=self.seed,
            filtered=False,
        )
        self.tails = Tails(self.learned, self.settings.horizon) if is_deep else None
        self.rest = ResidualPool(days, count - self.learned) if count > self.learned else None
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "generator": self.settings.generator}

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "volatility_filter": True}

    def fit_curves(self, curves: Curves, monitor: Monitor) -> None:
        def learn(market: Market, following: np.ndarray) -> np.ndarray:
            market = Market(*(tf.constant(values.T) for values in market))
            self.generator.learn_forecaster(market, following.T, monitor)
            return self.generator.forecast(market).numpy().T

        layer, factors = fit_layer(curves, self.is_log, self.months, learn)
        self.by_days.assign([layer.outright.by_days, layer.spread.by_days])
        self.by_month.assign([layer.outright.by_month, layer.spread.by_month])
        for name in _MATRICES:
            getattr(self, name).assign(getattr(layer, name))
        leading = factors[:, : self.learned]
        self.generator.fit_moves(leading, monitor)
        if self.tails:
            self.tails.fit(self.generator.draw_windows(leading, _WINDOWS), leading)
        if self.rest:
            self.rest.fill(factors[:, self.learned :], self.seed)

    def simulator(self, strip: Strip, step: tf.Tensor) -> Simulate:
        outright, spread = (Profile(self.by_days[part], self.by_month[part]) for part in (0, 1))
        fitted = {name: tf.convert_to_tensor(getattr(self, name)) for name in _MATRICES}
        layer = CurveLayer(outright, spread, self.is_log, **fitted, xp=keras.ops)
        today, steps = layer.today(strip, self._forecast), tf.size(step)
        # The layer has taken today's market out, so the generator starts from an ordinary past.
        signs = np.random.default_rng(0).choice([-1, 1], (self.generator.lags, self.learned, 1))
        state = self.generator.condition(tf.constant(signs, tf.float32))

        def simulate(rows: tf.Tensor, size: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
            groups = tf.size(rows)
            factors = self._factors(tf.tile(state, [1, 1, groups * size]), steps, seed)
            factors = tf.reshape(factors, [steps, self.columns, groups, size])
            shape = [(steps + MONTH - 1) // MONTH, groups, len(self.assets), self.months, size]
            moves = layer.moves(
                strip.today(rows, keras.ops),
                Today(*(tf.gather(each, rows) for each in today)),
                tf.transpose(factors, [0, 2, 1, 3]),
                normals(shape, seed, 1),
            )
            return tf.transpose(moves, [0, 2, 3, 1, 4])

        return simulate

    def _factors(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """Draws `[steps, n, paths]`."""
        if not self.tails:
            return self.generator.simulate(state, steps, seed)
        horizon, paths = self.settings.horizon, tf.shape(state)[2]
        drawn = self.generator.simulate(state, (steps + horizon - 1) // horizon * horizon, seed)
        windows = self.tails.call(tf.reshape(drawn, [-1, horizon, self.learned, paths]))
        leading = tf.reshape(windows, [-1, self.learned, paths])[:steps]
        if not self.rest:
            return leading
        rest = self.rest.draw(steps, paths, substream(seed, 2))
        return tf.concat([leading, tf.transpose(rest, [0, 2, 1])], axis=1)

    def _forecast(self, market: Market) -> tf.Tensor:
        """Takes and gives `[B, assets, parts]`."""
        parts = Market(*(tf.transpose(tf.reshape(each, [-1, self.columns])) for each in market))
        return tf.reshape(tf.transpose(self.generator.forecast(parts)), tf.shape(market.fast))


MODEL = Layered
