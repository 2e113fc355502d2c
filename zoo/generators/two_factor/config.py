"""Settings of two_factor."""

import dataclasses

from zoo.generators.config import GeneratorConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class TwoFactorConfig(GeneratorConfig):
    generator = "two_factor"
