"""Fits the closed form to a generator's paths, which is where training starts."""

import numpy as np
import tensorflow as tf
from scipy.optimize import nnls
from scipy.special import poch

from zoo.errors import UserError
from zoo.hedging.hedger import Hedger
from zoo.hedging.market_state import ESTIMATES
from zoo.hedging.scenarios import Scenarios, moves_of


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


def _mixture(hedger: Hedger, scenarios: Scenarios) -> np.ndarray:
    """Regresses the volatility over each life on the estimates before it, with no negative weight.

    Under constant volatility all the weight goes to the constant.
    """
    horizon = hedger.settings.horizon
    grams = np.zeros((horizon, ESTIMATES + 1, ESTIMATES + 1))
    for prices in scenarios.joined():
        moves = hedger.market.standard_moves(tf.constant(prices))[:1]
        estimates = hedger.market.estimates(moves[..., :-1])[0].numpy()
        squares = np.square(moves[0, :, -horizon:].numpy().T, dtype=float)
        totals = np.pad(squares.cumsum(0), [(1, 0), (0, 0)])
        for days in range(1, horizon + 1):
            dates = np.arange(0, horizon - days + 1, days)
            # Scaled by the mean of a chi variable, so that normal moves give their own volatility.
            realised = np.sqrt((totals[dates + days] - totals[dates]) / 2) / poch(days / 2, 0.5)
            rows = np.concatenate([estimates[dates], realised[..., None]], -1)
            rows = (rows / rows[..., :-1].mean(-1, keepdims=True)).reshape(-1, ESTIMATES + 1)
            grams[days - 1] += rows.T @ rows
    values, vectors = np.linalg.eigh(grams)
    roots = np.sqrt(np.maximum(values, 0))[..., None] * vectors.transpose(0, 2, 1)
    return np.array([nnls(root[:, :-1], root[:, -1])[0] for root in roots])
