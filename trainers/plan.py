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
from zoo.generators import CURVE_GENERATORS, GENERATORS, check_trainable
from zoo.generators.config import ScoreConfig
from zoo.hedging import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.market import Candles, Curves, Prices, demo_curves
from zoo.market.config import DEMO, CandleConfig, DataConfig
from zoo.market.misprints import check_misprints, closes
from zoo.market.split import SplitConfig

MATRIX, VALIDATION = "hedgers on ", "validation of "


@dataclasses.dataclass(frozen=True, kw_only=True)
class PipelineConfig(Config):
    generators: tuple[str, ...] = setting(
        tuple(CURVE_GENERATORS),
        "Generators to train. two_factor is for curves alone.",
        choices=tuple(CURVE_GENERATORS),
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
        """Rolled series or curves."""
        return bool(self.data.sources or not (self.candles.candles or self.candles.fundamentals))

    @property
    def reads_candles(self) -> bool:
        return bool(self.candles.candles or self.candles.fundamentals or not self.data.sources)

    @property
    def is_demo(self) -> bool:
        return self.reads_prices and not self.data.sources

    @property
    def generators(self) -> list[str]:
        """Those to train on the data, slowest first. The registry runs the other way."""
        names = [name for name in reversed(CURVE_GENERATORS) if name in self.pipeline.generators]
        if not self.data.curves and (self.is_demo or len(names) == len(CURVE_GENERATORS)):
            return [name for name in names if name in GENERATORS]
        return names

    @property
    def hedges(self) -> bool:
        return self.pipeline.hedge and self.reads_prices

    @property
    def shows_demo_curves(self) -> bool:
        return self.is_demo and "two_factor" in self.pipeline.generators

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

    def price_stages(self, prices: Prices | Curves) -> list[Stage]:
        """Returns the stages, slowest first. Settings that cannot work are refused here."""
        if not self.pipeline.generators:
            raise UserError(f"--generators is empty. Name some of {', '.join(CURVE_GENERATORS)}.")
        names = self.generators
        stages = [self._training(name, self.models[name], self.data, prices) for name in names]
        if self.hedges:
            stages += self._hedging_stages(names, prices, self._training_rows(prices))
        return stages + (self._demo_curve_stages() if self.shows_demo_curves else [])

    def _demo_curve_stages(self) -> list[Stage]:
        """The classical model of curves, and the default generator beside it."""
        classical, data, curves = (
            self.models["two_factor"],
            DataConfig(curves=(DEMO,)),
            demo_curves(),
        )
        plain: Any = {"horizon": classical.horizon, "steps": self.models["neural_garch"].steps}
        configs = {"neural_garch_curves": "neural_garch", "two_factor": "two_factor"}
        return [
            self._training(name, CURVE_GENERATORS[generator](**plain), data, curves)
            for name, generator in configs.items()
        ]

    def _training(self, name: str, config: Any, data: DataConfig, prices: Prices | Curves) -> Stage:
        check_trainable(config, self._training_rows(prices))
        check_misprints(prices.between(self.split.resolve(prices.dates).start, None))
        arguments = (config, data, self.split, self.scoring, self.output.named(name), prices)
        return Stage(name, generator.train, arguments)

    def _training_rows(self, data: Any) -> Any:
        dates = self.split.resolve(data.dates)
        return data.between(dates.start, dates.train_end)

    def _hedging_stages(
        self, names: list[str], prices: Prices | Curves, training: Prices | Curves
    ) -> list[Stage]:
        option = self.models["hedger"]
        cases = [_case(text, option) for text in self.pipeline.cases] or [option]
        for case in cases:
            Contract.settle(case, training, closes(training).return_kinds())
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
