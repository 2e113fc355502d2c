"""Trades a period through a trader's signature, wherever the model runs."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from zoo.market.candles import Candles
from zoo.model import Model
from zoo.trading.config import AccountConfig
from zoo.trading.ledger import follow
from zoo.trading.requests import POSITIONS, answerable, as_trained, market_inputs
from zoo.trading.rules import LABELS, rule_positions
from zoo.trading.scoring import Date, Positions, evaluate, traded_period

ENSEMBLE = "ensemble"
MEMBERS = "single agents"
_DAYS_A_REQUEST = 500


def trader_positions(
    model: Model, candles: Candles, first: Date = None, last: Date = None
) -> pd.Series:
    """Returns the position chosen on each date, from a flat start.

    Earlier rows serve as history. While a fundamental is missing the position is flat.
    """
    candles, rows = traded_period(model.card, candles, first, last)
    asked = rows[answerable(candles)[rows]]
    targets = np.zeros((len(candles), len(POSITIONS)), dtype=int)
    # Asking from all three positions lets whole stretches of days go in one request.
    for start in range(0, len(asked), _DAYS_A_REQUEST):
        days = asked[start : start + _DAYS_A_REQUEST]
        inputs = market_inputs(candles, days.repeat(len(POSITIONS)))
        reply = model.serve(**inputs, position=np.tile(np.array(POSITIONS, np.int32), len(days)))
        targets[days] = reply["target"].reshape(len(days), -1)
    return pd.Series(follow(targets[rows]), candles.dates[rows], name="position")


def score_trader(
    model: Model,
    candles: Candles,
    first: Date = None,
    last: Date = None,
    config: AccountConfig | None = None,
    *,
    beside: Positions | None = None,
) -> dict[str, Any]:
    """Scores decisions dated `first` to `last`, beside always long and always short.

    The cost is the one on the model's card, unless `config` has another. The result's `scores`
    entry is the summary, and `zoo.report.trading.section` shows the whole.
    """
    config = config or AccountConfig()
    if config.cost is None:
        config = dataclasses.replace(config, cost=model.card["cost"])
    positions = trader_positions(model, candles, first, last)
    rows = candles.dates.get_indexer(positions.index)
    strategies = {ENSEMBLE: positions.to_numpy()[:, None], **(beside or {})}
    for rule in ("long", "short"):
        strategies[LABELS[rule]] = rule_positions(rule, candles)[rows, None]
    return evaluate(as_trained(candles, model.card), rows, strategies, config)
