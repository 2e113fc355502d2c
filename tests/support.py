"""Shared by the tests: running a command, and finding the real market data."""

import subprocess
import sys
from pathlib import Path

import pytest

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
