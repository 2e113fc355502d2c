"""Settings of neural_garch."""

import dataclasses

from zoo.generators.config import GeneratorConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class NeuralGarchConfig(GeneratorConfig):
    generator = "neural_garch"
