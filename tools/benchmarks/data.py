"""Measures how the reader's time and memory grow with rows and assets, for docs/results/data.md."""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from trainers import cli
from zoo.market import read_prices

SIZES = ((2_600, 4), (26_000, 4), (26_000, 40))
ROWS_A_CONTRACT = 21


def long_table(wide: pd.DataFrame) -> pd.DataFrame:
    table = wide.rename_axis(columns="asset").stack().to_frame("price")
    contracts = np.arange(len(table)) // (ROWS_A_CONTRACT * wide.shape[1])
    return table.assign(contract=contracts, previous_close=table.price + 1)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "wide.csv": lambda wide, path: wide.to_csv(path),
    "german.csv": lambda wide, path: wide.to_csv(
        path, sep=";", decimal=",", date_format="%d.%m.%Y"
    ),
    "long.csv": lambda wide, path: long_table(wide).to_csv(path),
    "wide.parquet": lambda wide, path: wide.to_parquet(path),
}


def write(path: Path, rows: int, assets: int) -> None:
    moves = np.random.default_rng(0).normal(0, 0.005, (rows, assets))
    days = pd.date_range("1950-01-01", periods=rows, name="date")
    wide = pd.DataFrame(50 * np.exp(moves.cumsum(axis=0)), days).add_prefix("asset").round(2)
    WRITERS[path.name](wide, path)


def measure(path: Path) -> str:
    """Returns the CPU time of a read, and what it adds to the peak memory (on Linux)."""
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    read_prices(path)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return f"{time.process_time() - started:.2f} s, {added / 1024:.0f} MB"


def main() -> None:
    print("| File |", " | ".join(f"{rows:,} x {assets}" for rows, assets in SIZES), "|")
    print("|---" * (len(SIZES) + 1) + "|")
    # A process a task, since a peak never comes down again.
    pool = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        for name in WRITERS:
            results = []
            for size in SIZES:
                pool.apply(write, (Path(folder, name), *size))
                results.append(pool.apply(measure, (Path(folder, name),)))
            print(f"| `{name}` |", " | ".join(results), "|")


if __name__ == "__main__":
    cli.run(main)
