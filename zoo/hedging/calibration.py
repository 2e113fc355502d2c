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
    horizon, market = hedger.settings.horizon, hedger.market
    grams, products = np.zeros((horizon, ESTIMATES, ESTIMATES)), np.zeros((horizon, ESTIMATES))
    count = ESTIMATES if hedger.settings.history_length > 1 else 1
    for prices in scenarios.joined():
        moves = market.standard_moves(tf.constant(prices))[:1]
        squares = np.square(moves[0, :, -horizon:].numpy().T, dtype=float, order="C")
        totals = np.pad(squares.cumsum(0), [(1, 0), (0, 0)])
        estimates = np.ones((*squares.shape, 1))
        if count > 1:
            estimates = market.estimates(moves[..., :-1])[0].numpy().astype(float)
        # Errors grow with the volatility, so each row is divided by a rough guess at it.
        guesses = estimates @ np.full(count, 1 / count)
        estimates /= guesses[..., None]
        by_date = estimates.swapaxes(1, 2) @ estimates
        for days in range(1, horizon + 1):
            dates = slice(0, horizon - days + 1, days)
            # Scaled by the mean of a chi variable, so that normal moves give their own volatility.
            realised = np.sqrt(np.diff(totals[::days], axis=0) / 2) / poch(days / 2, 0.5)
            grams[days - 1, :count, :count] += by_date[dates].sum(0)
            products[days - 1, :count] += (
                (realised / guesses[dates])[:, None] @ estimates[dates]
            ).sum((0, 1))
    # With `gram = L L'`, the least squares problem is that of `L' w = inverse(L) product`.
    ridge = 1e-9 * grams.max((1, 2), keepdims=True) * np.eye(ESTIMATES)
    lowers = np.linalg.cholesky(grams + ridge)
    targets = np.linalg.solve(lowers, products[..., None])[..., 0]
    return np.array(
        [nnls(lower.T, target)[0] for lower, target in zip(lowers, targets, strict=True)]
    )
