"""Measures how the readers' time and memory grow with their files, for docs/results/data.md."""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trainers import cli
from zoo.market import read_curves, read_prices
from zoo.market.calendars import expiries
from zoo.market.curves import COLUMNS

SIZES = ((2_600, 4), (26_000, 4), (26_000, 40))
# Dates, commodities and months.
CURVE_SIZES = ((2_600, 1, 24), (26_000, 1, 24), (2_600, 4, 36))
CALENDAR = "ice_ttf"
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


def write_folder(table: pd.DataFrame, path: Path) -> None:
    path.mkdir()
    for code, rows in table.groupby("code"):
        rows[["date", "price"]].to_csv(path / f"{code}.csv", index=False)


CURVE_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "long.csv": lambda table, path: table[COLUMNS].to_csv(path, index=False),
    "no_expiry.csv": lambda table, path: table[COLUMNS[:-1]].to_csv(path, index=False),
    "ranks.csv": lambda table, path: table.pivot_table("price", "date", "rank").to_csv(path),
    "contracts.csv": lambda table, path: table.pivot_table("price", "date", "code").to_csv(path),
    "folder": write_folder,
}
# A century has more contracts than a file may have columns. A folder costs the same for each file.
LEFT_OUT = {"contracts.csv": CURVE_SIZES[1:2], "folder": CURVE_SIZES[1:]}


def write_curves(path: Path, rows: int, assets: int, months: int) -> None:
    days = pd.bdate_range("1990-01-01", periods=rows)
    deliveries = np.datetime64("1990-01") + np.arange(rows // 21 + months + 2)
    last_days = expiries(CALENDAR, deliveries)
    day, asset, rank = np.indices((rows, assets, months)).reshape(3, -1)
    contract = last_days.searchsorted(days.to_numpy("M8[D]"))[day] + rank
    level = np.random.default_rng(0).normal(0, 0.005, (rows, assets)).cumsum(axis=0)[day, asset]
    table = pd.DataFrame(
        {
            "date": days[day],
            "asset": np.array(["gas", "power", "coal", "oil"])[asset],
            "delivery": deliveries.astype(str)[contract],
            "price": (50 * np.exp(level + 0.2 * np.cos(np.pi * contract / 6))).round(3),
            "expiry": last_days[contract],
        }
    )
    names = {
        "code": table.asset + " " + table.delivery,
        "rank": table.asset + (rank + 1).astype(str),
    }
    CURVE_WRITERS[path.name](table.assign(**names), path)


def read_curve_file(path: Path) -> None:
    read_curves(path, rolls=CALENDAR if path.stem == "ranks" else "")


def measure(read: Callable[[Path], object], path: Path) -> str:
    """Returns the CPU time of a read, and what it adds to the peak memory (on Linux)."""
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    read(path)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return f"{time.process_time() - started:.2f} s, {added / 1024:.0f} MB"


def print_table(
    names: Iterable[str],
    sizes: Sequence[tuple[int, ...]],
    make: Callable[..., None],
    read: Callable[[Path], object],
) -> None:
    print("\n| File |", " | ".join(" x ".join(f"{n:,}" for n in size) for size in sizes), "|")
    print("|---" * (len(sizes) + 1) + "|")
    # A process a task, since a peak never comes down again.
    pool = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        for name in names:
            results = dict.fromkeys(sizes, "")
            for size in (size for size in sizes if size not in LEFT_OUT.get(name, ())):
                pool.apply(make, (Path(folder, name), *size))
                results[size] = pool.apply(measure, (read, Path(folder, name)))
            print(f"| `{name}` |", " | ".join(results.values()), "|", flush=True)


def main() -> None:
    print_table(WRITERS, SIZES, write, read_prices)
    print_table(CURVE_WRITERS, CURVE_SIZES, write_curves, read_curve_file)


if __name__ == "__main__":
    cli.run(main)
