"""Which pair of a generator and its hedger to recommend, from their trials on validation dates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from zoo.generators import GENERATORS
from zoo.stats.bootstrap import interval

# Each generator's trial, by name.
Trials = Mapping[str, Mapping[str, Any]]


def paired(trials: Trials) -> dict[str, dict[str, Any]]:
    """Replaces each trial's `resampled_risks` by its `gaps`.

    Those are the 95% intervals of its risk less that of each simpler pair, on the same draws.
    """
    draws = {name: trials[name]["resampled_risks"] for name in _simplest_first(trials)}
    results = {name: dict(trial) for name, trial in trials.items()}
    for place, name in enumerate(draws):
        del results[name]["resampled_risks"]
        results[name]["gaps"] = {
            simpler: interval(np.subtract(draws[name], draws[simpler])).tolist()
            for simpler in list(draws)[:place]
            if draws[name] and draws[simpler]
        }
    return results


def recommended(trials: Trials) -> str | None:
    """Returns the last pair that beat all simpler ones by more than chance. The simplest has."""
    names = _simplest_first(trials)
    winners = (n for place, n in enumerate(names) if not _level_with(trials[n], names[:place]))
    return [None, *winners][-1]


def explanation(trials: Trials, name: str) -> str:
    names, trial = _simplest_first(trials), trials[name]
    best = min(names, key=lambda one: trials[one]["risk"])
    why = "is the simplest" if name == names[0] else "beat all simpler ones by more than chance"
    text = (
        f"Recommended: {name} with hedger_{name}. Of the pairs tried on a validation period, "
        f"{trial['first']} to {trial['last']}, before the test dates, it {why}."
    )
    if names.index(best) > names.index(name):
        rivals = ", ".join(_level_with(trials[best], names[: names.index(best)]))
        text += f" {best} had the lowest risk there, but cannot be told apart from {rivals}."
    if trial["baseline_risk"] < trial["risk"]:
        text += f" A classical baseline ({trial['baseline']}) did better there."
    return text


def _simplest_first(trials: Trials) -> list[str]:
    return [name for name in GENERATORS if "risk" in trials.get(name, ())]


def _level_with(trial: Mapping[str, Any], simpler: list[str]) -> list[str]:
    """Returns the simpler pairs over which no interval favours it."""
    gaps = trial.get("gaps", {})
    return [name for name in simpler if name not in gaps or gaps[name][1] >= 0]
