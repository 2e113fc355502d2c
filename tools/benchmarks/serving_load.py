"""The load test: 16 clients check every reply while versions are published and requests refused."""

import collections
import shutil
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from export import versions
from export.client import RemoteModel
from tools.serving.launch import Server
from zoo.errors import UserError
from zoo.files import read_json

CLIENTS = 16
# Between these periods, every model gets a new version.
PERIODS = 6


def load_test(models: Mapping[str, Path], server: Server, seconds: int) -> dict[str, Any]:
    """Half of the clients use REST and half gRPC. Each asks all models in turn, without a pause."""
    import psutil

    process, end = psutil.Process(server.process.pid), time.monotonic() + seconds
    memory, refusals = [], []
    with ThreadPoolExecutor(CLIENTS) as pool:
        addresses = [server.rest, server.grpc] * (CLIENTS // 2)
        clients = [pool.submit(_keep_asking, models, address, end) for address in addresses]
        for left in reversed(range(PERIODS)):
            refusals += [_time_refusal(models["gbm"], address) for address in addresses[:2]]
            time.sleep(max(0, end - left * seconds / PERIODS - time.monotonic()))
            memory.append(round(process.memory_info().rss / 2**20))
            for version in models.values() if left else ():
                _publish_again(version)
    counts: collections.Counter[str] = sum((one.result() for one in clients), collections.Counter())
    return {
        "Outcomes": dict(sorted(counts.items())),
        "Requests a second": round(counts.total() / seconds),
        "Server's resident MiB, at the end of each period": memory,
        "Refusal of 2 billion paths, median and longest ms": np.quantile(
            refusals, [0.5, 1]
        ).round(),
    }


def _keep_asking(models: Mapping[str, Path], address: str, end: float) -> collections.Counter[str]:
    asked = [
        (RemoteModel(version.parent, address), read_json(version / versions.EXAMPLE))
        for version in models.values()
    ]
    counts: collections.Counter[str] = collections.Counter()
    while time.monotonic() < end:
        for model, example in asked:
            try:
                reply = model.serve(**example["inputs"])
            except UserError as error:
                counts[f"FAILED: {error}"] += 1
                continue
            expected = example["outputs"].items()
            is_right = all(np.allclose(reply[name], value, 1e-5, 1e-5) for name, value in expected)
            counts[f"right, from version {model.path.name}" if is_right else "WRONG"] += 1
    return counts


def _time_refusal(generator: Path, address: str) -> float:
    inputs = {**read_json(generator / versions.EXAMPLE)["inputs"], "num_paths": 2_000_000_000}
    with RemoteModel(generator.parent, address) as model:
        start = time.perf_counter()
        try:
            model.serve(**inputs)
        except UserError as error:
            if "lower num_paths" not in str(error):
                raise
    return 1000 * (time.perf_counter() - start)


def _publish_again(version: Path) -> None:
    base = version.parent
    staged = shutil.copytree(version, base.with_name(".staged"))
    staged.rename(base / str(versions.next_version(base)))
