"""Runs a walk-forward study of trading agents beside their baselines.

Each calendar year is traded by models fitted on earlier years. Results go to a folder under
OUT/backtests/NAME, one for each combination of data and settings. Run the same command again to
resume at the fold that it reached.

    python -m tools.backtest --candles=gas.csv --rolls=ice_nbp --cost=0.1 --seeds=5
"""

import dataclasses
from pathlib import Path

from export.card import package_versions
from trainers import cli, runs, runtime
from trainers.executor import ClusterConfig, open_executor
from trainers.flags import to_flagfile
from trainers.inputs import announce
from trainers.pretraining import PretrainConfig
from trainers.progress import bar
from trainers.runtime import ThreadsConfig
from zoo.config import setting
from zoo.files import to_csv, write_json, write_text
from zoo.market.config import CandleConfig
from zoo.trading import StudyConfig, TraderConfig, walk_forward
from zoo.trading.study import plan_study


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyRunConfig(ThreadsConfig):
    output_dir: str = setting("out", "Where the results go, under backtests/NAME.", path=True)
    name: str = setting(
        "study", "Groups related studies. Each earlier one in the group counts as a setting tried."
    )
    seed: int = setting(0, "The first seed.", minimum=0, maximum=2**63 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        runs.RunConfig(name=self.name)


def main(
    data: CandleConfig,
    study: StudyConfig,
    config: TraderConfig,
    pretrain: PretrainConfig,
    run: StudyRunConfig,
    cluster: ClusterConfig,
) -> None:
    candles = announce(data.load())
    rows, _ = plan_study(candles, study, run.seed)
    pretrain = pretrain.pinned()
    generated = pretrain.generate(candles.between(None, candles.dates[rows[0] - 1]), run.seed)
    inputs = candles.digest(), generated and generated.digest()
    key = runs.fingerprint(inputs, study, config, run.seed, package_versions(), runtime.settings())
    folder = Path(run.output_dir).expanduser().absolute() / "backtests" / run.name / key
    runs.require_writable(folder)
    write_text(folder / "flags.cfg", to_flagfile([data, study, config, pretrain, run]))
    others = sum(path.parent != folder for path in folder.parent.glob("*/metrics.json"))

    with (
        open_executor(cluster, threads=run.threads) as executor,
        bar(run.name, 0, unit="fold") as folds,
    ):

        def progress(done: int, total: int) -> None:
            if done and not folds.total:
                cli.say(f"Resuming: {done} of {total} folds are done.")
            folds.total = total
            folds.update(done - folds.n)

        result = walk_forward(
            candles,
            dataclasses.replace(config, trials=config.trials + others),
            study,
            seed=run.seed,
            pretraining=generated,
            executor=executor,
            folder=folder / "folds",
            progress=progress,
        )

    from zoo.report.folder import save_section
    from zoo.report.trading import section, summary

    write_text(folder / "positions.csv", to_csv(result.positions.reset_index()))
    save_section(section(result.metrics), folder)
    write_json(folder / "metrics.json", result.metrics, indent=None)
    print(f"{summary(result.metrics)}\nTables, plots and daily positions are in {folder}")


if __name__ == "__main__":
    cli.run(
        main, CandleConfig, StudyConfig, TraderConfig, PretrainConfig, StudyRunConfig, ClusterConfig
    )
