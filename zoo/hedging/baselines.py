"""The classical hedges that a deep hedger has to beat."""

import dataclasses
import functools

import numpy as np

from zoo.hedging.ledger import Outcome, Sales
from zoo.instruments import Market
from zoo.instruments.options import BACHELIER
from zoo.pricing.formulas import TINY, slopes, whalley_wilmott


@dataclasses.dataclass(frozen=True)
class ClosedForm:
    """The option's formula on each date of each sale, and the hedges that follow from it.

    Attributes:
        covariance: Of the next daily moves, `[options, days, assets, assets]` or any shape that
            broadcasts to it.
    """

    sales: Sales
    covariance: np.ndarray

    @property
    def premium(self) -> np.ndarray:
        return self._values(self._market.prices)[:, 0]

    def delta(self) -> Outcome:
        """Holds the formula's delta, and for an asset that is not traded its regression beta."""
        return self._within(0.0)

    def whalley_wilmott(self, aversion: float, width: float = 1.0) -> Outcome:
        """Trades only to the edge of a band around the delta, `width` times the textbook's.

        `aversion` is per unit of notional.
        """
        costs = self.sales.contract.unit_costs(self._market.prices)
        per_money = aversion / self.sales.notionals[:, None, None]
        return self._within(width * whalley_wilmott(costs, self._gamma, per_money))

    def _within(self, width: np.ndarray | float) -> Outcome:
        lower, upper = self._hedges - width, self._hedges + width
        return self.sales.follow(
            self.premium, lambda day, held: held.clip(lower[:, day], upper[:, day])
        )

    @functools.cached_property
    def _hedges(self) -> np.ndarray:
        return np.einsum("...a,...ai->...i", self._deltas(self._market.prices), self._betas)

    @functools.cached_property
    def _gamma(self) -> np.ndarray:
        """With several assets, its square is the variance of the target over the instrument's."""
        gammas = slopes(self._deltas, self._market.prices, self._bumps) @ self._betas
        targets = np.einsum("...ai,...ab,...bi->...i", gammas, self._price_covariance, gammas)
        own = np.einsum("...aa->...a", self._price_covariance)[..., self.sales.contract.traded]
        return np.sqrt(np.maximum(targets, 0) / (own + TINY**2))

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
            steps_left=np.arange(sales.days, 0, -1.0),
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
