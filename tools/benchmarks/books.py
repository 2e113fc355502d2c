"""Measures the figures of docs/results/books.md.

python -m tools.benchmarks.books --parts=quantlib,speed
python -m tools.benchmarks.books --data_dir=DATA
"""

import dataclasses
from pathlib import Path

import pandas as pd

from tools.benchmarks import book_history, book_quantlib, book_timing
from trainers import cli
from zoo.config import Config, setting
from zoo.errors import UserError

ON_DATA = ("settlements", "var", "explain")
PARTS = ("quantlib", *ON_DATA, "speed")
MARKETS = ("henry_hub", "wti")


@dataclasses.dataclass(frozen=True, kw_only=True)
class BenchmarkConfig(Config):
    parts: tuple[str, ...] = setting(PARTS, "What to measure.", choices=PARTS)
    data_dir: str = setting("", "Holds curves/, options/ and implied_vol.csv.", path=True)


def main(config: BenchmarkConfig) -> None:
    if not config.data_dir and set(config.parts) & set(ON_DATA):
        raise UserError(f"The parts {', '.join(ON_DATA)} need --data_dir.")
    folder = Path(config.data_dir).resolve()
    rows = {
        "quantlib": [book_quantlib.rows()],
        "settlements": [book_history.held_out(folder)],
        "var": [book_history.breaches(folder, one, "2014-01-01", "2020-12-31") for one in MARKETS],
        "explain": [
            book_history.explained(folder, market, f"{year}-12-31")
            for market in MARKETS
            for year in (2019, 2020)
        ],
        "speed": [
            book_timing.beside_quantlib(),
            book_timing.commands(folder / "curves" / "henry_hub.csv" if config.data_dir else None),
        ],
    }
    for part in config.parts:
        for table in map(pd.DataFrame, rows[part]):
            print(
                table.to_string(index=False, float_format="{:.3g}".format), end="\n\n", flush=True
            )


if __name__ == "__main__":
    cli.run(main, BenchmarkConfig)
