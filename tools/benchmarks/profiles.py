"""Where our side of a contest spends one core's time, from samples by Linux's `perf`.

TensorFlow's own profiler makes some of XLA's products ten times slower, and so cannot tell.
"""

import re
import subprocess
import tempfile
from collections import Counter
from typing import Any

from tools.benchmarks.contest import Contest, run_process, side_command, timing

# Every side ends on at least this many seconds of its timed work, long after it compiled.
_STEADY_SECONDS = 1.8
# The first pattern to match a sample's library and symbol names its kind.
KINDS = {
    "products": r"gemm|ynn::(dot|transpose|interleave)|TensorContraction",
    "random": r"Philox|sincosf|logf",
    "memory": r"kernel\.kallsyms|memmove|memset|TensorBlockIO|TensorChipping|HandleCopies|Gather",
    "elementwise": r"\[JIT\]|Eigen::.*Tensor|ynn::sum|_multiarray_umath",
    "dispatch": r"",
}


def profile(contest: Contest, size: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        samples = f"{folder}/samples"
        record = ["perf", "record", "-e", "cpu-clock", "-k", "monotonic", "-F", 2000, "-o", samples]
        # oneDNN then names the products that it compiles, which would pass for XLA's own code.
        side = ["env", "ONEDNN_JIT_PROFILE=2", *side_command(contest, contest.ours, size, 1)]
        seconds, end = timing(run_process([*record, "--no-buildid", "--", *side], threads=1))
        report = ["perf", "report", "-i", samples, "--stdio", "--quiet", "--sort=dso,symbol"]
        steady = f"--time={end - _STEADY_SECONDS:.3f},{end:.3f}"
        lines = subprocess.check_output([*report, "--show-nr-samples", steady], text=True)
    counts: Counter[str] = Counter()
    for count, place in re.findall(r"%\s+(\d+)\s+(.*)", lines):
        counts[next(kind for kind in KINDS if re.search(KINDS[kind], place))] += int(count)
    shares = {f"{kind}, %": 100 * counts[kind] / counts.total() for kind in KINDS}
    return {"work": contest.work, "size": size, "one core, ms": 1000 * seconds, **shares}
