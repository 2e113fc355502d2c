"""Times each feature through each interface, on a usual market and on ten times its size."""

import multiprocessing
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import export
from export.client import connect
from tools.benchmarks.contest import run_process
from tools.benchmarks.generator_laws import correlated, market
from tools.benchmarks.peers.timing import median_seconds
from tools.serving.launch import background_server
from zoo.generators import GENERATORS
from zoo.market import read_prices
from zoo.model import Model

# Rows and assets of the files, and the paths or rows of one request.
SIZES = {"small": (2_600, 4, 100, 1), "large": (26_000, 40, 2_000, 1_000)}
# The cost of a step is in the contests. These few show what grows with the data.
_FEW_STEPS = "--steps=20"
_SERVED = ("gbm", "neural_garch", "tsgan", "hedger", "dqn")


def time_command(module: str, *flags: object, fails: bool = False) -> dict[str, float]:
    run = run_process([sys.executable, "-m", module, *flags], fails=fails)
    return {"command, s": run.seconds, "command, MB": run.peak_mb}


def write_market(folder: Path, rows: int, assets: int) -> None:
    """Writes random walks to the end of 2020 as `prices.csv`, and the first as `closes.csv`."""
    prices = market(0.01 * correlated(rows, assets, 0.4, seed=11), "log").levels
    prices = prices.set_axis(pd.bdate_range(end="2020-12-31", periods=len(prices), name="date"))
    prices.to_csv(folder / "prices.csv", float_format="%.4f")
    prices["asset0"].rename("close").to_csv(folder / "closes.csv", float_format="%.4f")


def interfaces(size: str) -> list[dict[str, Any]]:
    # A command's peak memory is at least its parent's, so this process must not load TensorFlow.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        return apart.submit(_time_features, size).result()


def _time_features(size: str) -> list[dict[str, Any]]:
    rows, assets, paths, batch = SIZES[size]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_market(folder, rows, assets)
        timed = {feature: time_command(*command) for feature, command in _commands(folder, paths)}
        timed["read prices"]["Python, ms"] = _ms(lambda: read_prices(folder / "prices.csv"))
        with background_server(folder) as server:
            for name in _SERVED:
                model = export.load_keras(folder / "runs" / name / "1" / "model.keras")
                request = _request(model.example_inputs(), paths, batch)
                routes: dict[str, Model] = {"Python": model} | {
                    route: connect(folder / "models" / name, address)
                    for route, address in {
                        "SavedModel": "",
                        "gRPC": server.grpc,
                        "REST": server.rest,
                    }.items()
                }
                timed[f"ask {name}"] |= {
                    f"{route}, ms": _ms(to.serve, **request) for route, to in routes.items()
                }
    return [{"feature": feature, "size": size, **figures} for feature, figures in timed.items()]


def _commands(folder: Path, paths: int) -> Iterator[tuple[str, list[Any]]]:
    out, data = f"--output_dir={folder}", f"--data={folder / 'prices.csv'}"
    candles = [f"--candles={folder / 'closes.csv'}", "--rolls=none"]
    model = {name: f"--model={folder / 'models' / name}" for name in _SERVED}
    source = f"--generator={folder / 'models' / 'neural_garch'}"
    yield "read prices", ["tools.prices", data]
    for name in GENERATORS:
        yield f"train {name}", [f"trainers.{name}", data, out, _FEW_STEPS]
    yield "train hedger", ["trainers.hedger", source, out, _FEW_STEPS]
    yield "train dqn", ["trainers.dqn", *candles, out, _FEW_STEPS]
    for name in _SERVED[:3]:
        flags = [f"--num_paths={paths}", f"--output={folder / 'paths.parquet'}"]
        yield f"ask {name}", ["tools.sample", model[name], *flags]
    yield "ask hedger", ["tools.predict", model["hedger"], data]
    yield "ask dqn", ["tools.predict", model["dqn"], *candles]
    yield "risk", ["tools.risk", model["neural_garch"], "--positions=asset0=1,asset1=-1"]
    yield "evaluate", ["tools.evaluate", model["neural_garch"], out]
    yield "hedging backtest", ["tools.hedge", model["hedger"], out]
    yield "explain", ["tools.explain", model["dqn"], *candles]
    yield "report", ["tools.report", out]


def _request(example: dict[str, Any], paths: int, batch: int) -> dict[str, Any]:
    if "num_paths" in example:
        return {**example, "num_paths": paths, "num_steps": 30}
    return {name: np.repeat(value[:1], batch, axis=0) for name, value in example.items()}


def _ms(work: Callable[..., object], **arguments: Any) -> float:
    return 1000 * median_seconds(lambda: work(**arguments), budget=0.3)
