"""Retrains a generator and a call hedger for each asset every year, and tests them on the next.

    python -m tools.benchmarks.hedging_years --data=DATA/europe_forwards.csv

Each at-the-money option's steps lie in one year, and each method charges its own premium. With
--underlying and the other hedger flags, it studies that one contract.
"""

import dataclasses

import numpy as np
import pandas as pd

from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.config import setting
from zoo.generators import GENERATORS, fit_generator
from zoo.hedging import HEDGER, HedgerConfig, backtest, fit_hedger
from zoo.market import Prices
from zoo.market.config import DataConfig
from zoo.stats.bootstrap import block_interval


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(ThreadsConfig):
    generator: str = setting("neural_garch", "Trained at its defaults.", choices=tuple(GENERATORS))
    first_year: int = setting(2014, "First year tested.")
    last_year: int = setting(2020, "Last year tested.")
    last_tuning_year: int = setting(2017, "Later years, which chose no setting, are shown apart.")
    seeds: tuple[int, ...] = setting((0,), "The study is run for each.")


def yearly_errors(
    prices: Prices, year: int, generator: str, config: HedgerConfig, seed: int
) -> pd.DataFrame:
    """Returns the errors of one year's options: a row a date, a column an asset and method."""
    training = prices.between(None, f"{year - 1}-12-31")
    model = fit_generator(GENERATORS[generator](), training, seed=seed)
    errors = {}
    for assets in [config.underlying] if config.underlying else zip(prices.assets, strict=True):
        settings = dataclasses.replace(config, underlying=assets)
        hedger = fit_hedger(settings, model, training, seed=seed)
        errors[" ".join(assets)] = backtest(hedger, prices, last=f"{year}-12-31").errors
    return pd.concat(errors, axis=1, names=["asset", "method"])


def pooled(errors: pd.DataFrame, block: int) -> pd.DataFrame:
    """Pools the assets. Dates are resampled whole, since the assets' errors move together."""
    squares = errors.pow(2).T.groupby("method", sort=False).mean().T

    def ratios(values: np.ndarray) -> np.ndarray:
        roots = np.sqrt(values.mean(0))
        return np.array([roots, roots[0] - roots, 100 * (roots[0] / roots - 1)])

    values = squares.to_numpy()
    estimates, (low, high) = ratios(values), block_interval(ratios, values, block=block, draws=5000)
    columns: dict[tuple[str, str], np.ndarray] = {}
    for row, name in enumerate(("error", f"{HEDGER} less this", "in %")):
        columns |= {(name, ""): estimates[row], (name, "low"): low[row], (name, "high"): high[row]}
    return pd.DataFrame(columns, squares.columns)


def show(errors: pd.DataFrame, study: StudyConfig, block: int) -> None:
    years = errors.index.get_level_values("year")
    tuned = years <= study.last_tuning_year
    for period in (errors, errors[tuned], errors[~tuned]) if 0 < tuned.mean() < 1 else (errors,):
        span = f"{period.index[0][0]}-{period.index[-1][0]}, {len(period):,} options an asset"
        print(f"\n{span}\n{pooled(period, block).round(3).to_string()}")
    by_asset = errors.pow(2).mean().unstack("asset", sort=False)
    by_year = errors.pow(2).groupby(years).mean().T.groupby("method", sort=False).mean()
    for table in (by_asset, by_year):
        print(f"\n{table.pow(0.5).round(3).to_string()}", flush=True)


def main(study: StudyConfig, data: DataConfig, config: HedgerConfig) -> None:
    prices = data.load()
    for seed in study.seeds:
        print(f"\nSeed {seed}: root mean square error in % of the notional, 95% intervals")
        years = range(study.first_year, study.last_year + 1)
        errors = {
            year: yearly_errors(prices, year, study.generator, config, seed) for year in years
        }
        show(pd.concat(errors, names=["year"]), study, block=2 * config.horizon)


if __name__ == "__main__":
    cli.run(main, StudyConfig, DataConfig, HedgerConfig)
