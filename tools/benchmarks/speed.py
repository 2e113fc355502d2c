"""Times the product, for docs/results/speed.md. Keep the machine otherwise idle.

peers       the same work here and in other libraries, side by side
interfaces  each feature through the command line, Python, a SavedModel and a server
budgets     start-up, whole pipelines, a walk-forward study and ten million paths
"""

import dataclasses
import importlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from tools.benchmarks.budgets import budgets
from tools.benchmarks.contest import hold
from tools.benchmarks.interfaces import interfaces
from trainers import cli
from zoo.config import Config, setting

STUDIES = ("peers", "interfaces", "budgets")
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
    for module in sorted(Path(__file__).parent.glob("*_speed.py")):
        for contest in getattr(
            importlib.import_module(f"tools.benchmarks.{module.stem}"), "CONTESTS", []
        ):
            if config.only.lower() in contest.work.lower():
                yield from hold(contest, config.size, str(python))


def main(config: SpeedConfig) -> None:
    studies = {
        "peers": lambda: peers(config),
        "interfaces": lambda: (row for size in config.size for row in interfaces(size)),
        "budgets": lambda: budgets(config.only),
    }
    for study in config.study:
        rows = []
        for row in studies[study]():
            cli.say(str(row))
            rows.append(row)
        table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep="-")
        print(f"\n{study}\n{table}", flush=True)


if __name__ == "__main__":
    cli.run(main, SpeedConfig)
