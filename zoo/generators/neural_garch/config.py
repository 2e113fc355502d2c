"""Settings of neural_garch."""

import dataclasses

from zoo.config import setting
from zoo.generators import config


@dataclasses.dataclass(frozen=True, kw_only=True)
class NeuralGarchConfig(config.FilteredConfig):
    generator = "neural_garch"

    steps: int = config.steps(400)
    batch_size: int = config.batch_size(512, "Days in a training step.")
    learning_rate: float = config.learning_rate(2e-2)
    width: int = config.width(8)
    shrinkage: float = setting(
        10.0, "Penalty on the squared weights, against the total log-likelihood.", minimum=0
    )
    trend: bool = setting(True, "Under `drift`, let the expected move follow recent moves.")
    volatility_doubt: float = setting(
        0.2, "Standard deviation of each path's own error in log volatility.", minimum=0, maximum=1
    )
