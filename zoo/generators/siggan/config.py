"""Settings of SIGGAN."""

import dataclasses

from zoo.config import setting
from zoo.generators import config


@dataclasses.dataclass(frozen=True, kw_only=True)
class SigganConfig(config.DeepConfig):
    generator = "siggan"

    steps: int = config.steps(800)
    batch_size: int = config.batch_size(128, "Pasts in a training step.")
    learning_rate: float = config.learning_rate(5e-3)
    width: int = config.width(50)
    layers: int = config.layers(3, "Residual blocks.")
    futures: int = setting(32, "Futures drawn from each past.", minimum=2, maximum=4096)
    past_steps: int = setting(3, "Moves that the network sees.", minimum=2, maximum=20)
    future_steps: int = setting(3, "Moves that the loss sees.", minimum=2, maximum=20)
    depth: int = setting(2, "Depth of the signatures.", minimum=2, maximum=6)
    signed_assets: int = setting(
        6,
        "The most assets in one signature, whose size grows with a power of their number. More are "
        "signed in groups, in the order of `columns`.",
        minimum=1,
    )
    join_moves: bool = setting(True, "Join the moves to their running total before signing.")
