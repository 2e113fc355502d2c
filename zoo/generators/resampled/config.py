"""Settings of the filter on resampled days."""

import dataclasses

from zoo.generators.config import FilteredConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class ResampledConfig(FilteredConfig):
    generator = "resampled"
