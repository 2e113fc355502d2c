"""Shared by the tests: running a command, and finding the real market data."""

import importlib.util
import runpy
import subprocess
import sys
import warnings
from pathlib import Path
from unittest import mock

import pytest

from trainers import cli, flags

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="real market data is not redistributable, and is absent here"
)


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run(module, *arguments, check=True):
    result = subprocess.run(
        command(module, *arguments), capture_output=True, text=True, cwd=ROOT, timeout=900
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def run_here(module, *arguments):
    """Runs a command in this process, which has TensorFlow already, and returns its exit code."""
    argv = mock.patch.object(sys, "argv", [module, *map(str, arguments)])
    with argv, pytest.raises(SystemExit) as stopped:
        runpy.run_path(importlib.util.find_spec(module).origin, run_name="__main__")
    return stopped.value.code or 0


def parsed_by(module, *arguments):
    """Returns the configs that a command makes of its arguments, without running it."""
    with mock.patch.object(cli, "run") as run, warnings.catch_warnings(action="ignore"):
        runpy.run_module(module, run_name="__main__")
    groups = [
        group if isinstance(group, tuple) else ("", group) for group in run.call_args.args[1:]
    ]
    return [config.to_dict() for config in flags.parse(arguments, groups)]


def cluster_of_two():
    """A real Dask scheduler and two worker processes, on loopback."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    return LocalCluster(n_workers=2, threads_per_worker=1, **options)
