"""The one driver behind every trainer: split, train or resume, test, export and publish."""

import contextlib
import dataclasses
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

import pandas as pd

from trainers import runs, runtime
from trainers.flags import saved_values, to_flagfile
from trainers.inputs import Data
from trainers.progress import progress_bars
from zoo.config import Config
from zoo.errors import TrainingDiverged, UserError
from zoo.files import read_json, write_json, write_text
from zoo.market.misprints import check_misprints
from zoo.market.split import Split, SplitConfig
from zoo.training.monitor import Monitor

if TYPE_CHECKING:
    from zoo.signature import ServedModel

Metrics = dict[str, Any]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Training(Generic[Data]):
    """One model to train.

    Attributes:
        trainer: The command's name, and the model's unless `run` names it.
        configs: The command's other settings. With `run` and `split` they make `flags.cfg`.
        fit: Trains on the rows that it is given. TensorFlow is best imported inside it.
        score: Gets the model, all rows and the split, which may have no test period. Its result
            goes to `metrics.json`, and the `scores` entry of that to the card.
        refit: Trains on all rows under `--refit`, if `fit` will not do.
        depends_on: Anything else that decides the weights, such as another model's card.
    """

    trainer: str
    run: runs.RunConfig
    split: SplitConfig
    configs: Sequence[Config]
    data: Data
    fit: Callable[[Data, Monitor], "ServedModel"]
    score: Callable[[Any, Data, Split], Metrics]
    refit: Callable[[Data, Monitor], "ServedModel"] | None = None
    depends_on: object = None

    @property
    def settings(self) -> list[Config]:
        return [*self.configs, self.split, self.run]


def train_and_export(job: Training[Data], *, show_progress: bool = True) -> Path:
    """Returns the tested model's new version, `OUT/models/NAME/VERSION`.

    Under `--refit`, the version after it is the model trained on all rows.
    """
    job = dataclasses.replace(job, run=job.run.named(job.run.name or job.trainer))
    split = job.split.resolve(job.data.dates)
    rows: Any = job.data.between(split.start, None)
    check_misprints(rows)
    output = Path(job.run.output_dir).expanduser().absolute()
    models, run_parent = output / "models" / job.run.name, output / "runs" / job.run.name
    runs.require_writable(models, run_parent)
    flagfile = to_flagfile(job.settings)
    key = runs.run_key(flagfile, job.data.digest(), job.depends_on)
    stages = [(job.fit, split.train_end)]
    if job.run.refit and split.has_test:
        stages.append((job.refit or job.fit, split.end))

    from export.gate import check_answers
    from export.writing import write_export

    with _write_errors(output), contextlib.ExitStack() as stack:
        progress = stack.enter_context(progress_bars(job.run.name)) if show_progress else None
        folders: list[Path] = []
        for fit, last in stages:
            folder = stack.enter_context(runs.claim(run_parent, f"{key}-{last:%Y%m%d}"))
            folders.append(folder)
            training, monitor = rows.between(None, last), Monitor(folder, progress)
            try:
                model = fit(training, monitor)
                check_answers(model, rows)
                if len(folders) == 1:
                    metrics = job.score(model, job.data, split)
                write_text(folder / "flags.cfg", flagfile)
                write_json(folder / "metrics.json", {**metrics, "curves": monitor.curves})
                model.save(folder / "model.keras")
                shutil.rmtree(folder / runs.STAGED_EXPORT, ignore_errors=True)
                write_export(model, folder / runs.STAGED_EXPORT, _facts(job, last, split, metrics))
            except UserError as error:
                # The same command would only fail again, but the logs show how a loss blew up.
                diverged = isinstance(error, TrainingDiverged)
                shutil.rmtree(folder / "checkpoints" if diverged else folder, ignore_errors=True)
                raise
        return runs.publish(folders, models)[0]


def read_metrics(version: Path) -> Metrics:
    """Returns what the run that made a version measured: nothing, if no trainer made it."""
    path = runs.run_folder(version) / "metrics.json"
    return read_json(path) if path.exists() else {}


def _facts(job: Training[Data], last: pd.Timestamp, split: Split, metrics: Metrics) -> Metrics:
    test_dates = job.data.dates[job.data.dates > split.train_end]
    return {
        "name": job.run.name,
        "trainer": job.trainer,
        "test_start": test_dates[0] if split.has_test else None,
        "test_end": split.end if split.has_test else None,
        # A refitted model has seen the test dates: its scores are those of the version before.
        "refit": last > split.train_end,
        "flags": saved_values(job.settings),
        "runtime": runtime.settings(),
        "scores": metrics.get("scores", {}),
    }


@contextlib.contextmanager
def _write_errors(output: Path) -> Iterator[None]:
    """Names a full disk, which TensorFlow, HDF5 and Python each report in their own way."""
    try:
        yield
    except Exception as error:
        for cause in ("No space left on device", "Disk quota exceeded", "File too large"):
            if cause in str(error):
                raise UserError(
                    f"Cannot write to {output}: {cause}. Free some space, and the same command "
                    "resumes from its checkpoint."
                ) from None
        raise
