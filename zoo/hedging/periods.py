"""Which dates a hedger may be tested on."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.config import OptionConfig
from zoo.market.curves import Curves
from zoo.market.prices import Prices

Date: TypeAlias = pd.Timestamp | str | None


class NoOptionFits(UserError):
    """A period is too short to hold an option's life after the history that a hedger reads."""


def seen_until(card: HedgerCard, prices: Prices | Curves) -> pd.Timestamp | None:
    """Returns the last date that training saw. Demo dates say nothing about real prices."""
    seen, same_market = card.last_seen, card.simulated in (None, prices.simulated)
    return pd.Timestamp(seen) if seen and same_market else None


def option_life(card: HedgerCard, option: OptionConfig) -> int:
    if option.later_month and not card.months:
        raise UserError("`later_month` is for a hedger of delivery months. Leave it out.")
    days = option.days or card.horizon
    if not card.averaging_days <= days <= card.horizon:
        raise UserError(
            f"`days` is {days}; for this model it must be from {card.averaging_days} to "
            f"{card.horizon}."
        )
    return days


def sale_rows(card: HedgerCard, prices: Prices | Curves, first: Date, days: int) -> np.ndarray:
    """Returns the rows from `first` that have a whole history before them and `days` after.

    By default they start on the last date that training saw, whose next move is new.
    """
    if first is not None:
        start = prices.dates.searchsorted(pd.Timestamp(first))
    else:
        first = seen_until(card, prices)
        start = len(prices.between(None, first)) - 1 if first else 0
    rows = np.arange(max(start, card.history_length - 1), len(prices) - days)
    if not len(rows):
        since = "" if first is None else f" from {pd.Timestamp(first):%Y-%m-%d}"
        raise NoOptionFits(
            f"No date{since} has {card.history_length} rows up to it and {days} after it, "
            "so no option can be tested. Give more rows, or an earlier `first`."
        )
    return rows
