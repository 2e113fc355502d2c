"""Timing for both sides of a contest, with the standard library alone.

`python -m tools.benchmarks.peers.timing MODULE:FUNCTION JSON` prints what the function returns,
and the clock at which it did.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable


def median_seconds(work: Callable[[], object], *, budget: float = 2.0, warm_up: int = 1) -> float:
    """Repeats `work` for about `budget` seconds, after calls that compile and fill caches."""
    for _ in range(warm_up):
        work()
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


if __name__ == "__main__":
    module, function = sys.argv[1].split(":")
    result = getattr(importlib.import_module(module), function)(**json.loads(sys.argv[2]))
    print(f"\n{json.dumps([result, time.monotonic()])}")
