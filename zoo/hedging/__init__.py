"""Deep hedging: train a hedger on any generator, backtest it, and hedge a book with it.

Only training imports TensorFlow.
"""

from typing import TYPE_CHECKING

import pandas as pd

from zoo.hedging.backtesting import backtest, error_on_generator
from zoo.hedging.book import hedge_book, read_book
from zoo.hedging.config import HedgerConfig, OptionConfig
from zoo.hedging.requests import todays_request
from zoo.hedging.results import HEDGER
from zoo.market.curves import Curves
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.training.monitor import Monitor

if TYPE_CHECKING:
    from zoo.hedging.hedger import Hedger

__all__ = [
    "HEDGER",
    "HedgerConfig",
    "OptionConfig",
    "backtest",
    "error_on_generator",
    "fit_hedger",
    "hedge_book",
    "read_book",
    "todays_request",
]


def fit_hedger(
    config: HedgerConfig,
    generator: Model,
    prices: Prices | Curves,
    *,
    implied_vol: pd.DataFrame | None = None,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> "Hedger":
    """Trains a hedger on paths that `generator` draws from dates all over `prices`.

    With `implied_vol`, from `zoo.instruments.read_implied_vol`, it learns how far to trust that.
    """
    from zoo.hedging.training import train

    return train(config, generator, prices, implied_vol, seed, monitor)
