"""The main job: trains generators, a hedger on each and a trading ensemble; tests them on later
dates; exports them; and writes the report.

With --data it does generators and hedgers, with --curves generators of whole curves, and with
--candles trading. With none it does all three, on the simulated demo market. A model's own flags
carry its name: --cotgan.steps, --hedger.payoff, --dqn.cost. Run again after an interruption, the
same command resumes.
"""

import shutil
from pathlib import Path
from typing import Any

from export import versions
from trainers import cli, runs
from trainers.executor import ClusterConfig, open_executor
from trainers.flags import names, saved_values, to_flagfile
from trainers.inputs import CANDLE_FLAGS, PRICE_FLAGS, announce
from trainers.plan import MATRIX, VALIDATION, PipelineConfig, Plan
from trainers.progress import bar
from trainers.stages import Outcome, Stage, run_stages
from zoo.config import Config
from zoo.files import write_json, write_text
from zoo.generators import CURVE_GENERATORS
from zoo.generators.config import FilterSwitch, PathConfig, ScoreConfig
from zoo.hedging import HedgerConfig
from zoo.market.config import CandleConfig, DataConfig
from zoo.market.split import SplitConfig
from zoo.report.recommendation import paired, recommended
from zoo.trading import TraderConfig

SHARED = (
    DataConfig,
    CandleConfig,
    SplitConfig,
    runs.OutputConfig,
    PipelineConfig,
    PathConfig,
    FilterSwitch,
    ScoreConfig,
    ClusterConfig,
)
MODELS: dict[str, type[Config]] = {**CURVE_GENERATORS, "hedger": HedgerConfig, "dqn": TraderConfig}


def main(*configs: Any) -> int:
    data, candles, split, output, pipeline, *shared, scoring, cluster = configs[: len(SHARED)]
    models = dict(zip(MODELS, configs[len(SHARED) :], strict=True))
    plan = Plan(pipeline, models, data, candles, split, scoring, output)
    _refuse_idle_flags(plan, shared)
    flagfile = to_flagfile([c for c in configs[: len(SHARED)] if c is not cluster])
    flagfile += "".join(to_flagfile([config], f"{name}.") for name, config in models.items())
    stages, digests = _read_and_plan(plan)
    parent = runs.pipeline_folder(output.output_dir)
    runs.require_writable(parent.parents[1], parent.parents[1] / "models", parent)

    with runs.claim(parent, runs.run_key(digests)) as folder:
        outcomes = _run(stages, cluster, output.threads, folder)
        record = _record(parent, [outcomes[stage.name] for stage in stages], flagfile)

        from trainers.report import write_report

        print(write_report(output.output_dir, record))
        failed = [outcome for outcome in outcomes.values() if outcome.error]
        if not failed:
            shutil.rmtree(folder)
    cli.say(*(f"error: {outcome.name}: {outcome.error}" for outcome in failed))
    return 1 if failed else 0


def _refuse_idle_flags(plan: Plan, shared: list[Config]) -> None:
    """Refuses the flags of whatever this run does not train."""
    pipeline, models = plan.pipeline, plan.models
    trained = [*plan.generators, *["hedger"] * plan.hedges] * plan.reads_prices
    trained += ["dqn"] * plan.reads_candles + ["two_factor"] * plan.shows_demo_curves
    for name in models.keys() - trained:
        cli.refuse_flags(names(models[name], prefix=f"{name}."), f"this run trains no {name}")
    if not plan.reads_prices:
        idle = PRICE_FLAGS | names(PipelineConfig, ScoreConfig, *shared) - {"steps"}
        cli.refuse_flags(idle, "it goes with --data or --curves")
    if not plan.reads_candles:
        cli.refuse_flags(CANDLE_FLAGS, "it goes with --candles")
    if not plan.hedges:
        cli.refuse_flags({"cases"}, "this run trains no hedger")
    if pipeline.cases:
        terms = {"hedger.payoff", "hedger.underlying", "hedger.instruments"}
        if not any(case.startswith("spread:") for case in pipeline.cases):
            terms.add("hedger.weights")
        cli.refuse_flags(terms, "--cases names the options")
    for flag, value in {**saved_values(shared), "steps": pipeline.steps}.items():
        if all(getattr(models[name], flag, None) != value for name in trained):
            cli.refuse_flags({flag}, f"each model is given its own, as in --NAME.{flag}")


def _read_and_plan(plan: Plan) -> tuple[list[Stage], list[str]]:
    stages, digests = [], []
    if plan.reads_prices:
        prices = announce(plan.data.load(**plan.candles.files()))
        stages += plan.price_stages(prices)
        digests.append(prices.digest())
    if plan.reads_candles:
        candles = announce(plan.candles.load(**plan.data.files()))
        stages += plan.trading_stages(candles)
        digests.append(candles.digest())
    return stages, digests


def _run(
    stages: list[Stage], cluster: ClusterConfig, threads: int, folder: Path
) -> dict[str, Outcome]:
    outcomes = {}
    with (
        open_executor(cluster, threads=threads) as executor,
        bar("pipeline", len(stages), unit="stage") as progress,
    ):
        for outcome in run_stages(stages, executor, folder):
            outcomes[outcome.name] = outcome
            progress.set_postfix_str(
                f"{outcome.name} {'failed' if outcome.error else 'done'}", False
            )
            progress.update()
    return outcomes


def _record(parent: Path, outcomes: list[Outcome], flagfile: str) -> dict[str, Any]:
    """Saves what belongs to no one model as the next `runs/pipeline/NUMBER`."""
    results = {outcome.name: outcome.result for outcome in outcomes if not outcome.error}

    def take(prefix: str) -> dict[str, Any]:
        names = [name for name in results if name.startswith(prefix)]
        return {name.removeprefix(prefix): results.pop(name) for name in names}

    trials = paired(take(VALIDATION))
    record = {
        "matrix": take(MATRIX),
        "validation": trials,
        "recommended": recommended(trials),
        "models": {name: Path(version).name for name, version in results.items()},
        "failures": {outcome.name: outcome.error for outcome in outcomes if outcome.error},
    }
    with versions.lock(parent):
        folder = parent / str(versions.next_version(parent))
        write_text(folder / "flags.cfg", flagfile)
        write_json(folder / "pipeline.json", record)
    return record


if __name__ == "__main__":
    cli.run(main, *SHARED, *((f"{name}.", config) for name, config in MODELS.items()))
