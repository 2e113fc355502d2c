"""Stages on each executor: order, failure, resuming, and workers that die."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT
from trainers.executor import ClusterConfig, open_executor
from trainers.stages import Stage, run_stages
from zoo.errors import UserError


def add(inputs, amount, log):
    with log.open("a") as file:
        file.write(f"{amount} ")
    if amount < 0:
        raise UserError("It is negative.")
    return amount + sum(inputs.values())


def outcomes(stages, folder):
    with ThreadPoolExecutor(1) as executor:
        return {o.name: o.error or o.result for o in run_stages(stages, executor, folder)}


def test_a_failure_stops_only_what_needs_it_and_a_second_run_repeats_only_that(tmp_path):
    log = tmp_path / "log"

    def stages(second):
        return [
            Stage("a", add, ({}, 1, log)),
            Stage("b", add, ({}, second, log)),
            Stage("after a", add, (10, log), needs=("a",)),
            Stage("after b", add, (20, log), needs=("b",)),
            Stage("after both", add, (30, log), needs=("a", "b")),
        ]

    assert outcomes(stages(-2), tmp_path) == {
        "a": 1,
        "b": "It is negative.",
        "after a": 11,
        "after b": "It needs b, which failed.",
        "after both": 31,
    }
    log.unlink()
    assert outcomes(stages(2), tmp_path)["after both"] == 33
    assert sorted(log.read_text().split()) == ["2", "20", "30"]


def test_a_local_worker_that_dies_is_a_clear_error():
    with (
        pytest.raises(UserError, match="same command to resume"),
        open_executor(ClusterConfig(workers=1), threads=1) as executor,
    ):
        executor.submit(signal.raise_signal, signal.SIGKILL).result()


def test_workers_do_not_outlive_a_killed_parent():
    script = """
import os, signal
from trainers.executor import ClusterConfig, open_executor
with open_executor(ClusterConfig(workers=1), threads=1) as executor:
    print(executor.submit(os.getpid).result(), flush=True)
    signal.raise_signal(signal.SIGKILL)
"""
    # The worker holds the pipe open, so this returns only once the worker has gone.
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, timeout=60
    )
    assert result.returncode == -signal.SIGKILL
    assert int(result.stdout) != os.getpid()
