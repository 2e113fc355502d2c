"""Scores two versions of a model, in pairs, on the dates that neither trained on."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import Card, GeneratorCard, HedgerCard, TraderCard
from zoo.errors import UserError
from zoo.generators.scores.curves import score_curves
from zoo.generators.scores.rolling import origins_after, score_origins
from zoo.hedging import HEDGER, OptionConfig, backtest
from zoo.hedging.implied import implied_for
from zoo.market import Candles, Curves, Prices
from zoo.market.checks import check_data
from zoo.market.misprints import MarketData
from zoo.model import Model
from zoo.stats.bootstrap import block_interval
from zoo.stats.performance import sharpe
from zoo.trading import AccountConfig, score_trader

_ORIGINS, _PATHS = 250, 1000
_TRADING_BLOCK = 20
# With fewer blocks than this, a bootstrap has nothing to resample.
_FEWEST_BLOCKS = 4
_ALONE = "or promote a `version` without a comparison"
Pair = tuple[Model, Model]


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


def first_unseen(candidate: Card, incumbent: Card, dates: pd.DatetimeIndex) -> pd.Timestamp:
    """Returns the first date that neither card's model saw. Refuses cards that do not compare."""
    if differing := ", ".join(candidate.differences(incumbent, *_KINDS[incumbent.kind][1])):
        raise UserError(f"The versions differ in {differing}. Compare alike ones, {_ALONE}.")
    if not (candidate.last_seen and incumbent.last_seen):
        raise UserError("A card gives no train_end, so no date is known to be new to its model.")
    seen = max(candidate.last_seen, incumbent.last_seen)
    if dates[-1] <= pd.Timestamp(seen):
        raise UserError(
            f"One of the versions trained up to {seen}, and the data has no later row. Give newer "
            f"data, {_ALONE}."
        )
    return dates[dates > seen][0]


def compare(candidate: Model, incumbent: Model, data: MarketData) -> Comparison:
    """Compares generators by CRPS, hedgers by risk and traders by Sharpe ratio.

    The risk measure and the trading cost are the incumbent's, and the horizon is the shorter.
    """
    cards = Card.of(candidate.card), Card.of(incumbent.card)
    first = first_unseen(*cards, data.dates)
    for card in cards:
        check_data(card, data)
    return _KINDS[cards[1].kind][0]((candidate, incumbent), cards, data, first)


def _generators(
    models: Pair, cards: Sequence[GeneratorCard], prices: Prices | Curves, first: pd.Timestamp
) -> Comparison:
    steps, longest = min(card.horizon for card in cards), max(c.history_length for c in cards)
    # The first forecast is made from the row before `first`.
    seen = first - pd.Timedelta(days=1)
    origins = origins_after(prices, seen, steps=steps, most=_ORIGINS)
    origins, series = origins[origins >= longest - 1], []
    months = min(card.months for card in cards)
    score: Any = functools.partial(score_curves, months=months) if months else score_origins
    for model in models:
        scored = score(model, prices, origins, num_paths=_PATHS, steps=steps)
        if scored is None:
            raise UserError(
                f"Too few dates from {first:%Y-%m-%d} have {longest} rows up to them and {steps} "
                f"after. Give more data, {_ALONE}."
            )
        series.append(pd.Series(scored["by_origin"]["crps"].mean(axis=1), scored["origins"]))
        overlap = scored["overlap"]
    measure = f"CRPS over {steps} steps (lower is better)"
    return _paired(measure, series, lambda rows: rows.mean(axis=0), -1, overlap)


def _hedgers(
    models: Pair, cards: Sequence[HedgerCard], prices: Prices, first: pd.Timestamp
) -> Comparison:
    steps, longest = min(card.horizon for card in cards), max(c.history_length for c in cards)
    # The first option is sold on the row before `first`, if both have their history by then.
    first = prices.dates[: max(longest, prices.dates.searchsorted(first))][-1]
    # A hedger that takes implied volatility reads it from the file that it trained on.
    option, quotes = OptionConfig(days=steps), [implied_for(card, "") for card in cards]
    new, old = (
        backtest(model, prices, first, option=option, implied_vol=implied)
        for model, implied in zip(models, quotes, strict=True)
    )
    if not new.dates.equals(old.dates):
        raise UserError(f"The versions cannot hedge the same options. Give more data, {_ALONE}.")
    outcomes = {HEDGER: new.outcomes[HEDGER], "incumbent": old.outcomes[HEDGER]}
    candidate, incumbent = dataclasses.replace(old, outcomes=outcomes).summary()["methods"].values()
    low, high = incumbent["intervals"]["gap"]
    risk = {"variance": "RMS error", "cvar": "CVaR", "entropic": "Entropic risk"}[cards[1].risk]
    return Comparison(
        f"{risk} of {steps}-day options at the money, % of notional (lower is better)",
        *(old.dates[0], old.dates[-1], len(old.dates)),
        *(candidate["risk"], incumbent["risk"], -incumbent["gap"]),
        None if low is None else (-high, -low),
    )


def _traders(
    models: Pair, cards: Sequence[TraderCard], candles: Candles, first: pd.Timestamp
) -> Comparison:
    if cards[1].cost is None and cards[0].cost is not None:
        raise UserError(
            f"Only the candidate was trained with a cost. Compare alike ones, {_ALONE}."
        )
    series = []
    for model in models:
        scored = score_trader(model, candles, first, config=AccountConfig(cost=cards[1].cost))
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


# For each kind: what scores it, and what must agree for two scores to measure the same thing.
_KINDS: dict[str, tuple[Callable[..., Comparison], tuple[str, ...]]] = {
    "generator": (_generators, (*Card.labels, "returns")),
    "hedger": (_hedgers, (*Card.labels, *HedgerCard.option, "cost_rate")),
    "trader": (_traders, (*Card.labels, "closes_only")),
}
