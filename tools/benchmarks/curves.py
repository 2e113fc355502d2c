"""Measures the generators on whole curves, for docs/results/curves.md.

forecast  trained once, and tested on every fifth later date: each kind of position at step 21
scale     seconds and memory of training, on simulated curves of several sizes
"""

import dataclasses
import resource
import time
from typing import Any

import numpy as np
import pandas as pd

from trainers import cli
from trainers.executor import ClusterConfig, open_executor
from zoo.config import Config, setting
from zoo.generators import CURVE_GENERATORS, NeuralGarchConfig, fit_generator, sample
from zoo.generators.scores.curve_baselines import score_baselines
from zoo.generators.scores.curves import KINDS, Cases, score_curves
from zoo.market import Curves
from zoo.market.config import DataConfig

STUDIES, BASELINES = ("forecast", "scale"), "baselines"
STEPS, PATHS = 21, 1000
# Dates, commodities and months.
SIZES = [(3529, 1, 24), (35290, 1, 24), (3529, 4, 36)]


@dataclasses.dataclass(frozen=True, kw_only=True)
class BenchmarkConfig(Config):
    study: tuple[str, ...] = setting(STUDIES, "What to measure.", choices=STUDIES)
    generators: tuple[str, ...] = setting(
        (*CURVE_GENERATORS, BASELINES), "Which.", choices=(*CURVE_GENERATORS, BASELINES)
    )
    seeds: tuple[int, ...] = setting((0, 1, 2), "Every seed is printed.")
    train_end: str = setting("2013-12-31", "The last training date.")
    test_end: str = setting("2020-12-31", "The last date that an outcome may have.")


def forecast(name: str, seed: int, curves: Curves, train_end: str) -> dict[Any, float]:
    training = curves.between(None, train_end)
    origins = np.arange(len(training), len(curves) - STEPS, 5)
    if name == BASELINES:
        cases = Cases.of(curves, origins, STEPS, curves.prices.shape[2], ["log"])
        scored = score_baselines(curves, cases, num_paths=PATHS, seed=seed)
    else:
        model = fit_generator(CURVE_GENERATORS[name](horizon=STEPS), training, seed=seed)
        result: Any = score_curves(model, curves, origins, num_paths=PATHS, seed=seed)
        scored = {name: result["by_origin"]}
    rows: dict[Any, float] = {}
    for one, scores in scored.items():
        figures = {
            "CRPS": scores["crps_percent"],
            "% covered": 100 * scores["coverage"],
            "% beyond VaR, 1 day": 50 * (scores["below_1_day"] + scores["above_99_day"]),
            "% beyond VaR": 50 * (scores["below_1"] + scores["above_99"]),
        }
        for figure, values in figures.items():
            means = values.reshape(len(values), len(curves.assets), -1).mean(axis=(0, 1))
            rows |= {(kind, one, figure): mean for kind, mean in zip(KINDS, means, strict=False)}
    return rows


def simulated(days: int, assets: int, months: int) -> Curves:
    """Random walks with a common level, on months of 21 rows."""
    random, shape = np.random.default_rng(0), (days, assets)
    front = np.repeat(np.arange(days)[:, None] // 21, assets, axis=1)
    noise = random.normal(0, 1e-2, (*shape, 1)) + random.normal(0, 1e-3, (*shape, months))
    dates = pd.bdate_range("1900", periods=days + 21 * (months + 1), name="date")
    listed = pd.period_range("1970-01", periods=len(dates) // 21, freq="M")
    expiries = pd.DataFrame({f"asset{n}": dates[20::21] for n in range(assets)}, listed)
    return Curves(dates[:days], 50 * np.exp(noise.cumsum(axis=0)), front, expiries, simulated=True)


def scale(days: int, assets: int, months: int) -> dict[str, float]:
    """In a fresh process, with TensorFlow's import and the compilation."""
    curves, started = simulated(days, assets, months), time.perf_counter()
    model = fit_generator(NeuralGarchConfig(), curves)
    trained = time.perf_counter()
    sample(model, curves, num_paths=10_000)
    return {
        "training, s": trained - started,
        "10,000 paths, s": time.perf_counter() - trained,
        "peak, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def main(config: BenchmarkConfig, data: DataConfig, cluster: ClusterConfig) -> None:
    if "forecast" in config.study:
        curves: Any = data.load().between(None, config.test_end)
        with open_executor(cluster, threads=1) as executor:
            jobs = {
                seed: [
                    executor.submit(forecast, name, seed, curves, config.train_end)
                    for name in config.generators
                ]
                for seed in config.seeds
            }
            columns = {
                seed: pd.concat([pd.Series(job.result()) for job in own])
                for seed, own in jobs.items()
            }
        table = pd.DataFrame(columns)
        table["median"] = table.median(axis=1)
        print(table.to_string(float_format="{:.4g}".format), flush=True)
    for size in SIZES if "scale" in config.study else ():
        with open_executor(cluster, threads=1) as executor:
            print(size, executor.submit(scale, *size).result(), flush=True)


if __name__ == "__main__":
    cli.run(main, BenchmarkConfig, DataConfig, ClusterConfig)
