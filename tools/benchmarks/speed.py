"""Times the product, for docs/results/speed.md. Keep the machine otherwise idle.

peers       the same work here and in other libraries, side by side
profiles    where our side of that work spends its time; needs Linux's perf
interfaces  each feature through the command line, Python, a SavedModel and a server
budgets     start-up, whole pipelines, a walk-forward study and ten million paths
"""

import dataclasses
import importlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from tools.benchmarks.budgets import budgets
from tools.benchmarks.contest import Contest, hold
from tools.benchmarks.interfaces import interfaces
from tools.benchmarks.profiles import profile
from trainers import cli
from zoo.config import Config, setting
from zoo.errors import UserError

STUDIES = ("peers", "profiles", "interfaces", "budgets")
SIZES = ("small", "large")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpeedConfig(Config):
    study: tuple[str, ...] = setting(STUDIES, "What to time.", choices=STUDIES)
    size: tuple[str, ...] = setting(SIZES, "Of the inputs.", choices=SIZES)
    only: str = setting("", "Keep the contests and budgets whose name holds this.")
    peer_python: str = setting(
        "build/peers/bin/python",
        "Python of the peers' environment, which is made and filled from PyPI if it is absent.",
    )


def peers(config: SpeedConfig) -> Iterator[dict[str, Any]]:
    python = Path(config.peer_python).absolute()
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        requirements = Path(__file__).with_name("peers") / "requirements.txt"
        subprocess.run([python, "-m", "pip", "install", "-r", requirements], check=True)
    for contest in contests(config.only):
        yield from hold(contest, config.size, str(python))


def contests(only: str) -> Iterator[Contest]:
    for path in sorted(Path(__file__).parent.glob("*_speed.py")):
        module = importlib.import_module(f"tools.benchmarks.{path.stem}")
        yield from (each for each in module.CONTESTS if only.lower() in each.work.lower())


def main(config: SpeedConfig) -> None:
    studies = {
        "peers": lambda: peers(config),
        "profiles": lambda: (
            profile(c, size) for c in contests(config.only) for size in config.size
        ),
        "interfaces": lambda: (row for size in config.size for row in interfaces(size)),
        "budgets": lambda: budgets(config.only),
    }
    if "profiles" in config.study and not shutil.which("perf"):
        raise UserError("Profiles need perf. Install linux-perf, or leave them out of --study.")
    for study in config.study:
        rows = []
        for row in studies[study]():
            cli.say(str(row))
            rows.append(row)
        table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep="-")
        print(f"\n{study}\n{table}", flush=True)


if __name__ == "__main__":
    cli.run(main, SpeedConfig)
