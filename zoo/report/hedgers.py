"""Compares hedgers of one option that were trained on different generators."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pandas as pd

from zoo.hedging.results import HEDGER
from zoo.report import hedging, recommendation
from zoo.report.parts import Result, Section, Table

_PREFIX = "hedger_"


def section(results: list[Result], pipeline: Mapping[str, Any]) -> Section:
    """Shows the recommended hedger in full, and the others beside it.

    Without a validation, the one shown in full is fixed in advance, since the best on the test
    dates would be flattered by them.
    """
    by_name = {result.name: result for result in results}
    tried = pipeline.get("validation", {})
    trials = {name: trial for name, trial in tried.items() if _PREFIX + name in by_name}
    if name := recommendation.recommended(trials):
        chosen, opening = _PREFIX + name, recommendation.explanation(trials, name)
    else:
        chosen = next((name for name in by_name if "neural_garch" in name), results[-1].name)
        obstacles = [trial["obstacle"] for trial in tried.values() if "obstacle" in trial]
        cause = ": the training period is too short to hold a validation period" * bool(obstacles)
        opening = f"No pair is recommended{cause}. This is {chosen}." if len(results) > 1 else ""
    detail = hedging.section(by_name[chosen].metrics)
    tables = [_history(results, trials)] if len(results) > 1 else []
    matrix = pipeline.get("matrix", {})
    if any(name in errors for errors in matrix.values() for name in by_name):
        tables.append(_matrix(results, matrix))
    answer = f"{opening} {detail.answer}".strip()
    parts = [
        dataclasses.replace(part, caption=f"{chosen}. {part.caption}") for part in detail.parts
    ]
    return Section(detail.title, answer, [*tables, *parts])


def label(results: list[Result]) -> str:
    """Says which option these hedgers share."""
    metrics = results[0].metrics
    summary = metrics["test"] or metrics["in_sample"]
    return (
        hedging.describe_option(metrics["terms"], summary["option"]) if summary else results[0].name
    )


def _history(results: list[Result], trials: Mapping[str, Mapping[str, Any]]) -> Table:
    periods = {"in_sample": "In sample", "test": "Out of sample"}
    rows = [
        {"Hedger": result.name}
        | {"Validation": trials.get(result.name.removeprefix(_PREFIX), {}).get("risk")}
        | {label: _score(result, period, HEDGER) for period, label in periods.items()}
        for result in results
    ]
    first = results[0].metrics["test"] or results[0].metrics["in_sample"] or {"methods": {}}
    rows += [
        {"Hedger": method}
        | {label: _score(results[0], key, method) for key, label in periods.items()}
        for method in first["methods"]
        if method != HEDGER
    ]
    frame = pd.DataFrame(rows, columns=["Hedger", "In sample", "Validation", "Out of sample"])
    caption = (
        f"Each hedger's {hedging.measure(results[0].metrics['terms'])} on history, in % of the "
        "notional, above the baselines'. For validation, each pair was trained again without the "
        "last 20% of the training rows, and tried on those."
    )
    return Table("hedgers", caption, frame.dropna(axis=1, how="all"))


def _matrix(results: list[Result], matrix: Mapping[str, Mapping[str, float]]) -> Table:
    rows = [
        {"Hedger": result.name}
        | {generator: errors.get(result.name) for generator, errors in matrix.items()}
        | {"History, out of sample": _score(result, "test", HEDGER, "error")}
        for result in results
    ]
    caption = (
        "Each hedger's root mean square error on each generator's paths, which start from the "
        "training dates, and on history, in % of the notional. A hedger that does well only on its "
        "own generator has learned that generator's faults."
    )
    return Table("hedger_matrix", caption, pd.DataFrame(rows).dropna(axis=1, how="all"))


def _score(result: Result, period: str, method: str, score: str = "risk") -> float | None:
    summary = result.metrics[period]
    return summary["methods"][method][score] if summary else None
