"""Gathers the saved results of an output folder, and writes its report."""

from pathlib import Path
from typing import Any

from export import read_card, versions
from trainers.driver import read_metrics
from trainers.runs import pipeline_folder
from zoo.files import read_json, write_text
from zoo.report.contents import Contents
from zoo.report.page import render
from zoo.report.parts import Result


def write_report(output_dir: str | Path, record: dict[str, Any] | None = None) -> str:
    """Writes `report.html`, and returns a summary for a terminal.

    It covers the models of a pipeline's `record`, or else the version in use of every model.
    """
    folder = Path(output_dir).expanduser().absolute()
    if record:
        paths = [folder / "models" / name / number for name, number in record["models"].items()]
    else:
        paths = list(versions.in_use(folder).values())
    results = [Result(p.parent.name, p.name, read_card(p), read_metrics(p)) for p in paths]
    if not all(result.card.simulated for result in results):
        # What is left from a trial on the demo market has no place beside real results.
        results = [result for result in results if not result.card.simulated]
    contents = Contents(results, record or _latest_record(folder, results))
    write_text(folder / "report.html", render(contents))
    return f"\n{contents.summary()}\n\nReport: {folder / 'report.html'}"


def _latest_record(folder: Path, results: list[Result]) -> dict[str, Any]:
    """Returns the newest pipeline run's comparisons among those whose models are all shown."""
    # A refitted model stands for the tested version before it.
    shown = {(r.name, int(r.version) - r.card.refit) for r in results}
    for number in reversed(versions.list_versions(pipeline_folder(folder))):
        path = pipeline_folder(folder) / str(number) / "pipeline.json"
        record = read_json(path) if path.exists() else {"models": {}}
        if record["models"] and {(n, int(v)) for n, v in record["models"].items()} <= shown:
            return record
    return {}
