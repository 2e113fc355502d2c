"""The classical hedges that a deep hedger has to beat."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from zoo.hedging.ledger import Outcome, Sales
from zoo.instruments import Market
from zoo.instruments.options import BACHELIER
from zoo.pricing.formulas import TINY, slopes, whalley_wilmott
from zoo.stats.volatility import fit_garch, garch_variance

EWMA_DECAY = 0.94
TRAILING_DAYS = 252


def covariance_forecasts(moves: np.ndarray, training: np.ndarray) -> dict[str, np.ndarray]:
    """Returns, by name, the covariance of the next move on each date: `[moves + 1, d, d]`.

    `training` holds the moves that the constant covariance and GARCH are fitted to.
    """
    count = moves.shape[1]
    constant = training.T @ training / len(training)
    variances = np.diag(constant)
    first, second = np.indices((count, count)).reshape(2, -1)
    products = pd.DataFrame(moves[:, first] * moves[:, second])
    from_training = pd.DataFrame(np.vstack([constant.ravel(), products]))
    ewma = from_training.ewm(alpha=1 - EWMA_DECAY, adjust=False).mean().to_numpy()
    ewma = ewma.reshape(-1, count, count)
    trailing = products.rolling(TRAILING_DAYS, min_periods=1).mean().to_numpy()
    trailing = np.concatenate([constant[None], trailing.reshape(-1, count, count)])
    scales = np.sqrt(garch_variance(moves, fit_garch(training), variances) / variances)
    return {
        "training": np.broadcast_to(constant, ewma.shape),
        "EWMA": ewma,
        "GARCH": scales[:, :, None] * constant * scales[:, None, :],
        "blend": (constant + ewma + trailing) / 3,
    }


@dataclasses.dataclass(frozen=True)
class ClosedForm:
    """The option's formula on each date of each sale, and the hedges that follow from it.

    Attributes:
        covariance: Of the next daily moves, `[options, days, assets, assets]` or any shape that
            broadcasts to it.
    """

    sales: Sales
    covariance: np.ndarray

    def delta(self) -> Outcome:
        """Holds the formula's delta, and for an asset that is not traded its regression beta."""
        return self._within(0.0)

    def whalley_wilmott(self, aversion: float) -> Outcome:
        """Trades only to the edge of a band around the delta. `aversion` is per unit of notional.

        With several assets, gamma squared is the variance of the target over the instrument's.
        """
        contract, prices = self.sales.contract, self._market.prices
        gammas = slopes(self._deltas, prices, self._bumps) @ self._betas
        targets = np.einsum("...ai,...ab,...bi->...i", gammas, self._price_covariance, gammas)
        own = np.einsum("...aa->...a", self._price_covariance)[..., contract.traded]
        gamma = np.sqrt(np.maximum(targets, 0) / (own + TINY**2))
        per_money = aversion / self.sales.notionals[:, None, None]
        return self._within(whalley_wilmott(contract.unit_costs(prices), gamma, per_money))

    def _within(self, width: np.ndarray | float) -> Outcome:
        prices = self._market.prices
        hedges = np.einsum("...a,...ai->...i", self._deltas(prices), self._betas)
        lower, upper = hedges - width, hedges + width
        return self.sales.follow(
            self._values(prices)[:, 0], lambda day, held: held.clip(lower[:, day], upper[:, day])
        )

    def _values(self, prices: np.ndarray) -> np.ndarray:
        option = self.sales.contract.option(self.sales.strikes[:, None])
        return option.value(self._market._replace(prices=prices))

    def _deltas(self, prices: np.ndarray) -> np.ndarray:
        return slopes(self._values, prices, self._bumps)

    @functools.cached_property
    def _market(self) -> Market:
        sales, contract, prices = self.sales, self.sales.contract, self.sales.paths[:, :-1]
        return Market(
            prices,
            self.covariance,
            steps_left=np.arange(sales.days, 0, -1),
            average=sales.averages[:, :-1],
            is_lognormal=contract.formula != BACHELIER,
            scale=contract.move_units(prices) * np.ones_like(prices),
        )

    @functools.cached_property
    def _price_covariance(self) -> np.ndarray:
        scale = self._market.scale
        return scale[..., :, None] * self.covariance * scale[..., None, :]

    @functools.cached_property
    def _bumps(self) -> np.ndarray:
        """A thousandth of a day's move, and enough to outlast rounding if there is none."""
        moves = np.sqrt(np.abs(np.einsum("...aa->...a", self._price_covariance)))
        return 1e-3 * moves + 1e-7 * np.abs(self._market.prices) + TINY

    @functools.cached_property
    def _betas(self) -> np.ndarray:
        """The units of each instrument that best stand in for each asset."""
        contract = self.sales.contract
        if not contract.is_proxy:
            return np.eye(len(contract.assets))[:, contract.traded]
        with_traded = self._price_covariance[..., contract.traded]
        return with_traded @ np.linalg.pinv(with_traded[..., contract.traded, :], hermitian=True)
