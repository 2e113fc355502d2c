"""Runs stages that depend on each other, and remembers the finished ones for a resumed run."""

import concurrent.futures
import dataclasses
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from trainers.cli import describe
from trainers.runs import fingerprint
from zoo.errors import UserError
from zoo.files import plain, read_json, write_json


@dataclasses.dataclass(frozen=True)
class Stage:
    """One job.

    Attributes:
        job: Called with the results of any `needs`, by name, and then with `arguments`. It returns
            something that JSON can hold.
        needs: Stages that must end first. Failed ones are left out, and if all fail, so does this.
    """

    name: str
    job: Callable[..., Any]
    arguments: tuple[Any, ...]
    needs: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Outcome:
    name: str
    result: Any = None
    error: str = ""


def run_stages(
    stages: Sequence[Stage], executor: concurrent.futures.Executor, folder: Path
) -> Iterator[Outcome]:
    """Yields each stage's outcome as it ends. A failure stops only the stages that need it."""
    waiting, ended = list(stages), dict[str, Outcome]()
    running: set[concurrent.futures.Future[Outcome]] = set()
    while waiting or running:
        for stage in [stage for stage in waiting if set(stage.needs) <= set(ended)]:
            waiting.remove(stage)
            inputs = {name: ended[name].result for name in stage.needs if not ended[name].error}
            running.add(executor.submit(_attempt, stage, inputs, folder))
        done, running = concurrent.futures.wait(running, return_when="FIRST_COMPLETED")
        for outcome in (future.result() for future in done):
            ended[outcome.name] = outcome
            yield outcome


def _attempt(stage: Stage, inputs: dict[str, Any], folder: Path) -> Outcome:
    if stage.needs and not inputs:
        return Outcome(stage.name, error=f"It needs {stage.needs[0]}, which failed.")
    record = folder / f"{fingerprint(stage.name, stage.arguments, inputs)}.json"
    if record.exists():
        saved = read_json(record)
        if not saved["is_path"] or Path(saved["result"]).exists():
            return Outcome(stage.name, saved["result"])
    try:
        result = stage.job(*([inputs] if stage.needs else []), *stage.arguments)
    except (UserError, OSError) as error:
        return Outcome(stage.name, error=describe(error))
    except Exception as error:
        # Not the user's mistake, so its traceback is worth showing; the other stages still run.
        traceback.print_exc()
        return Outcome(stage.name, error=f"{type(error).__name__}: {describe(error)}")
    write_json(record, {"result": result, "is_path": isinstance(result, Path)})
    return Outcome(stage.name, plain(result))
