"""Which pair the pipeline recommends on demo markets of several seeds, whose law is nearly GARCH.

It takes the pipeline's flags for each model, and so --flagfile=configs/quick.cfg.
"""

import dataclasses
import tempfile
from typing import Any

from trainers import cli
from trainers.executor import ClusterConfig, open_executor
from trainers.pipeline import MODELS
from trainers.pipeline_jobs import validate
from trainers.runs import OutputConfig
from zoo.config import Config, setting
from zoo.generators import GENERATORS
from zoo.generators.config import ScoreConfig
from zoo.market import demo_prices
from zoo.market.split import SplitConfig
from zoo.report.recommendation import paired, recommended


@dataclasses.dataclass(frozen=True, kw_only=True)
class BenchmarkConfig(Config):
    markets: tuple[int, ...] = setting(tuple(range(1, 11)), "Seeds of the demo market.")


def main(config: BenchmarkConfig, cluster: ClusterConfig, _: ScoreConfig, *configs: Any) -> None:
    models = dict(zip(MODELS, configs, strict=True))
    with tempfile.TemporaryDirectory() as folder, open_executor(cluster, threads=1) as executor:
        output = OutputConfig(output_dir=folder)
        for seed in config.markets:
            prices = demo_prices(seed=seed)
            training = prices.between(None, SplitConfig().resolve(prices.dates).train_end)
            jobs = {
                name: executor.submit(validate, models[name], models["hedger"], output, training)
                for name in GENERATORS
            }
            trials = paired({name: job.result() for name, job in jobs.items()})
            lowest = min(trials, key=lambda name: trials[name]["risk"])
            print(f"market {seed}: {recommended(trials)}; lowest risk: {lowest}", flush=True)


if __name__ == "__main__":
    groups = ((f"{name}.", config) for name, config in MODELS.items())
    cli.run(main, BenchmarkConfig, ClusterConfig, ScoreConfig, *groups)
