"""All scores of one generator, as they are saved in `metrics.json`."""

from typing import Any

from zoo.generators.config import ScoreConfig
from zoo.generators.scores.paper import score_in_sample
from zoo.generators.scores.rolling import origins_after, score_origins, summarise
from zoo.market.prices import Prices
from zoo.market.split import Split
from zoo.model import Model


def evaluate(
    model: Model, prices: Prices, split: Split, config: ScoreConfig | None = None
) -> dict[str, Any]:
    """Scores a generator on its training windows, and on the dates after them if there are any."""
    config, horizon = config or ScoreConfig(), model.card["horizon"]
    training = prices.between(split.start, split.train_end)
    has_windows = len(training) > max(model.card["history_length"], horizon) + horizon
    fit = score_in_sample(model, training) if has_windows else None
    origins = origins_after(prices, split.train_end, steps=horizon, most=config.score_origins)
    test = score_origins(model, prices, origins, num_paths=config.score_paths)
    scores = summarise(test) if test else {}
    if fit:
        scores |= {"in_sample_novelty": fit["novelty"], "in_sample_qvar_ratio": fit["qvar_ratio"]}
    return {"assets": model.card["assets"], "scores": scores, "in_sample": fit, "test": test}
