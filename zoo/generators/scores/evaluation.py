"""All scores of one generator, as they are saved in `metrics.json`."""

from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard
from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator
from zoo.generators.config import DeepConfig, GeneratorConfig, ScoreConfig
from zoo.generators.resampled.config import ResampledConfig
from zoo.generators.scores.checks import run_checks
from zoo.generators.scores.curve_baselines import score_baselines
from zoo.generators.scores.curves import Cases, score_curves
from zoo.generators.scores.paper import score_in_sample
from zoo.generators.scores.rolling import origins_after, score_origins, summarise
from zoo.market.checks import check_data
from zoo.market.curves import Curves
from zoo.market.prices import Prices
from zoo.model import Model


def evaluate(
    model: Model,
    prices: Prices | Curves,
    *,
    test_after: pd.Timestamp | str | None = None,
    config: ScoreConfig | None = None,
) -> dict[str, Any]:
    """Scores a generator on its training windows, and on later dates if there are enough.

    The test period follows `test_after`, which by default is the last training date on the card.
    """
    card, config = GeneratorCard.of(model.card), config or ScoreConfig()
    check_data(card, prices)
    test_after, horizon = test_after or card.train_end, card.horizon
    if test_after is None:
        raise UserError("The model's card gives no train_end. Say when it ended with `test_after`.")
    origins = origins_after(
        prices, pd.Timestamp(test_after), steps=horizon, most=config.score_origins
    )
    labels = {"generator": card.generator, "assets": list(card.assets)}
    if isinstance(prices, Curves):
        return labels | _of_curves(model, card, prices, origins, config.score_paths)
    training = prices.between(card.train_start, card.train_end or test_after)
    has_windows = len(training) > max(card.history_length, horizon) + horizon
    fit = score_in_sample(model, training) if has_windows else None
    test = score_origins(model, prices, origins, num_paths=config.score_paths)
    scores = summarise(test) if test else {}
    if fit:
        scores |= {"in_sample_novelty": fit["novelty"], "in_sample_qvar_ratio": fit["qvar_ratio"]}
    results: dict[str, Any] = {
        **labels,
        "scores": scores,
        "in_sample": fit,
        "test": test,
        "checks": [],
    }
    if test:
        results["checks"] = run_checks(test, fit["novelty"] if fit else None)
    if test and (plain := _without_network(card, training)):
        scored: Any = score_origins(plain, prices, origins, num_paths=config.score_paths)
        if scored and scored["origins"].equals(test["origins"]):
            results["without_network"] = {"by_origin": scored["by_origin"]}
    return results


def _of_curves(
    model: Model, card: GeneratorCard, curves: Curves, origins: np.ndarray, num_paths: int
) -> dict[str, Any]:
    test = score_curves(model, curves, origins, num_paths=num_paths)
    results = {"months": card.months, "scores": {}, "in_sample": None, "test": test, "checks": []}
    if not test:
        return results
    own = curves.select(card.assets)
    cases = Cases.of(own, origins, card.horizon, card.months, card.returns)
    baselines = score_baselines(own, cases, num_paths=num_paths)
    return results | {
        "scores": summarise(test),
        "checks": run_checks(test, None),
        "baselines": baselines,
    }


def _without_network(card: GeneratorCard, training: Prices) -> Model | None:
    """Fits a deep generator's filter again, and drives it by resampled days of its residuals."""
    is_deep = issubclass(GENERATORS.get(card.generator or "", GeneratorConfig), DeepConfig)
    has_its_rows = len(training) and training.dates[0] <= pd.Timestamp(card.train_start or "1800")
    if not (is_deep and card.volatility_filter and has_its_rows):
        return None
    shared = {name: card.flags[name] for name in ResampledConfig().to_dict() if name in card.flags}
    return fit_generator(ResampledConfig(**shared), training.select(card.assets))
