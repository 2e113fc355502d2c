"""A run's folder: private and resumable while it trains, numbered once it is whole."""

import contextlib
import dataclasses
import errno
import hashlib
import itertools
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from export import versions
from export.card import package_versions
from trainers import runtime
from zoo.config import setting
from zoo.errors import UserError

STAGED_EXPORT = "export"


@dataclasses.dataclass(frozen=True, kw_only=True)
class OutputConfig(runtime.ThreadsConfig):
    output_dir: str = setting("out", "Where models, runs and the report go.", path=True)
    seed: int = setting(0, "Seed of everything random.", minimum=0, maximum=2**63 - 1)
    refit: bool = setting(
        False, "After testing, train again on all rows and export that too, as the next version."
    )

    def named(self, name: str) -> "RunConfig":
        return RunConfig(**{**self.to_dict(), "name": name})


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunConfig(OutputConfig):
    name: str = setting("", "The model's folder and served name. By default the trainer's.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"(\w[\w.-]{0,99})?", self.name, re.ASCII):
            raise UserError(
                f"--name is {self.name!r}, but it becomes a folder and part of a URL. Use up to "
                "100 letters, digits, '_', '-' and '.', and start with a letter or a digit."
            )


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def run_key(*parts: object) -> str:
    """Identifies work that can be resumed: the same `parts`, packages and threads."""
    return fingerprint(*parts, package_versions(), runtime.settings())


def run_folder(version: Path) -> Path:
    """Returns `OUT/runs/NAME/VERSION` for `OUT/models/NAME/VERSION`."""
    return version.parents[2] / "runs" / version.parent.name / version.name


def pipeline_folder(output_dir: str | Path) -> Path:
    """Returns the folder whose numbered children each hold one pipeline run's comparisons."""
    return Path(output_dir).expanduser().absolute() / "runs" / "pipeline"


def require_writable(*folders: Path) -> None:
    """Creates the folders and proves that they take a file, before any time is spent."""
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"0")
        except OSError as error:
            remedy = "Free some space" if error.errno == errno.ENOSPC else "Mend that"
            raise UserError(
                f"Cannot write to {folder}: {error.strerror}. {remedy}, or choose another "
                "--output_dir."
            ) from None


@contextlib.contextmanager
def claim(parent: Path, key: str) -> Iterator[Path]:
    """Yields a hidden folder for unfinished work, which no other live process holds.

    It is the folder that an earlier process left behind under the same key, if there is one.
    """
    for attempt in itertools.count():
        folder = parent / f".pending-{key}-{attempt}"
        held = FileLock(parent / ".locks" / folder.name)
        with contextlib.suppress(Timeout):
            held.acquire(blocking=False)
            break
    try:
        folder.mkdir(exist_ok=True)
        yield folder
    finally:
        held.release()


def publish(pending: Sequence[Path], models: Path) -> list[Path]:
    """Gives finished runs the next version numbers, and moves their exports under `models`."""
    runs = pending[0].parent
    with versions.lock(models):
        first = versions.next_version(models, runs)
        numbers = [str(first + offset) for offset in range(len(pending))]
        for folder, number in zip(pending, numbers, strict=True):
            folder.rename(runs / number)
        # This also completes a run that was killed between its two renames.
        for staged in sorted(runs.glob(f"[0-9]*/{STAGED_EXPORT}")):
            _move_whole(staged, models / staged.parent.name)
    return [models / number for number in numbers]


def _move_whole(source: Path, target: Path) -> None:
    # `models` may be a mount of its own, so first bring the folder onto that file system.
    beside = target.parent.with_name(f".{target.parent.name}.arriving")
    shutil.rmtree(beside, ignore_errors=True)
    if not target.exists():
        shutil.copytree(source, beside)
        beside.rename(target)
    shutil.rmtree(source)
