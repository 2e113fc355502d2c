"""Tests a freshly trained ensemble on the dates after its training period."""

from typing import TYPE_CHECKING, Any

from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.split import Split
from zoo.trading.ledger import Ledger, follow
from zoo.trading.requests import as_trained
from zoo.trading.rules import MEMBERS
from zoo.trading.scoring import decision_rows, score_trader

if TYPE_CHECKING:
    from zoo.trading.trader import Trader


def score_holdout(trader: "Trader", candles: Candles, split: Split) -> dict[str, Any]:
    """Returns the metrics of a training run. With no period to score, `untested` says why."""
    candles = as_trained(candles, trader.card)
    training = candles.between(split.start, split.train_end)
    rows = decision_rows(training, None, None)
    fitted = follow(trader.decide(training, rows)[0])
    facts = {
        "asset": candles.name,
        "simulated": candles.simulated,
        "kept": trader.kept.numpy() > 0,
        "in_sample_sharpe": Ledger.of(training, rows, trader.config.cost).sharpe(fitted),
    }
    if not split.has_test:
        return {**facts, "untested": "All rows were used for training."}
    first = candles.dates[candles.dates > split.train_end][0]
    try:
        rows = decision_rows(candles, first, None)
    except UserError as error:
        return {**facts, "untested": str(error)}
    members = {MEMBERS: follow(trader.decide(candles, rows)[1])}
    return {**score_trader(trader, candles, first, None, trader.config, beside=members), **facts}
