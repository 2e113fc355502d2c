"""Deep hedging: train a hedger on any generator, backtest it, and hedge a book with it.

TensorFlow is imported on first use.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from zoo.hedging.book import BookHedge, hedge_book, read_book
from zoo.hedging.config import HedgerConfig, OptionConfig
from zoo.hedging.periods import Date
from zoo.hedging.requests import todays_request
from zoo.hedging.results import HEDGER, Backtest
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.training.monitor import Monitor

if TYPE_CHECKING:
    from zoo.hedging.hedger import Hedger

__all__ = [
    "HEDGER",
    "Backtest",
    "BookHedge",
    "HedgerConfig",
    "OptionConfig",
    "backtest",
    "error_on_generator",
    "fit_hedger",
    "hedge_book",
    "read_book",
    "todays_request",
]

AT_THE_MONEY = OptionConfig()


def fit_hedger(
    config: HedgerConfig,
    generator: Model,
    prices: Prices,
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> "Hedger":
    """Trains a hedger on paths that `generator` draws from dates all over `prices`."""
    from zoo.hedging.training import train

    return train(config, generator, prices, seed, monitor)


def backtest(
    hedger: Model,
    prices: Prices,
    first: Date = None,
    last: Date = None,
    *,
    option: OptionConfig = AT_THE_MONEY,
) -> Backtest:
    """Hedges every option whose life lies from `first` to `last`, beside the baselines.

    By default `first` is the last date that the hedger or its generator trained on.
    """
    from zoo.hedging.backtesting import run_backtest

    return run_backtest(hedger, prices, first, last, option)


def error_on_generator(
    hedgers: Sequence[Model],
    generator: Model,
    prices: Prices,
    *,
    option: OptionConfig = AT_THE_MONEY,
    paths: int = 4096,
    seed: int = 0,
) -> list[float]:
    """Returns each hedger's root mean square error, in % of the notional, on a generator's paths.

    The paths start from dates all over `prices`, keep their drift, and are the same for all.
    """
    from zoo.hedging.backtesting import simulated_errors

    return simulated_errors(hedgers, generator, prices, option, paths, seed)
