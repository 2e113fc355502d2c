"""The pipeline's jobs. Each runs in a worker."""

import shutil
from pathlib import Path
from typing import Any

import export
from trainers import hedger, runs
from zoo.errors import TrainingDiverged, UserError
from zoo.generators import fit_generator
from zoo.generators.config import GeneratorConfig
from zoo.hedging import HEDGER, HedgerConfig, backtest, error_on_generator, fit_hedger
from zoo.market import Curves, Prices
from zoo.market.split import SplitConfig
from zoo.training.monitor import Monitor

Versions = dict[str, str]


def train_hedger(needed: Versions, config: HedgerConfig, *arguments: Any) -> Path:
    (version,) = needed.values()
    return hedger.train(config, version, *arguments)


def errors_on(
    needed: Versions, name: str, seed: int, training: Prices | Curves
) -> dict[str, float]:
    """Returns each hedger's error on the paths of the generator `name`."""
    if name not in needed:
        raise UserError(f"It needs {name}, which failed.")
    hedgers = {other: export.load(version) for other, version in needed.items() if other != name}
    errors = error_on_generator([*hedgers.values()], export.load(needed[name]), training, seed=seed)
    return dict(zip(hedgers, errors, strict=True))


def validate(
    config: GeneratorConfig,
    option: HedgerConfig,
    output: runs.OutputConfig,
    training: Prices | Curves,
) -> dict[str, Any]:
    """Trains a generator and its hedger on the early training rows, and tries them on the rest.

    The exported pair has seen those rows, and would be flattered by them. Where either part is
    too short, the result holds only the `obstacle`.
    """
    early = training.between(None, SplitConfig().resolve(training.dates).train_end)
    key = runs.run_key(config, option, output.seed, early.digest())
    with runs.claim(runs.pipeline_folder(output.output_dir), key) as folder:
        try:
            paths = fit_generator(
                config, early, seed=output.seed, monitor=Monitor(folder / "paths")
            )
            model = fit_hedger(
                option, paths, early, seed=output.seed, monitor=Monitor(folder / "hedge")
            )
            result = backtest(model, training)
            scores = result.table()["risk"]
            outcome = {
                "first": result.dates[0],
                "last": training.dates[-1],
                "risk": scores[HEDGER],
                "resampled_risks": result.resampled_risks().tolist(),
                "baseline": scores.drop(HEDGER).idxmin(),
                "baseline_risk": scores.drop(HEDGER).min(),
            }
        except TrainingDiverged:
            raise
        except UserError as error:
            outcome = {"obstacle": str(error)}
        shutil.rmtree(folder)
    return outcome
