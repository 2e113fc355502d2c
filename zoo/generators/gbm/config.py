"""Settings of GBM."""

import dataclasses

from zoo.generators.config import GeneratorConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class GbmConfig(GeneratorConfig):
    generator = "gbm"
