"""Times one piece of work here and in a peer, each in a fresh process, with its peak memory."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from trainers.flags import SHIPPED
from trainers.runtime import THREAD_VARIABLES, available_cores


@dataclasses.dataclass(frozen=True)
class Contest:
    """Each side is `MODULE:FUNCTION`, taking `size`, `threads` and `options`, giving seconds.

    Attributes:
        peers: By name; the fastest counts. Those under `peers/` run in the peers' environment.
        target: How many times faster we aim to be.
        process_a_core: Run one single-threaded process on each core and add up their rates, in
            place of the better of one thread and all.
        peer_settings: Environment variables for the peers, as `NAME=VALUE`.
        rounds: The sides take this many turns, and each keeps its best. On a shared host one
            process can be twice as slow as the next.
    """

    work: str
    ours: str
    peers: Mapping[str, str]
    target: float
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    process_a_core: bool = False
    peer_settings: Sequence[str] = ()
    rounds: int = 1


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: str = ""


def run_process(command: Sequence[Any], *, threads: int = 0, fails: bool = False) -> Run:
    """Returns a command's wall time, the peak memory of its largest process, and its output."""
    environment = {
        name: value for name, value in os.environ.items() if name not in THREAD_VARIABLES
    }
    environment |= dict.fromkeys(THREAD_VARIABLES, str(threads)) if threads else {}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)], cwd=SHIPPED, env=environment, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        out.seek(0)
        err.seek(0)
        if bool(status) != fails:
            raise RuntimeError(f"{command} ended with status {status}:\n{err.read()[-3000:]}")
        return Run(seconds, usage.ru_maxrss / 1024, out.read())


def hold(contest: Contest, sizes: Sequence[str], peer_python: str) -> Iterator[dict[str, Any]]:
    """Yields a row for each size. Where all cores won at one size, they take the next too."""
    cores, sides = available_cores(), [contest.ours, *contest.peers.values()]
    choices = {side: {1} if contest.process_a_core else {1, cores} for side in sides}
    for size in sizes:
        runs: dict[str, list[tuple[Run, int]]] = {side: [] for side in sides}
        for side in sides * contest.rounds:
            runs[side] += [
                (_measure(contest, side, size, n, peer_python), n) for n in choices[side]
            ]
        best = {side: min(runs[side]) for side in sides}
        choices = {side: {n for n in choices[side] if n >= best[side][1]} for side in sides}
        peers = {name: best[side][0] for name, side in contest.peers.items()}
        yield _row(contest, size, best[contest.ours][0], peers)


def _row(contest: Contest, size: str, ours: Run, peers: dict[str, Run]) -> dict[str, Any]:
    peer = min(peers, key=lambda name: peers[name].seconds)
    return {
        "work": contest.work,
        "size": size,
        "ours, ms": 1000 * ours.seconds,
        "ours, MB": ours.peak_mb,
        "peer": peer,
        "peer, ms": 1000 * peers[peer].seconds,
        "peer, MB": peers[peer].peak_mb,
        "times faster": peers[peer].seconds / ours.seconds,
        "target": contest.target,
    }


def side_command(
    contest: Contest, side: str, size: str, threads: int, python: str = sys.executable
) -> list[str]:
    arguments = json.dumps({"size": size, "threads": threads, **contest.options})
    return [python, "-m", "tools.benchmarks.peers.timing", side, arguments]


def timing(run: Run) -> list[float]:
    """Returns a side's seconds, and the monotonic clock when it finished."""
    return json.loads(run.output.splitlines()[-1])


def _measure(contest: Contest, side: str, size: str, threads: int, peer_python: str) -> Run:
    python = peer_python if side.startswith("tools.benchmarks.peers.") else sys.executable
    settings = () if side == contest.ours else contest.peer_settings
    command = ["env", *settings, *side_command(contest, side, size, threads, python)]
    count = available_cores() if contest.process_a_core else 1
    with ThreadPoolExecutor(count) as pool:
        runs = list(pool.map(lambda _: run_process(command, threads=threads), range(count)))
    rate = sum(1 / timing(run)[0] for run in runs)
    return Run(1 / rate, sum(run.peak_mb for run in runs))
