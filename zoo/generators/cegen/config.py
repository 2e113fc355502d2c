"""Settings of CEGEN."""

import dataclasses

from zoo.config import setting
from zoo.generators import config


@dataclasses.dataclass(frozen=True, kw_only=True)
class CegenConfig(config.DeepConfig):
    generator = "cegen"

    steps: int = config.steps(1000)
    batch_size: int = config.batch_size(300)
    learning_rate: float = config.learning_rate(3e-3)
    width: int = config.width(32)
    layers: int = config.layers(3)
    cells: int = setting(5, "Cells that each coordinate is cut into.", minimum=1, maximum=50)
