"""Trains, tests and exports an ensemble of DQN or Ape-X trading agents."""

from pathlib import Path

from trainers import cli
from trainers.driver import Training, read_metrics, train_and_export
from trainers.inputs import announce
from trainers.pretraining import PretrainConfig
from trainers.runs import RunConfig
from zoo.market.candles import Candles
from zoo.market.config import CandleConfig
from zoo.market.split import SplitConfig
from zoo.trading import TraderConfig, fit_trader
from zoo.trading.holdout import score_holdout
from zoo.trading.requests import last_current, require_current

CONFIGS = (TraderConfig, CandleConfig, SplitConfig, RunConfig, PretrainConfig)


def train(
    config: TraderConfig,
    data: CandleConfig,
    split: SplitConfig,
    run: RunConfig,
    candles: Candles,
    *,
    pretrain: PretrainConfig | None = None,
    show_progress: bool = False,
) -> Path:
    """Trains, tests and exports one ensemble on `candles`, which were read from `data`."""
    if data.accept_data:
        candles = candles.between(None, min(last_current(candles), default=None))
    require_current(candles, candles.dates[-1], "set `accept_data` to end the test")
    pretrain, dates = (pretrain or PretrainConfig()).pinned(), split.resolve(candles.dates)
    generated = pretrain.generate(candles.between(dates.start, dates.train_end), run.seed)
    job = Training(
        trainer="dqn",
        run=run,
        split=split,
        configs=[config, data, pretrain],
        data=candles,
        fit=lambda rows, monitor: fit_trader(
            config, rows, seed=run.seed, monitor=monitor, pretraining=generated
        ),
        score=score_holdout,
        depends_on=generated and generated.digest(),
    )
    return train_and_export(job, show_progress=show_progress)


def main(
    config: TraderConfig,
    data: CandleConfig,
    split: SplitConfig,
    run: RunConfig,
    pretrain: PretrainConfig,
) -> None:
    candles = announce(data.load())
    version = train(config, data, split, run, candles, pretrain=pretrain, show_progress=True)
    from zoo.report.trading import summary

    print(f"{summary(read_metrics(version))}\nExported {version}")


if __name__ == "__main__":
    cli.run(main, *CONFIGS)
