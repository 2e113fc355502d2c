"""Fits the closed form to a generator's paths, which is where training starts."""

import numpy as np
import tensorflow as tf
from scipy.optimize import nnls

from zoo.errors import UserError
from zoo.hedging.deliveries import STEEPNESSES, paced_steps
from zoo.hedging.forecast import NORMAL, Forecast
from zoo.hedging.hedger import Hedger
from zoo.hedging.market_state import SMALLEST_FORECAST
from zoo.hedging.scenarios import Scenarios, moves_of
from zoo.pricing.formulas import bachelier, normal_cdf

CALIBRATION_STEPS = 30


def calibrate(hedger: Hedger, scenarios: Scenarios) -> None:
    """Sets the covariance, the proxy betas and the weights of the volatility forecast."""
    contract, market = hedger.contract, hedger.market
    moves = moves_of(scenarios.paths, contract.is_log).astype(float)
    # Each path counts alike, or the few from the wildest histories would set the correlations.
    sizes = np.sqrt(np.square(moves).mean((0, 1)))
    if not sizes.all():
        raise UserError("The generator's paths do not move. Train it longer, or use another.")
    scales = np.sqrt(np.square(moves / sizes).mean((1, 2)))
    caps = np.minimum(1, 2 * np.median(scales) / np.maximum(scales, 1e-9))
    moves = (moves * caps[:, None, None]).reshape(-1, len(sizes))
    covariance = moves.T @ moves / len(moves)
    market.covariance.assign(covariance)
    among_traded = covariance[np.ix_(contract.traded, contract.traded)]
    market.regression.assign(covariance[:, contract.traded] @ np.linalg.pinv(among_traded, 1e-6))
    market.mixture.assign(_mixture(hedger, scenarios) * hedger.settings.initial_volatility)


def set_steepness(hedger: Hedger, scenarios: Scenarios, steepness: float) -> None:
    """Also sets the usual size of real moves, which is measured at that steepness."""
    market = hedger.market
    market.steepness.assign(steepness)
    if hedger.settings.history_length > 1:
        past = market.paced_moves(tf.constant(scenarios.histories), scenarios.contract_days).numpy()
        market.usual.assign(NORMAL * np.abs(past[:, scenarios.is_real]).mean((1, 2), keepdims=True))


def estimates(
    hedger: Hedger, histories: np.ndarray, contract_days: np.ndarray | None, steps: int
) -> np.ndarray:
    """Returns the two volatilities over the coming steps that the mixture weighs, `[rows, 2]`."""
    market, paced = hedger.market, np.full(len(histories), steps, np.float32)
    if contract_days is not None:
        paced = paced_steps(contract_days, steps, market.steepness.numpy()).astype(np.float32)
    pooled = np.zeros(len(histories))
    if hedger.settings.history_length > 1:
        forecast = market.pooled(
            market.paced_moves(tf.constant(histories, tf.float32), contract_days)
        )
        pooled = Forecast(*(part[0, :, 0].numpy() for part in forecast)).deviation(paced)
    return np.column_stack([pooled, np.sqrt(paced)]) / steps**0.5


def implied_by_hedging(moves: np.ndarray, volatility: np.ndarray) -> np.ndarray:
    """Returns the volatility whose price is what it cost, on each of `[paths, steps]`, to hedge a
    call at the money by Bachelier's delta at `volatility`."""
    levels, steps = moves.cumsum(1), moves.shape[1]
    deviations = volatility[:, None] * np.sqrt(np.arange(steps, 0, -1))
    gains = np.sum(normal_cdf((levels - moves) / deviations) * moves, 1)
    return (np.maximum(levels[:, -1], 0) - gains) / bachelier(0.0, 0.0, steps**0.5)


def _mixture(hedger: Hedger, scenarios: Scenarios) -> np.ndarray:
    """Regresses the paths' volatility on the pooled forecast and a constant, with no negative
    weight. Under constant volatility the constant gets it all.

    For delivery months, it keeps the steepness at which that fits best.
    """
    paths, days = tf.constant(scenarios.paths[:, : CALIBRATION_STEPS + 1]), scenarios.contract_days
    coming = hedger.market.standard_moves(paths)[0].numpy()
    realised = NORMAL * np.abs(coming).mean(1)

    def fit(steepness: float) -> tuple[np.ndarray, np.ndarray]:
        set_steepness(hedger, scenarios, steepness)
        both = estimates(hedger, scenarios.histories, days, coming.shape[1])[scenarios.starts]
        # Errors grow with the volatility, so each row is divided by a rough guess at it.
        guesses = both @ [1, 0.3]
        weights = nnls(both / guesses[:, None], realised / guesses)[0]
        return weights, np.maximum(both @ weights, SMALLEST_FORECAST)

    def misfit(steepness: float) -> float:
        fitted = fit(steepness)[1]
        return float(np.mean(realised / fitted + np.log(fitted)))

    weights, fitted = fit(0.0 if days is None else min(STEEPNESSES, key=misfit))
    # Absolute moves settle the weights with little noise, but understate what heavy tails cost.
    return weights * np.mean(implied_by_hedging(coming, fitted) / fitted)
