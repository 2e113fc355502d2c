"""Trains a deep hedger on a generator's paths, tests it on later dates and exports it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

import export
from export.card import refitted
from trainers import cli, generator
from trainers.driver import Metrics, Training, read_metrics, train_and_export
from trainers.inputs import announce, data_for, prices_for
from trainers.runs import RunConfig
from zoo.cards import Card, GeneratorCard, HedgerCard
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.generators.config import ScoreConfig
from zoo.generators.neural_garch.config import NeuralGarchConfig
from zoo.hedging import HedgerConfig, backtest, fit_hedger
from zoo.hedging.contract import Contract
from zoo.hedging.implied import check_implied
from zoo.hedging.periods import NoOptionFits
from zoo.hedging.results import hedging_metrics
from zoo.hedging.scenarios import generator_prices
from zoo.instruments import read_implied_vol
from zoo.market.checks import check_data
from zoo.market.config import DataConfig
from zoo.market.curves import Curves
from zoo.market.misprints import closes
from zoo.market.prices import RETURN_KINDS, Prices
from zoo.market.split import Split, SplitConfig
from zoo.model import Model
from zoo.training.monitor import Monitor

if TYPE_CHECKING:
    from zoo.signature import ServedModel


@dataclasses.dataclass(frozen=True, kw_only=True)
class SourceConfig(Config):
    generator: str = setting(
        "",
        "The generator's MODEL_DIR. Its --data, --start and --train_end are the defaults here. "
        "Without one, a neural_garch is trained first and exported as NAME_generator.",
        path=True,
    )
    returns: tuple[str, ...] = setting(
        (), "As for a generator, when one is trained here.", choices=RETURN_KINDS
    )
    implied_vol: str = setting(
        "",
        "A table with a date column and a column an asset, of implied volatilities at the money. "
        "The hedger learns how far to trust them, and then takes today's as an input.",
        path=True,
    )


def train(
    config: HedgerConfig,
    generator_dir: str | Path,
    data: DataConfig,
    split: SplitConfig,
    run: RunConfig,
    prices: Prices | Curves,
    *,
    implied_file: str = "",
    show_progress: bool = False,
) -> Path:
    """Trains, tests and exports one hedger on `prices`, which were read from `data`."""
    version = export.resolve(generator_dir)
    card = export.read_card(version, kind="generator")
    check_data(card, prices)
    prices, kinds = generator_prices(card, prices)
    implied_vol = _checked(config, prices, kinds, implied_file, data, GeneratorCard.of(card).months)
    split = _after_generator(split, card, prices)

    def fitter(source: Path) -> Callable[[Prices | Curves, Monitor], "ServedModel"]:
        return lambda rows, monitor: fit_hedger(
            config,
            export.load(source),
            rows,
            implied_vol=implied_vol,
            seed=run.seed,
            monitor=monitor,
        )

    job = Training(
        trainer="hedger",
        run=run,
        split=split,
        configs=[config, SourceConfig(generator=str(version), implied_vol=implied_file), data],
        data=prices,
        fit=fitter(version),
        refit=fitter(refitted(version) or version),
        score=functools.partial(_score, implied_vol),
        depends_on=card if implied_vol is None else [card, implied_vol.to_csv()],
    )
    return train_and_export(job, show_progress=show_progress)


def _checked(
    config: HedgerConfig,
    prices: Prices | Curves,
    kinds: list[str],
    implied_file: str,
    data: DataConfig,
    months: int = 0,
) -> pd.DataFrame | None:
    """Refuses terms that do not fit the data before any work, and reads the implied volatility."""
    contract = Contract.settle(config, prices, kinds, months)
    if not implied_file:
        return None
    implied_vol = read_implied_vol(implied_file, prices.assets, hints=data)
    check_implied(contract, implied_vol, prices.dates)
    return implied_vol


def _after_generator(split: SplitConfig, card: Card, prices: Prices | Curves) -> SplitConfig:
    """Follows the generator's dates by default, and keeps them out of the test period."""
    seen = card.train_end
    if not seen:
        return split
    later = prices.dates[prices.dates > seen]
    split = SplitConfig(
        start=split.start or card.flags.get("start", ""),
        train_end=split.train_end or (seen if len(later) else "last"),
    )
    dates = split.resolve(prices.dates)
    if dates.has_test and prices.dates[prices.dates > dates.train_end][0] not in later:
        remedy = "the version before this refitted one" if card.refit else "an earlier generator"
        raise UserError(
            f"The generator trained up to {seen}, so it has seen the test dates after "
            f"--train_end={split.train_end}. Leave --train_end out, or give {remedy}."
        )
    return split


def _score(
    implied_vol: pd.DataFrame | None, hedger: Model, prices: Prices | Curves, split: Split
) -> Metrics:
    prices, backtests = prices.between(split.start, None), []
    for first, last in ((split.start, split.train_end), (None, None)):
        with contextlib.suppress(NoOptionFits):
            backtests.append(backtest(hedger, prices, first, last, implied_vol=implied_vol))
    return hedging_metrics(hedger.card, backtests)


def main(
    source: SourceConfig, config: HedgerConfig, data: DataConfig, split: SplitConfig, run: RunConfig
) -> None:
    if config.risk != "entropic" and not any(config.cost_rate):
        cli.refuse_flags(["risk_aversion"], "it is for --risk=entropic, or a band under costs")
    generator_dir: str | Path = source.generator
    if generator_dir:
        if source.returns:
            raise UserError("A hedger takes --returns from its generator. Give it to that trainer.")
        card = export.read_card(generator_dir, kind="generator")
        data = data_for(card, data)
        prices = announce(prices_for([card], data, implied_vol=source.implied_vol))
    else:
        prices = announce(data.load(implied_vol=source.implied_vol))
        _checked(config, prices, closes(prices).return_kinds(), source.implied_vol, data)
        generator_dir = generator.train(
            NeuralGarchConfig(horizon=config.horizon, returns=source.returns),
            data,
            split,
            ScoreConfig(),
            run.named(f"{(run.name or 'hedger')[:90]}_generator"),
            prices,
            show_progress=True,
        )
        print(f"No --generator was given, so one was trained: {generator_dir}")
    version = train(
        config,
        generator_dir,
        data,
        split,
        run,
        prices,
        implied_file=source.implied_vol,
        show_progress=True,
    )

    from zoo.report.hedging import answer

    if trust := HedgerCard.of(export.read_card(version)).trust:
        own, implied = trust["forecast"], trust["implied_vol"]
        print(f"It weighs its own forecast by {own:.2f}, and the implied one by {implied:.2f}.")
    print(f"{answer(read_metrics(version))}\nExported {version}")


if __name__ == "__main__":
    cli.run(main, SourceConfig, HedgerConfig, DataConfig, SplitConfig, RunConfig)
