"""Times whole commands on simulated markets, beside what they may take on two cores."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.benchmarks.interfaces import time_command, write_market
from trainers.flags import SHIPPED


def budgets(only: str) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "bad.csv").write_text("date,gas\n2020-01-02,1\n2020-01-02,2\n")
        out, quick = f"--output_dir={folder}", "--flagfile=configs/quick.cfg"
        sampling = [f"--model={folder / 'models/neural_garch'}", "--num_paths=10000000"]
        jobs = {
            "--help, slowest command": ("1.5 s", _slowest_help),
            "a bad file": (
                "1.5 s",
                lambda: time_command(
                    "trainers.pipeline", f"--data={folder / 'bad.csv'}", out, fails=True
                ),
            ),
            "quick pipeline": ("300 s", lambda: time_command("trainers.pipeline", quick, out)),
            "default pipeline": ("1,800 s", lambda: time_command("trainers.pipeline", out)),
            "walk-forward, 10 folds of 10 agents": ("300 s", lambda: _walk_forward(folder)),
            "10,000,000 neural_garch paths": ("2,000 MB", lambda: _many_paths(folder, sampling)),
        }
        for name, (budget, job) in jobs.items():
            if only.lower() in name.lower():
                yield {"job": name, **job(), "budget": budget}


def _slowest_help() -> dict[str, float]:
    sources = [
        path for package in ("trainers", "tools") for path in (SHIPPED / package).glob("*.py")
    ]
    commands = [path for path in sources if '"__main__":' in path.read_text(encoding="utf-8")]
    runs = [time_command(f"{path.parent.name}.{path.stem}", "--help") for path in commands]
    return max(runs, key=lambda run: run["command, s"])


def _walk_forward(folder: Path) -> dict[str, float]:
    """The demo candles are too short for ten folds, so this takes a longer random walk."""
    write_market(folder, rows=14 * 261, assets=1)
    flags = [f"--candles={folder / 'closes.csv'}", "--rolls=none", "--first_year=2011"]
    return time_command("tools.backtest", *flags, f"--output_dir={folder}")


def _many_paths(folder: Path, sampling: list[str]) -> dict[str, float]:
    time_command("trainers.neural_garch", f"--output_dir={folder}")
    return time_command("tools.sample", *sampling, f"--output={folder / 'paths.npy'}")
