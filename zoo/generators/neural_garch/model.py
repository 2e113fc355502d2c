"""neural_garch: the volatility filter, corrected by a network and driven by resampled days."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.filtering.filter import VolatilityFilter, memory
from zoo.generators.filtering.market import Market
from zoo.generators.fitting import train
from zoo.generators.matrices import correlation
from zoo.generators.neural_garch.config import NeuralGarchConfig
from zoo.generators.neural_garch.legacy import LegacyFilter
from zoo.generators.neural_garch.networks import NeuralForecaster
from zoo.generators.resampled.model import Resampled
from zoo.training.monitor import Monitor


@keras.saving.register_keras_serializable(package="zoo")
class NeuralGarch(Resampled):
    """Learns the filter's volatility, and under `drift` the expected move, by likelihood."""

    config_class = NeuralGarchConfig
    settings: NeuralGarchConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        super().create(assets, seeds)
        config, trend = self.settings, self.settings.drift and self.settings.trend
        self.forecaster = NeuralForecaster(assets, config.width, seeds, trend, legacy=self.legacy)

    def forecast(self, market: Market) -> tf.Tensor:
        return self.forecaster.call(market)

    def create_filter(self) -> VolatilityFilter | LegacyFilter:
        config, assets, days = self.settings, self.columns, memory(self.rows)
        if self.legacy:
            return LegacyFilter(self.forecaster, self.fixed, assets, days, config)
        return VolatilityFilter(
            self.forecaster,
            assets=assets,
            days=days,
            horizon=config.horizon,
            drift=config.drift,
            volatility_of_volatility=config.volatility_doubt,
        )

    def learn_forecaster(self, market: Market, following: np.ndarray, monitor: Monitor) -> None:
        from zoo.generators.neural_garch import likelihood  # Sampling does not need TFP.

        # Drawn slightly towards none, so that it can always be inverted.
        identity = np.eye(len(following))
        peers = 0.999 * (correlation(market.surprise.numpy().T) - identity)
        self.forecaster.peers.assign(peers / np.maximum(np.abs(peers).sum(1, keepdims=True), 0.5))
        examples = likelihood.examples(market, following, identity + peers)
        train(self, likelihood.phases, examples, monitor)


MODEL = NeuralGarch
