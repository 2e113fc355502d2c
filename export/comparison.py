"""Scores two versions of a model, in pairs, on the dates that neither trained on."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import Card
from zoo.errors import UserError
from zoo.generators.scores.rolling import origins_after, score_origins
from zoo.hedging import HEDGER, OptionConfig, backtest
from zoo.hedging.periods import last_seen
from zoo.market import Candles, Prices
from zoo.market.checks import check_data
from zoo.model import Model
from zoo.stats.bootstrap import block_interval
from zoo.stats.performance import sharpe
from zoo.trading import AccountConfig, score_trader

_ORIGINS, _PATHS = 250, 1000
_TRADING_BLOCK = 20
# With fewer blocks than this, a bootstrap has nothing to resample.
_FEWEST_BLOCKS = 4
# What must agree for two scores to measure the same thing.
_TERMS = {
    "generator": ("returns",),
    "hedger": ("payoff", "underlying", "weights", "instruments", "averaging_days", "cost_rate"),
    "trader": ("closes_only",),
}


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The scores of a candidate and an incumbent on `count` dates from `first` to `last`.

    Attributes:
        gain: By how much the candidate is better: negative if it is worse.
        interval: 95% block-bootstrap bounds of `gain`, or `None` if the dates are too few.
    """

    measure: str
    first: pd.Timestamp
    last: pd.Timestamp
    count: int
    candidate: float
    incumbent: float
    gain: float
    interval: tuple[float, float] | None

    @property
    def winner(self) -> str | None:
        """`candidate` or `incumbent`, if the whole interval is on its side."""
        low, high = self.interval or (0.0, 0.0)
        return "candidate" if low > 0 else "incumbent" if high < 0 else None


def first_unseen(
    candidate: dict[str, Any], incumbent: dict[str, Any], dates: pd.DatetimeIndex
) -> pd.Timestamp:
    """Returns the first date that neither card's model saw. Refuses cards that do not compare."""
    terms = ("kind", "assets", *_TERMS[candidate["kind"]])
    if differing := [term for term in terms if candidate.get(term) != incumbent.get(term)]:
        raise UserError(
            f"The versions differ in {', '.join(differing)}, so their scores do not compare. "
            "Choose one with --version alone."
        )
    if not (candidate.get("train_end") and incumbent.get("train_end")):
        raise UserError("A card gives no train_end, so no date is known to be new to its model.")
    # A hedger has also seen whatever its generator trained on.
    seen = max(
        pd.Timestamp(last_seen(card) if card["kind"] == "hedger" else card["train_end"])
        for card in (candidate, incumbent)
    )
    if dates[-1] <= seen:
        raise UserError(
            f"One of the versions trained up to {seen:%Y-%m-%d}, and the data has no later row. "
            "Give newer data, or choose a version with --version alone."
        )
    return dates[dates > seen][0]


def compare(candidate: Model, incumbent: Model, data: Prices | Candles) -> Comparison:
    """Compares generators by CRPS, hedgers by risk and traders by Sharpe ratio.

    The risk measure and the trading cost are the incumbent's, and the horizon is the shorter.
    """
    first, models = (
        first_unseen(Card.of(candidate.card), Card.of(incumbent.card), data.dates),
        (candidate, incumbent),
    )
    if isinstance(data, Candles) != (incumbent.card["kind"] == "trader"):
        raise UserError("Traders are compared on candles, and other models on prices.")
    for model in models:
        check_data(model.card, data)
    if isinstance(data, Candles):
        return _traders(models, data, first)
    steps = min(model.card["horizon"] for model in models)
    scoring = _hedgers if incumbent.card["kind"] == "hedger" else _generators
    return scoring(models, data, first, steps)


def _generators(
    models: tuple[Model, Model], prices: Prices, first: pd.Timestamp, steps: int
) -> Comparison:
    # The first forecast is made from the row before `first`.
    seen = first - pd.Timedelta(days=1)
    longest = max(model.card["history_length"] for model in models)
    origins = origins_after(prices, seen, steps=steps, most=_ORIGINS)
    origins, series = origins[origins >= longest - 1], []
    for model in models:
        scored = score_origins(model, prices, origins, num_paths=_PATHS, steps=steps)
        if scored is None:
            raise UserError(
                f"Too few dates from {first:%Y-%m-%d} have {longest} rows up to them and {steps} "
                "after. Give more data, or choose a version with --version alone."
            )
        series.append(pd.Series(scored["by_origin"]["crps"].mean(axis=1), scored["origins"]))
        overlap = scored["overlap"]
    measure = f"CRPS over {steps} steps (lower is better)"
    return _paired(measure, series, lambda rows: rows.mean(axis=0), -1, overlap)


def _hedgers(
    models: tuple[Model, Model], prices: Prices, first: pd.Timestamp, steps: int
) -> Comparison:
    longest = max(model.card["history_length"] for model in models)
    # The first option is sold on the row before `first`, if both have their history by then.
    first = prices.dates[: max(longest, prices.dates.searchsorted(first))][-1]
    new, old = (backtest(model, prices, first, option=OptionConfig(days=steps)) for model in models)
    if not new.dates.equals(old.dates):
        raise UserError("The versions cannot hedge the same options. Choose with --version alone.")
    outcomes = {HEDGER: new.outcomes[HEDGER], "incumbent": old.outcomes[HEDGER]}
    candidate, incumbent = dataclasses.replace(old, outcomes=outcomes).summary()["methods"].values()
    low, high = incumbent["intervals"]["gap"]
    risk = {"variance": "RMS error", "cvar": "CVaR", "entropic": "Entropic risk"}[old.card["risk"]]
    return Comparison(
        f"{risk} of {steps}-day options at the money, % of notional (lower is better)",
        *(old.dates[0], old.dates[-1], len(old.dates)),
        *(candidate["risk"], incumbent["risk"], -incumbent["gap"]),
        None if low is None else (-high, -low),
    )


def _traders(models: tuple[Model, Model], candles: Candles, first: pd.Timestamp) -> Comparison:
    costs = [model.card["cost"] for model in models]
    if costs[1] is None and costs[0] is not None:
        raise UserError(
            "Only the candidate was trained with a --cost, so their scores do not compare. "
            "Choose one with --version alone."
        )
    series = []
    for model in models:
        scored = score_trader(model, candles, first, config=AccountConfig(cost=costs[1]))
        daily = np.diff(scored["strategies"]["ensemble"]["equity"], prepend=0)
        series.append(pd.Series(daily, pd.DatetimeIndex(scored["dates"])))
    ratio = functools.partial(sharpe, days_a_year=scored["scores"]["days_a_year"])
    return _paired("Sharpe ratio after costs (higher is better)", series, ratio, 1, _TRADING_BLOCK)


def _paired(
    measure: str,
    series: list[pd.Series],
    score: Callable[[np.ndarray], np.ndarray],
    sign: int,
    block: int,
) -> Comparison:
    table = pd.concat(series, axis=1, join="inner")
    values = table.to_numpy(dtype=float)

    def gain(rows: np.ndarray) -> float:
        return sign * float(np.subtract(*score(rows)))

    interval = None
    if len(values) >= _FEWEST_BLOCKS * block:
        low, high = block_interval(gain, values, block=block).tolist()
        interval = (low, high)
    candidate, incumbent = score(values).tolist()
    span = (table.index[0], table.index[-1], len(table))
    return Comparison(measure, *span, candidate, incumbent, gain(values), interval)
