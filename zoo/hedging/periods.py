"""Which dates a hedger may be tested on. No TensorFlow, so that mistakes are answered at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.hedging.config import OptionConfig
from zoo.market.prices import Prices

Date = pd.Timestamp | str | None


class NoOptionFits(UserError):
    """A period is too short to hold an option's life after the history that a hedger reads."""


def last_seen(card: Mapping[str, Any]) -> str | None:
    """Returns the last date that a hedger or its generator trained on."""
    dates = [card.get("train_end"), card.get("generator", {}).get("train_end")]
    return max(filter(None, dates), default=None)


def option_life(card: Mapping[str, Any], option: OptionConfig) -> int:
    days = option.days or card["horizon"]
    if not card["averaging_days"] <= days <= card["horizon"]:
        raise UserError(
            f"--days is {days}; for this model it must be from {card['averaging_days']} to "
            f"{card['horizon']}."
        )
    return days


def sale_rows(card: Mapping[str, Any], prices: Prices, first: Date, days: int) -> np.ndarray:
    """Returns the rows from `first` that have a whole history before them and `days` after.

    By default `first` is the day after the last that training saw.
    """
    if first is None and (seen := last_seen(card)):
        first = pd.Timestamp(seen) + pd.Timedelta(days=1)
    start = 0 if first is None else prices.dates.searchsorted(pd.Timestamp(first))
    rows = np.arange(max(start, card["history_length"] - 1), len(prices) - days)
    if not len(rows):
        since = "" if first is None else f" from {pd.Timestamp(first):%Y-%m-%d}"
        raise NoOptionFits(
            f"No date{since} has {card['history_length']} rows up to it and {days} after it, "
            "so no option can be tested. Give more rows, or an earlier --test_start."
        )
    return rows
