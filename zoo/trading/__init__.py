"""Trading agents and their backtests. TensorFlow is imported when an agent is first trained."""

from typing import TYPE_CHECKING

from zoo.market.candles import Candles
from zoo.market.misprints import check_misprints
from zoo.trading.config import AccountConfig, StudyConfig, TraderConfig
from zoo.trading.pretraining import generated_candles
from zoo.trading.requests import require_current, require_rolls, training_rows, with_derived
from zoo.trading.scoring import score_trader, trader_positions
from zoo.trading.study import walk_forward
from zoo.trading.today import trader_request
from zoo.training.monitor import Monitor

if TYPE_CHECKING:
    from zoo.trading.trader import Trader

__all__ = [
    "AccountConfig",
    "StudyConfig",
    "TraderConfig",
    "fit_trader",
    "generated_candles",
    "score_trader",
    "trader_positions",
    "trader_request",
    "walk_forward",
]


def fit_trader(
    config: TraderConfig,
    candles: Candles,
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
    pretraining: Candles | None = None,
) -> "Trader":
    """Trains an ensemble on all of `candles`, with whatever fundamentals they have.

    It first trains on `pretraining`, if given: see `generated_candles`.
    """
    training_rows(candles)
    check_misprints(candles)
    require_current(candles, candles.dates[-1])
    require_rolls(candles, config.derived)
    from zoo.trading.fitting import fit

    extended = with_derived(candles, config.derived)
    trader = fit(config, extended, seed, monitor or Monitor(), pretraining=pretraining)
    trader.record_origin(candles, config, seed)
    return trader
