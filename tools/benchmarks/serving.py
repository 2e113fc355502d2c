"""Times requests from Python, REST, gRPC, C++ and Java, and puts the embedded server under load.

    python -m tools.benchmarks.serving

The models are of the default sizes, on the demo market. They train for a few steps only, since
weights do not change the time. C++ and Java are timed if they are built as BUILD.md says.
"""

import dataclasses
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import export
from export import versions
from export.client import connect
from tools.benchmarks.serving_load import load_test
from tools.serving.launch import Server, background_server
from trainers import cli
from zoo.config import Config, setting
from zoo.files import read_json
from zoo.generators import fit_generator
from zoo.generators.gbm.config import GbmConfig
from zoo.hedging import HedgerConfig, fit_hedger
from zoo.market import demo_candles, demo_prices
from zoo.model import Model
from zoo.trading import TraderConfig, fit_trader

_ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = {
    "C++": [str(_ROOT / "build/cpp/run_example")],
    "Java": ["java", "-jar", str(_ROOT / "tools/java/target/run-example.jar")],
}
LARGE = {"num_paths": 10_000, "num_steps": 30}
Rows = list[dict[str, Any]]


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(Config):
    calls: int = setting(2000, "Timed calls of each small request; 0 for none.", minimum=0)
    load_seconds: int = setting(60, "Length of the load test; 0 for none.", minimum=0)


def time_request(model: Model, inputs: Mapping[str, Any], calls: int) -> dict[str, float]:
    """Times whole calls, from arrays to arrays, on a model that `connect` gave."""
    model.serve(**inputs)
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        model.serve(**inputs)
        times.append(1000 * (time.perf_counter() - start))
    return {"median ms": float(np.median(times)), "p99 ms": float(np.quantile(times, 0.99))}


def one_row(version: Path) -> dict[str, np.ndarray]:
    """Returns the first row of an export's example."""
    inputs = read_json(version / versions.EXAMPLE)["inputs"]
    return {name: np.array(v[:1] if isinstance(v, list) else v) for name, v in inputs.items()}


def time_python(models: Mapping[str, Path], server: Server, calls: int) -> Rows:
    rows: Rows = []
    for route, address in {"Python": "", "REST": server.rest, "gRPC": server.grpc}.items():
        for name, version in models.items():
            model, inputs = connect(version, address), one_row(version)
            rows.append({"request": name, "from": route, **time_request(model, inputs, calls)})
            if model.card["kind"] == "generator":
                median = time_request(model, {**inputs, **LARGE}, 9)["median ms"]
                rows.append({"request": f"{name}, 10,000 x 30", "from": route, "median ms": median})
    return rows


def time_native(models: Mapping[str, Path], calls: int) -> Rows:
    rows: Rows = []
    for route, command in PROGRAMS.items():
        if not Path(command[-1]).exists():
            cli.say(f"The {route} program is not built, so it is not timed.")
            continue
        arguments = [*command, f"--time={calls}", *map(str, models.values())]
        printed = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
        times = np.array(re.findall(r"median (\S+) ms, p99 (\S+) ms", printed), float)
        rows += [
            {"request": name, "from": route, "median ms": median, "p99 ms": tail}
            for name, (median, tail) in zip(models, times, strict=True)
        ]
    return rows


def make_models(output: Path) -> dict[str, Path]:
    gbm = fit_generator(GbmConfig(), demo_prices())
    export.save(gbm, output / "models/gbm")
    export.save(fit_hedger(HedgerConfig(steps=20), gbm, demo_prices()), output / "models/hedger")
    export.save(fit_trader(TraderConfig(steps=20), demo_candles()), output / "models/dqn")
    return versions.in_use(output)


def main(config: StudyConfig) -> None:
    with tempfile.TemporaryDirectory() as output:
        models = make_models(Path(output))
        if config.calls:
            with background_server(output) as server:
                rows = time_native(models, config.calls) + time_python(models, server, config.calls)
                table = pd.DataFrame(rows).sort_values("request", kind="stable")
                print(table.round(3).to_string(index=False, na_rep="-"), flush=True)
        if config.load_seconds:
            with background_server(output) as server:
                for label, figure in load_test(models, server, config.load_seconds).items():
                    print(f"{label}: {figure}")


if __name__ == "__main__":
    cli.run(main, StudyConfig)
