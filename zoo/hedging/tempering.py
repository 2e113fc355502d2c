"""Takes back what a trained hedger may owe to its generator's faults alone.

A generator has learned one market's few years. Where the pooled forecast or the closed form knows
about as much, real prices have a say between them.
"""

import numpy as np
import tensorflow as tf

from zoo.hedging.backtesting import run_hedger
from zoo.hedging.calibration import estimates, implied_by_hedging, set_steepness
from zoo.hedging.deliveries import STEEPNESSES
from zoo.hedging.hedger import Hedger
from zoo.hedging.replay import Replay, Sold
from zoo.hedging.scenarios import Scenarios
from zoo.pricing.formulas import TINY

# A generator's level of volatility is known to about this factor.
_LEVEL_DOUBT = 1.15
# The shares of the network's corrections that are tried, and by how much all of them must help.
_SAYS, _MARGIN = (0.0, 0.5, 1.0), 0.02


def temper(hedger: Hedger, scenarios: Scenarios, replay: Replay) -> float:
    """Returns the share of its corrections that the network keeps."""
    config, market = hedger.settings, hedger.market
    if config.history_length == 1 or not config.closed_form:
        return 1.0
    sold = replay.sell_in_training()
    pooled, constant = market.mixture.numpy() / config.initial_volatility
    level = pooled + constant / (market.usual.numpy()[0].item() + TINY)
    if sold and hedger.contract.months and pooled > level / 2:
        # Months differ too much in volatility for a generator's one level to fit them all.
        _fit_steepness(hedger, scenarios, sold)
        pooled, constant = 1.0, 0.0
    else:
        pooled /= np.clip(level, 1 / _LEVEL_DOUBT, _LEVEL_DOUBT)
    market.mixture.assign(np.array([pooled, constant]) * config.initial_volatility)
    is_plain = config.risk == "variance" and hedger.contract.has_parity
    return _fit_say(hedger, sold) if sold and is_plain else 1.0


def _fit_steepness(hedger: Hedger, scenarios: Scenarios, sold: Sold) -> None:
    """Keeps the steepness at which the pooled forecast best predicts the real cost of hedging."""
    histories, days = (
        sold.histories(hedger.settings.history_length),
        sold.sales.known["contract_days"],
    )
    coming = hedger.market.standard_moves(tf.constant(sold.sales.paths, tf.float32))[0].numpy()

    def forecast(steepness: float) -> np.ndarray:
        set_steepness(hedger, scenarios, steepness)
        return estimates(hedger, histories, days[:, 0], sold.sales.days)[:, 0] + TINY

    forecasts = np.array([forecast(steepness) for steepness in STEEPNESSES])
    costs = implied_by_hedging(coming, forecasts[0])
    misfits = np.mean(np.square(forecasts - costs) / forecasts[0], 1)
    set_steepness(hedger, scenarios, STEEPNESSES[misfits.argmin()])


def _fit_say(hedger: Hedger, sold: Sold) -> float:
    last, histories = hedger.policy.dense[-1], sold.histories(hedger.settings.history_length)
    trained = last.get_weights()

    def error(say: float) -> float:
        last.set_weights([say * weights for weights in trained])
        errors = run_hedger(hedger, sold.sales, histories).error / sold.sales.notionals
        return float(np.std(errors)) * (1 + _MARGIN * say)

    say = min(_SAYS, key=error)
    last.set_weights([say * weights for weights in trained])
    return say
