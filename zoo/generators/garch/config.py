"""Settings of GARCH."""

import dataclasses

from zoo.generators.config import GeneratorConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class GarchConfig(GeneratorConfig):
    generator = "garch"
