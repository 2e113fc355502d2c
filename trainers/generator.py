"""The job and the command behind every generator's trainer."""

from pathlib import Path

from export import read_card
from trainers import cli
from trainers.driver import Metrics, Training, train_and_export
from trainers.inputs import announce
from trainers.runs import RunConfig
from zoo.cards import GeneratorCard
from zoo.generators import check_trainable, fit_generator
from zoo.generators.config import GeneratorConfig, ScoreConfig
from zoo.market import Curves, Prices
from zoo.market.config import DataConfig
from zoo.market.split import Split, SplitConfig
from zoo.model import Model


def train(
    config: GeneratorConfig,
    data: DataConfig,
    split: SplitConfig,
    scoring: ScoreConfig,
    run: RunConfig,
    prices: Prices | Curves,
    *,
    show_progress: bool = False,
) -> Path:
    """Trains, tests and exports one generator on `prices`, which were read from `data`."""
    dates = split.resolve(prices.dates)
    check_trainable(config, prices.between(dates.start, dates.train_end))

    def score(model: Model, prices: Prices | Curves, _: Split) -> Metrics:
        from zoo.generators.scores.evaluation import evaluate

        return evaluate(model, prices, config=scoring)

    job = Training(
        trainer=config.generator,
        run=run,
        split=split,
        configs=[config, data, scoring],
        data=prices,
        fit=lambda rows, monitor: fit_generator(config, rows, seed=run.seed, monitor=monitor),
        score=score,
    )
    return train_and_export(job, show_progress=show_progress)


def command(config: type[GeneratorConfig]) -> None:
    cli.run(_main, config, DataConfig, SplitConfig, ScoreConfig, RunConfig)


def _main(
    config: GeneratorConfig,
    data: DataConfig,
    split: SplitConfig,
    scoring: ScoreConfig,
    run: RunConfig,
) -> None:
    version = train(config, data, split, scoring, run, announce(data.load()), show_progress=True)
    card = GeneratorCard.of(read_card(version))
    scores = card.scores
    if "crps" in scores:
        unit = " of the mean outcome, over outrights and spreads" if card.months else ""
        print(
            f"Tested on {card.test_start} to {card.test_end}: CRPS {scores['crps']:.4f}{unit}; "
            f"the 90% band at step {card.horizon} covers {scores['coverage']:.0%}."
        )
    elif card.test_start:
        print(f"No test scores: the test period holds too few windows of {card.horizon} steps.")
    print(f"Exported {version}")
