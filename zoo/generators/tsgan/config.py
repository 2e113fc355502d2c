"""Settings of TSGAN."""

import dataclasses

from zoo.config import setting
from zoo.generators import config


@dataclasses.dataclass(frozen=True, kw_only=True)
class TsganConfig(config.DeepConfig):
    generator = "tsgan"

    steps: int = config.steps(400, "Steps in each of the three phases.")
    batch_size: int = config.batch_size(128)
    learning_rate: float = config.learning_rate(3e-3)
    width: int = config.width(24)
    layers: int = config.layers(2, "GRU layers in a network. The supervisor has one fewer, or one.")
    moment_weight: float = setting(100.0, "Weight of the moment loss.", minimum=0)
