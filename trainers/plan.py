"""The pipeline's settings, and the stages that they call for."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from trainers import dqn, generator
from trainers import pipeline_jobs as jobs
from trainers.runs import OutputConfig
from trainers.stages import Stage
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.generators import GENERATORS, check_trainable
from zoo.generators.config import ScoreConfig
from zoo.hedging import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.market import Candles, Prices
from zoo.market.config import CandleConfig, DataConfig
from zoo.market.misprints import check_misprints
from zoo.market.split import SplitConfig

MATRIX, VALIDATION = "hedgers on ", "validation of "


@dataclasses.dataclass(frozen=True, kw_only=True)
class PipelineConfig(Config):
    generators: tuple[str, ...] = setting(
        tuple(GENERATORS), "Generators to train.", choices=tuple(GENERATORS)
    )
    hedge: bool = setting(True, "Train a hedger on each generator.")
    cases: tuple[str, ...] = setting(
        (),
        "Options to hedge, in place of the one that --hedger.payoff names: call:ASSET, put:ASSET, "
        "asian:ASSET, proxy:ASSET:INSTRUMENT or spread:ASSET:ASSET, which takes --hedger.weights. "
        "The first decides the recommendation.",
    )
    recommend: bool = setting(
        True,
        "Recommend a generator and its hedger. Each pair is trained once more without the last "
        "20% of the training rows, and tried on those.",
    )
    steps: int = setting(0, "Training steps of every model that is not given its own.", minimum=0)


@dataclasses.dataclass(frozen=True)
class Plan:
    pipeline: PipelineConfig
    # By name: each generator's settings, and those of `hedger` and `dqn`.
    models: Mapping[str, Any]
    data: DataConfig
    candles: CandleConfig
    split: SplitConfig
    scoring: ScoreConfig
    output: OutputConfig

    @property
    def reads_prices(self) -> bool:
        return bool(self.data.data or not (self.candles.candles or self.candles.fundamentals))

    @property
    def reads_candles(self) -> bool:
        return bool(self.candles.candles or self.candles.fundamentals or not self.data.data)

    def trading_stages(self, candles: Candles) -> list[Stage]:
        check_misprints(candles.between(self.split.resolve(candles.dates).start, None))
        arguments = (
            self.models["dqn"],
            self.candles,
            self.split,
            self.output.named("dqn"),
            candles,
        )
        return [Stage("dqn", dqn.train, arguments)]

    def price_stages(self, prices: Prices) -> list[Stage]:
        """Returns the stages, slowest first. Settings that cannot work are refused here."""
        # The registry runs from the quickest generator to the slowest.
        names = [name for name in reversed(GENERATORS) if name in self.pipeline.generators]
        if not names:
            raise UserError(f"--generators is empty. Name some of {', '.join(GENERATORS)}.")
        dates = self.split.resolve(prices.dates)
        training = prices.between(dates.start, dates.train_end)
        check_misprints(prices.between(dates.start, None))
        stages = []
        for name in names:
            check_trainable(self.models[name], training)
            settings = (self.data, self.split, self.scoring, self.output.named(name), prices)
            stages.append(Stage(name, generator.train, (self.models[name], *settings)))
        if self.pipeline.hedge:
            stages += self._hedging_stages(names, prices, training)
        return stages

    def _hedging_stages(self, names: list[str], prices: Prices, training: Prices) -> list[Stage]:
        option = self.models["hedger"]
        cases = [_case(text, option) for text in self.pipeline.cases] or [option]
        for case in cases:
            Contract.settle(case, training, training.return_kinds())
        stages = []
        for name in names:
            for number, case in enumerate(cases):
                run = self.output.named(hedger_name(name, number))
                arguments = (case, self.data, self.split, run, prices)
                stages.append(Stage(run.name, jobs.train_hedger, arguments, needs=(name,)))
        for name in names if self.pipeline.recommend and len(names) > 1 else ():
            trial = (self.models[name], cases[0], self.output, training)
            stages.append(Stage(VALIDATION + name, jobs.validate, trial))
        hedgers = tuple(hedger_name(name) for name in names)
        return stages + [
            Stage(
                MATRIX + name, jobs.errors_on, (name, self.output.seed, training), (name, *hedgers)
            )
            for name in names
        ]


def hedger_name(name: str, case: int = 0) -> str:
    return f"hedger_{name}_{case + 1}" if case else f"hedger_{name}"


def _case(text: str, config: HedgerConfig) -> HedgerConfig:
    plain = dataclasses.replace(config, weights=(), instruments=())
    match text.split(":"):
        case ["call" | "put" | "asian" as payoff, asset]:
            return dataclasses.replace(plain, payoff=payoff, underlying=(asset,))
        case ["proxy", asset, proxy]:
            return dataclasses.replace(
                plain, payoff="call", underlying=(asset,), instruments=(proxy,)
            )
        case ["spread", first, second]:
            return dataclasses.replace(
                config, payoff="spread", underlying=(first, second), instruments=()
            )
    raise UserError(f"--cases holds {text!r}. Write call:gas, proxy:gas:coal or spread:gas:coal.")
