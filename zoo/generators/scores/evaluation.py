"""All scores of one generator, as they are saved in `metrics.json`."""

from typing import Any

import pandas as pd

from zoo.generators.config import ScoreConfig
from zoo.generators.scores.paper import score_in_sample
from zoo.generators.scores.rolling import origins_after, score_origins, summarise
from zoo.market.prices import Prices
from zoo.model import Model


def evaluate(
    model: Model,
    prices: Prices,
    *,
    train_start: pd.Timestamp | str | None,
    train_end: pd.Timestamp | str,
    test_after: pd.Timestamp | str | None = None,
    config: ScoreConfig | None = None,
) -> dict[str, Any]:
    """Scores a generator on its training windows, and on later dates if there are enough.

    The test period follows `train_end`, unless `test_after` puts it later.
    """
    config, horizon = config or ScoreConfig(), model.card["horizon"]
    training = prices.between(train_start, train_end)
    has_windows = len(training) > max(model.card["history_length"], horizon) + horizon
    fit = score_in_sample(model, training) if has_windows else None
    origins = origins_after(
        prices, pd.Timestamp(test_after or train_end), steps=horizon, most=config.score_origins
    )
    test = score_origins(model, prices, origins, num_paths=config.score_paths)
    scores = summarise(test) if test else {}
    if fit:
        scores |= {"in_sample_novelty": fit["novelty"], "in_sample_qvar_ratio": fit["qvar_ratio"]}
    labels = {"generator": model.card.get("generator"), "assets": model.card["assets"]}
    return {**labels, "scores": scores, "in_sample": fit, "test": test}
