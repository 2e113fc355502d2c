"""A pair is preferred to a simpler one only where the paired interval favours it."""

import numpy as np

from zoo.report.recommendation import explanation, paired, recommended

SHARED = 0.3 * np.random.default_rng(0).standard_normal(1000)


def trials(**risks):
    """Each risk varies much from draw to draw, but the gaps between them by only 0.014."""
    random = np.random.default_rng(1)
    facts = {"first": "2020-01-01", "last": "2020-12-31", "baseline_risk": 9.0}
    draws = {n: r + SHARED + 0.01 * random.standard_normal(1000) for n, r in risks.items()}
    return paired(
        {n: {**facts, "risk": r, "resampled_risks": draws[n].tolist()} for n, r in risks.items()}
    )


def test_a_lead_within_chance_goes_to_the_simpler_pair():
    tried = trials(cegen=0.98, garch=0.99, gbm=1.2)
    assert recommended(tried) == "garch"
    assert "cegen had the lowest risk there, but cannot be told apart from garch." in explanation(
        tried, "garch"
    )


def test_a_deep_pair_must_beat_every_simpler_one():
    assert recommended(trials(gbm=1.2, garch=1.0, tsgan=0.9)) == "tsgan"
    assert recommended(trials(gbm=0.9, garch=1.0, tsgan=0.9)) == "gbm"


def test_without_an_interval_the_simplest_stands():
    short = {"gbm": 2.0, "cegen": 1.0}
    assert (
        recommended(paired({n: {"risk": r, "resampled_risks": []} for n, r in short.items()}))
        == "gbm"
    )
    assert recommended(paired({"gbm": {"obstacle": "too short"}})) is None
