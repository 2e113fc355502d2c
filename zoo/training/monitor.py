"""Where a training run keeps its checkpoints and logs, and who hears of its progress."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

Curves = dict[str, list[float]]


@dataclasses.dataclass
class Monitor:
    """Watches the phases of one training run. The default keeps nothing on disk.

    Attributes:
        directory: Holds `checkpoints/` and `logs/`. Training resumes from what it finds there,
            so a folder serves one combination of data, settings and seed.
        progress: Called with the phase, the steps done, the steps in all and the latest losses.
        checkpoint_seconds: The most work that a killed run loses.
        curves: Filled by training: for each phase, `step` and the mean of each loss.
    """

    directory: Path | None = None
    progress: Callable[[str, int, int, dict[str, float]], None] | None = None
    checkpoint_seconds: float = 5.0
    curves: dict[str, Curves] = dataclasses.field(default_factory=dict)
