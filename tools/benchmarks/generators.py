"""Measures the generators' quality, for docs/results/generators.md.

laws       errors in recovering a known law
paper      cells of the paper's Tables 1 and 2 won against GBM, with and without recolouring
stability  training time to 2018, and the mean and extremes of 100,000 year-long paths
forecast   CRPS and coverage, retrained each year and tested on the next
crisis     coverage on a simulated market whose volatility rises fivefold after training
"""

import dataclasses
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from tools.benchmarks.generator_laws import LAWS, correlated, market, recover
from trainers import cli
from trainers.executor import ClusterConfig, open_executor
from zoo.config import Config, setting
from zoo.files import plain
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.config import DeepConfig, GeneratorConfig, SampleConfig
from zoo.generators.resampled.config import ResampledConfig
from zoo.generators.sampling import draw, start_of
from zoo.generators.scores.paper import cells_won, score_in_sample
from zoo.generators.scores.rolling import crps_gap, score_origins
from zoo.market import Prices
from zoo.market.config import DataConfig

STUDIES = ("laws", "paper", "stability", "forecast", "crisis")
PAPER_DATES = ("2020-01-21", "2020-12-31")
TRAILING = "gbm, trailing 252 days"
STEPS = 30
MODELS = {**GENERATORS, "resampled": ResampledConfig}


@dataclasses.dataclass(frozen=True, kw_only=True)
class BenchmarkConfig(Config):
    study: tuple[str, ...] = setting(STUDIES, "What to measure.", choices=STUDIES)
    generators: tuple[str, ...] = setting(tuple(MODELS), "Which.", choices=tuple(MODELS))
    seeds: tuple[int, ...] = setting((0, 1, 2), "Every seed is printed.")
    years: tuple[int, ...] = setting(tuple(range(2014, 2021)), "Test years of the forecast study.")


def _as_in_the_paper(name: str) -> GeneratorConfig:
    unfiltered: Any = (
        {"volatility_filter": False} if issubclass(GENERATORS[name], DeepConfig) else {}
    )
    return GENERATORS[name](jump_filter=True, drift=True, **unfiltered)


def paper(name: str, seed: int, prices: Prices) -> dict[str, float]:
    prices = prices.between(*PAPER_DATES)
    gbm, model = (fit_generator(_as_in_the_paper(n), prices, seed=seed) for n in ("gbm", name))
    rival, scores = (score_in_sample(m, prices, seed=seed) for m in (gbm, model))
    return {
        "cells won": cells_won(scores["cells"], rival["cells"]),
        "without recolouring": cells_won(_raw_scores(model, prices, seed)["cells"], rival["cells"]),
        "novelty": scores["novelty"],
    }


def stability(name: str, seed: int, prices: Prices) -> dict[str, float]:
    """Starts from the last, the calmest and the wildest month, and from 20 rises of 5%."""
    started = time.process_time()
    model = fit_generator(MODELS[name](), prices.between(None, "2018-12-31"), seed=seed)
    seconds, kinds = time.process_time() - started, model.returns
    sizes = pd.Series(np.abs(prices.moves(kinds)).mean(axis=1)).rolling(20).mean()[300:]
    origins = [len(prices) - 1, sizes.idxmin() + 1, sizes.idxmax() + 1, len(prices) - 1]
    histories = prices.windows(origins, past=model.history_length + 20, future=0, kinds=kinds)
    histories[-1, -20:] = histories[-1, -21] * 1.05 ** np.arange(1, 21)[:, None]
    sampling, gaps, extremes = SampleConfig(num_paths=100_000, num_steps=252, seed=seed), [], []
    start = start_of(model.card, prices)
    for history in histories[:, None, -model.history_length :]:
        totals = np.zeros((2, len(kinds)))
        for piece in draw(model, start._replace(request={"history": history}), sampling):
            totals += piece[:, [STEPS, -1]].sum(axis=0, dtype=float)
            extremes += [bound(piece, axis=0) / history[0, -1] for bound in (np.min, np.max)]
        gaps.append(100 * np.abs(totals / sampling.num_paths / history[0, -1] - 1).max(axis=1))
    return {
        "CPU seconds": seconds,
        "worst gap of the mean at step 30, %": np.max(gaps, axis=0)[0],
        "at step 252, %": np.max(gaps, axis=0)[1],
        "lowest price / start": np.min(extremes),
        "highest price / start": np.max(extremes),
    }


def _raw_scores(model: Any, prices: Prices, seed: int) -> dict[str, Any]:
    """Takes the recolouring out of a model, and scores its network alone."""
    for layer in (layer for layer in model.layers if hasattr(layer, "colour")):
        layer.colour.assign(np.eye(len(prices.assets)))
        layer.shift.assign(np.zeros(layer.shift.shape))
    return score_in_sample(model, prices, seed=seed)


class TrailingGbm:
    """GBM fitted afresh to each history, as a baseline that answers the generator signature."""

    def __init__(self, assets: list[str]) -> None:
        kinds = ["log"] * len(assets)
        self.card = {"assets": assets, "returns": kinds, "history_length": 253, "horizon": STEPS}

    def serve(self, **inputs: Any) -> dict[str, np.ndarray]:
        history, random = inputs["history"], np.random.default_rng(inputs["seed"] % 2**63)
        moves = np.diff(np.log(history), axis=1)
        factor = np.linalg.cholesky(moves.mT @ moves / moves.shape[1])
        shape = (len(history), inputs["num_paths"], inputs["num_steps"], history.shape[2])
        drift = -np.square(moves).mean(axis=1)[:, None, None] / 2
        drawn = np.insert(random.standard_normal(shape) @ factor.mT[:, None] + drift, 0, 0, axis=2)
        return {"paths": history[:, None, -1:] * np.exp(drawn.cumsum(axis=2))}


def forecast_year(name: str, seed: int, year: int, prices: Prices) -> dict[str, np.ndarray]:
    """Scores every third origin whose 30 steps lie inside the year, on 1,000 paths."""
    training = prices.between(None, f"{year - 1}-12-31")
    model: Any = TrailingGbm(prices.assets)
    if name != TRAILING:
        model = fit_generator(MODELS[name](), training, seed=seed)
    origins = np.arange(len(training) - 1, len(prices.between(None, f"{year}-12-31")) - STEPS, 3)
    scored = score_origins(model, prices, origins, num_paths=1000, seed=seed)
    return scored["by_origin"] if scored else {}


def forecast_table(config: BenchmarkConfig, prices: Prices, executor: Executor) -> pd.DataFrame:
    names = ["garch", TRAILING, *(name for name in config.generators if name != "garch")]
    jobs = {
        (name, seed): [
            executor.submit(forecast_year, name, seed, year, prices) for year in config.years
        ]
        for name in names
        for seed in config.seeds
    }
    pooled = {
        key: {
            score: np.concatenate([job.result()[score] for job in years])
            for score in years[0].result()
        }
        for key, years in jobs.items()
    }
    rows = {}
    for (name, seed), scores in pooled.items():
        rows[name, seed] = {
            "origins": len(scores["crps"]),
            "CRPS": scores["crps"].mean(),
            **_beside("garch", scores, pooled["garch", seed]),
            "energy": scores["energy"].mean(),
            **_beside("resampled", scores, pooled.get(("resampled", seed))),
            "% covered": 100 * scores["coverage"].mean(),
            **dict(zip(prices.assets, 100 * scores["coverage"].mean(axis=0), strict=True)),
            "first spread": 100 * scores["spread_coverage"][:, 0].mean(),
            "% beyond 99% VaR, 1 day": 50
            * (scores["below_1_day"] + 1.0 * scores["above_99_day"]).mean(),
            "% beyond 99% VaR": 50 * (scores["below_1"].mean() + scores["above_99"].mean()),
        }
    return pd.DataFrame(rows).T


def _beside(name: str, scores: dict[str, Any], rival: dict[str, Any] | None) -> dict[str, float]:
    """Returns by how many per cent a CRPS is above a rival's, with the paired interval."""
    if rival is None:
        return {}
    gap, (low, high) = crps_gap({"by_origin": scores, "overlap": STEPS // 3}, {"by_origin": rival})
    return {f"% above {name}": gap, f"{name}: low": low, f"{name}: high": high}


def crisis(name: str, seed: int) -> dict[str, float]:
    """Trains on 2,000 calm days. Each of 20 futures then has a year at five times the volatility.

    Forecasts start on every tenth day of that year, from the last calm one, which nothing foresees.
    """
    calm = 0.01 * correlated(2000, 4, 0.5, seed)
    model = fit_generator(MODELS[name](), market(calm, "log"), seed=seed)
    covered = []
    for future in range(20):
        wild = 0.05 * correlated(252, 4, 0.5, 1000 * (1 + seed) + future) - 0.05**2 / 2
        prices = market(np.vstack([calm[-300:], wild]), "log")
        origins = np.arange(300, len(prices) - STEPS, 10)
        scored: Any = score_origins(model, prices, origins, num_paths=200, seed=future)
        covered.append(100 * scored["by_origin"]["coverage"].mean(axis=1))
    by_origin = np.mean(covered, axis=0)
    return {"% covered": by_origin.mean(), "after a month": by_origin[2:].mean()}


def _table(
    executor: Executor,
    job: Callable[..., Any],
    names: Iterable[str],
    seeds: Iterable[int],
    *arguments: Any,
) -> pd.DataFrame:
    jobs = {(n, seed): executor.submit(job, n, seed, *arguments) for n in names for seed in seeds}
    return pd.DataFrame({key: plain(job.result()) for key, job in jobs.items()}).T


def main(config: BenchmarkConfig, data: DataConfig, cluster: ClusterConfig) -> None:
    prices: Any = data.load()
    laws = [law for law, (name, _) in LAWS.items() if name in config.generators]
    deep = [name for name in config.generators if issubclass(MODELS[name], DeepConfig)]
    with open_executor(cluster, threads=1) as executor:
        studies = {
            "laws": lambda: _table(executor, recover, laws, config.seeds),
            "paper": lambda: _table(executor, paper, deep, config.seeds, prices),
            "stability": lambda: _table(
                executor, stability, config.generators, config.seeds, prices
            ),
            "crisis": lambda: _table(executor, crisis, config.generators, config.seeds),
            "forecast": lambda: forecast_table(config, prices, executor),
        }
        for study in config.study:
            table = studies[study]().stack().dropna().unstack(1, sort=False)
            table["median"] = table.median(axis=1)
            print(
                f"\n{study}, by seed\n{table.to_string(float_format='{:.4g}'.format)}", flush=True
            )


if __name__ == "__main__":
    cli.run(main, BenchmarkConfig, DataConfig, ClusterConfig)
