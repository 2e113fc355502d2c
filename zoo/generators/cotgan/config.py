"""Settings of COTGAN."""

import dataclasses

from zoo.config import setting
from zoo.generators import config


@dataclasses.dataclass(frozen=True, kw_only=True)
class CotganConfig(config.DeepConfig):
    generator = "cotgan"

    steps: int = config.steps(2500)
    batch_size: int = config.batch_size(64, "Paths in each of two real and two generated batches.")
    learning_rate: float = config.learning_rate(6e-3)
    width: int = config.width(32)
    noise: int = setting(
        10,
        "Noise values a step, and as many a path; at least one an asset.",
        minimum=1,
        maximum=512,
    )
    blur: float = setting(
        0.03, "Sinkhorn's epsilon, as a share of the mean cost between real windows.", minimum=1e-4
    )
    sinkhorn_iterations: int = setting(100, "Iterations of Sinkhorn.", minimum=1, maximum=10_000)
    martingale_weight: float = setting(10.0, "Weight of the critics' penalty.", minimum=0)
