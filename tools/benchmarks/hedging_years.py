"""Retrains a generator and a call hedger for each asset every year, and tests them on the next.

    python -m tools.benchmarks.hedging_years --data=DATA/europe_forwards.csv

Each at-the-money option's steps lie in one year, and each method charges its own premium. With
--underlying and the other hedger flags, it studies that one contract. docs/results/hedging.md has
the commands for implied volatility, spreads, curves and costs.
"""

import dataclasses

import numpy as np
import pandas as pd

from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.config import setting
from zoo.generators import CURVE_GENERATORS, fit_generator
from zoo.hedging import HEDGER, HedgerConfig, OptionConfig, backtest, fit_hedger
from zoo.hedging.results import Backtest, measured_risk
from zoo.instruments import read_implied_vol
from zoo.market import Curves, Prices
from zoo.market.config import DataConfig
from zoo.stats.bootstrap import block_interval


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(ThreadsConfig):
    generator: str = setting(
        "neural_garch", "Trained at its defaults.", choices=tuple(CURVE_GENERATORS)
    )
    first_year: int = setting(2014, "First year tested.")
    last_year: int = setting(2020, "Last year tested.")
    last_tuning_year: int = setting(2017, "Later years, which chose no setting, are shown apart.")
    seeds: tuple[int, ...] = setting((0,), "The study is run for each.")
    implied_vol: str = setting("", "A file of implied volatilities, for the hedgers.", path=True)
    rolled_month: int = setting(0, "Roll this month of `curves`, from 1, and hedge that series.")
    days: int = setting(0, "Life of the options tested. By default, `horizon`.")
    across_years: bool = setting(False, "Keep the options that expire in the next year tested.")


def yearly_backtests(
    data: Prices | Curves, year: int, study: StudyConfig, config: HedgerConfig, seed: int
) -> dict[str, Backtest]:
    """Returns the backtest of one year's options on each underlying."""
    training, last = data.between(None, f"{year - 1}-12-31"), f"{year}-12-31"
    days = study.days or config.horizon
    if study.across_years:
        dates = data.between(None, f"{study.last_year}-12-31").dates
        last = dates[: len(data.between(None, last)) + days - 1][-1]
    quotes = read_implied_vol(study.implied_vol, data.assets) if study.implied_vol else None
    model, results = fit_generator(CURVE_GENERATORS[study.generator](), training, seed=seed), {}
    for assets in [config.underlying] if config.underlying else zip(data.assets, strict=True):
        settings = dataclasses.replace(config, underlying=assets)
        hedger = fit_hedger(settings, model, training, implied_vol=quotes, seed=seed)
        option = OptionConfig(days=days)
        cli.say(f"{year}, {' '.join(assets)}: network's say {hedger.card['network_say']}")
        results[" ".join(assets)] = backtest(
            hedger, data, last=last, option=option, implied_vol=quotes
        )
    return results


def gathered(years: dict[int, dict[str, Backtest]], premium: str | None = None) -> pd.DataFrame:
    """Returns errors with a row a date and a column an asset and method.

    They are at each method's own premium, or at the backtests' premium of this name.
    """

    def errors(result: Backtest) -> pd.DataFrame:
        if premium is None:
            return result.errors
        pnl = {name: getattr(result, premium) + one.pnl for name, one in result.outcomes.items()}
        return pd.DataFrame(pnl, result.dates).div(result.notionals / 100, axis=0)

    tables = {
        year: pd.concat(
            {name: errors(one) for name, one in results.items()}, axis=1, names=["asset", "method"]
        )
        for year, results in years.items()
    }
    return pd.concat(tables, names=["year"]).dropna()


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


def show_parts(years: dict[int, dict[str, Backtest]]) -> None:
    from_hedge = gathered(years, "hindsight_premium")
    parts = {"from the premium": gathered(years) - from_hedge, "from the hedge": from_hedge}
    squares = {
        name: part.pow(2).mean().groupby("method", sort=False).mean()
        for name, part in parts.items()
    }
    print(f"\n{pd.DataFrame(squares).pow(0.5).round(3).to_string()}")


def show_risk(years: dict[int, dict[str, Backtest]], config: HedgerConfig) -> None:
    """Pools all options' errors at the common premium, and takes the hedger's measure of them."""
    errors = gathered(years, "common_premium")
    card = next(iter(next(iter(years.values())).values())).card
    methods = errors.columns.unique("method")

    def risks(values: np.ndarray) -> np.ndarray:
        each = measured_risk(card, values.reshape(-1, len(methods)))
        return np.array([each, each[0] - each])

    values = errors.to_numpy()
    low, high = block_interval(risks, values, block=2 * config.horizon)[:, 1]
    columns = [f"{card.risk} risk", f"{HEDGER} less this", "low", "high"]
    table = pd.DataFrame(np.column_stack([*risks(values), low, high]), methods, columns)
    for asset in errors.columns.unique("asset"):
        table[asset] = risks(errors[asset].to_numpy())[0]
    print(f"\n{table.round(3).to_string()}", flush=True)


def main(study: StudyConfig, data: DataConfig, config: HedgerConfig) -> None:
    market = data.load()
    if study.rolled_month and isinstance(market, Curves):
        market = market.rolled(study.rolled_month - 1)
    for seed in study.seeds:
        print(f"\nSeed {seed}: in % of the notional, with 95% intervals")
        years = {
            year: yearly_backtests(market, year, study, config, seed)
            for year in range(study.first_year, study.last_year + 1)
        }
        if config.risk == "variance":
            show(gathered(years), study, block=2 * (study.days or config.horizon))
            show_parts(years)
        else:
            show_risk(years, config)


if __name__ == "__main__":
    cli.run(main, StudyConfig, DataConfig, HedgerConfig)
