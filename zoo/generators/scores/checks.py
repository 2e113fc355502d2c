"""Checks that a validator can sign: each is a figure, its threshold, and a pass or a fail."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from zoo.stats.breaches import kupiec

_DRIFT, _COVERAGE, _SIGNIFICANCE, _TAILS, _CORRELATION, _NOVELTY = 1.0, 5.0, 0.05, 1.5, 0.15, 0.7


class Check(NamedTuple):
    """Passes if `value` lies from `low` to `high`."""

    name: str
    measure: str
    value: float
    low: float = -np.inf
    high: float = np.inf


def run_checks(test: Mapping[str, Any], novelty: float | None) -> list[dict[str, Any]]:
    """Takes the result of `score_origins`, and checks each of its `periods`.

    A check that has no figure, such as the correlation of one asset, is left out.
    """
    return [
        {"period": period, "dates": len(facts["rows"]), **check._asdict()}
        | {"passed": bool(check.low <= check.value <= check.high)}
        for period, facts in test["periods"].items()
        for check in _checks(test, facts, novelty)
        if np.isfinite(check.value)
    ]


def _checks(
    test: Mapping[str, Any], facts: Mapping[str, Any], novelty: float | None
) -> Iterator[Check]:
    scores = {name: np.asarray(values)[facts["rows"]] for name, values in test["by_origin"].items()}
    dates, assets = scores["coverage"].shape
    drift = 100 * np.sqrt(max(scores["squared_drift"].mean(axis=0).max(), 0))
    yield Check("drift", "mean path from today's price, worst asset, %", drift, high=_DRIFT)

    # Windows overlap, so a short test needs room for two standard errors of the few that count.
    room = max(_COVERAGE, 200 * np.sqrt(0.09 * test["steps"] / (facts["days"] * assets)))
    for name, key in (("coverage", "coverage"), ("spread coverage", "spread_coverage")):
        covered = 100 * scores[key].mean() if scores[key].size else np.nan
        yield Check(
            name, "outcomes inside the 90% band, %", covered, 90 - room, min(90 + room, 100)
        )

    breaches = scores["below_1_day"].sum(axis=0) + scores["above_99_day"].sum(axis=0)
    least = min(kupiec(round(count), dates, 0.02)[1] for count in breaches)
    measure = "Kupiec's p for the 1-day 99% VaR, long and short, worst asset"
    yield Check("VaR breaches", measure, least, low=_SIGNIFICANCE / assets)

    measure = "99% quantile of absolute daily moves, generated over real"
    yield Check("tails", measure, facts["tail_ratio"], 1 / _TAILS, _TAILS)
    limit = max(_CORRELATION, 4 / np.sqrt(facts["days"]))
    measure = "gap in daily correlation, worst pair"
    yield Check("correlation", measure, facts["correlation_gap"], high=limit)
    value = np.nan if novelty is None else novelty
    yield Check("memorising", "novelty against the training windows", value, low=_NOVELTY)
