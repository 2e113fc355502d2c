"""Settings of neural_garch."""

import dataclasses

from zoo.config import setting
from zoo.generators import config


@dataclasses.dataclass(frozen=True, kw_only=True)
class NeuralGarchConfig(config.GeneratorConfig):
    generator = "neural_garch"

    steps: int = config.steps(400)
    batch_size: int = config.batch_size(512, "Days in a training step.")
    learning_rate: float = config.learning_rate(2e-2)
    width: int = config.width(8)
    shrinkage: float = setting(
        10.0, "Penalty on the squared weights, against the total log-likelihood.", minimum=0
    )
    trend: bool = setting(
        True,
        "Let moves follow earlier ones, as far as the training data shows it. Only `drift` lets "
        "that move the mean path.",
    )
    volatility_doubt: float = setting(
        0.2, "Standard deviation of each path's own error in log volatility.", minimum=0, maximum=1
    )
    coverage: float = setting(
        0.93,
        "Share of training windows that the 90% band at the horizon is widened to cover. Bands "
        "cover less on new dates.",
        minimum=0,
        maximum=0.99,
    )
