"""Progress bars on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from tqdm import tqdm


def bar(description: str, total: int, *, unit: str, initial: int = 0) -> tqdm:
    """Returns a bar that redraws rarely when it writes to a log."""
    seconds = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        desc=description, total=total, unit=unit, initial=initial, mininterval=seconds, delay=0.01
    )


@contextlib.contextmanager
def progress_bars(name: str) -> Iterator[Callable[[str, int, int, dict[str, float]], None]]:
    """Yields a `Monitor.progress` that shows a bar for each phase of training."""
    bars: dict[str, tqdm] = {}

    def show(phase: str, done: int, total: int, losses: dict[str, float]) -> None:
        if phase not in bars:
            label = name if phase == name else f"{name}: {phase}"
            bars[phase] = stack.enter_context(bar(label, total, unit="step", initial=done))
        bars[phase].set_postfix(losses, refresh=False)
        bars[phase].update(done - bars[phase].n)
        if done == total:
            bars.pop(phase).close()

    with contextlib.ExitStack() as stack:
        yield show
