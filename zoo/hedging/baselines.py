"""The classical hedges that a deep hedger has to beat."""

import dataclasses

import numpy as np
import pandas as pd
import tensorflow as tf

from zoo.hedging import closed_forms, ledger
from zoo.hedging.contract import Contract
from zoo.hedging.strategies import Options, Outcome, follow
from zoo.stats.volatility import ewma_variance, fit_garch, garch_variance

TRAILING_DAYS = 252


def covariance_forecasts(moves: np.ndarray, training: np.ndarray) -> dict[str, np.ndarray]:
    """Returns, by name, the covariance of the next move on each date: `[moves + 1, d, d]`.

    `training` holds the moves that the constant covariance and GARCH are fitted to.
    """
    count = moves.shape[1]
    constant = training.T @ training / len(training)
    variances = np.diag(constant)
    first, second = np.indices((count, count)).reshape(2, -1)
    # A covariance is a quarter of the variance of a sum less that of a difference.
    of_sum, of_difference = (
        ewma_variance(
            moves[:, first] + sign * moves[:, second],
            variances[first] + variances[second] + 2 * sign * constant.ravel(),
        )
        for sign in (1, -1)
    )
    ewma = ((of_sum - of_difference) / 4).reshape(-1, count, count)
    products = pd.DataFrame(moves[:, first] * moves[:, second])
    trailing = products.rolling(TRAILING_DAYS, min_periods=1).mean().to_numpy()
    trailing = np.concatenate([constant[None], trailing.reshape(-1, count, count)])
    scales = np.sqrt(garch_variance(moves, fit_garch(training), variances) / variances)
    return {
        "training": np.broadcast_to(constant, ewma.shape),
        "EWMA": ewma,
        "GARCH": scales[:, :, None] * constant * scales[:, None, :],
        "blend": (constant + ewma + trailing) / 3,
    }


def formula_name(contract: Contract) -> str:
    if not contract.is_lognormal or len(contract.underlying) > 2:
        return "Bachelier"
    return {"spread": "Kirk", "asian": "Turnbull-Wakeman"}.get(contract.payoff, "Black-76")


@dataclasses.dataclass(frozen=True)
class ClosedForm:
    """The contract's formula on each date of each option, and the hedges that follow from it.

    Attributes:
        covariance: Of the next daily moves, `[days, options, assets, assets]` or any shape that
            broadcasts to it.
    """

    options: Options
    covariance: np.ndarray

    def delta(self) -> Outcome:
        """Holds the formula's delta, and for an asset that is not traded its regression beta."""
        prices = tf.constant(self.options.paths[:-1])
        values, deltas = self._values_and_deltas(prices)
        hedges = np.einsum("...a,...ai->...i", deltas, self._betas())
        return follow(self.options, values[0].numpy(), lambda day, _: hedges[day])

    def whalley_wilmott(self, aversion: float) -> Outcome:
        """Trades only to the edge of a band around the delta. `aversion` is per unit of notional.

        With several assets, gamma squared is the variance of the target over the instrument's.
        """
        options, prices = self.options, tf.constant(self.options.paths[:-1])
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(prices)
            values, deltas = self._values_and_deltas(prices)
            each = tf.unstack(deltas, axis=-1)
        hessian = np.stack([tape.gradient(delta, prices) for delta in each], -1)
        betas, covariance = self._betas(), self._price_covariance()
        slopes = hessian @ betas
        targets = np.einsum("...ai,...ab,...bi->...i", slopes, covariance, slopes)
        own = np.einsum("...aa->...a", covariance)[..., options.contract.traded]
        widths = closed_forms.whalley_wilmott(
            ledger.unit_costs(options.contract, prices),
            np.sqrt(np.maximum(targets, 0) / (own + closed_forms.TINY**2)),
            aversion / options.notionals[:, None],
        ).numpy()
        hedges = np.einsum("...a,...ai->...i", deltas, betas)
        lower, upper = hedges - widths, hedges + widths
        return follow(
            options, values[0].numpy(), lambda day, held: np.clip(held, lower[day], upper[day])
        )

    def _values_and_deltas(self, prices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(prices)
            values = self._values(prices)
        return values, tape.gradient(values, prices)

    def _values(self, prices: tf.Tensor) -> tf.Tensor:
        options, contract = self.options, self.options.contract
        days_left = np.arange(options.days, 0, -1)
        fixings = np.minimum(days_left, contract.averaging_days)
        days, fixings_left = (tf.constant(x[:, None], tf.float64) for x in (days_left, fixings))
        weights, strike = ledger.unfixed_part(
            contract, options.strikes, fixings_left, options.averages[:-1]
        )
        root_time = tf.sqrt(closed_forms.averaging_time(days, fixings_left))
        if formula_name(contract) == "Bachelier":
            deviation = (
                closed_forms.basket_volatility(weights, self._price_covariance()) * root_time
            )
            return closed_forms.bachelier(tf.reduce_sum(weights * prices, -1), strike, deviation)
        forward, strike, volatility, _ = closed_forms.kirk(
            weights * prices, strike, self.covariance
        )
        deviation = volatility * root_time
        if contract.payoff == "asian":
            by_date = zip(tf.unstack(volatility), days_left.tolist(), fixings.tolist(), strict=True)
            deviation = tf.stack([closed_forms.turnbull_wakeman(*date) for date in by_date])
        return closed_forms.black(forward, strike, deviation)

    def _price_covariance(self) -> np.ndarray:
        units = ledger.move_units(
            self.options.contract, tf.constant(self.options.paths[:-1])
        ).numpy()
        return units[..., :, None] * self.covariance * units[..., None, :]

    def _betas(self) -> np.ndarray:
        """Returns the units of each instrument that best stand in for each asset."""
        contract = self.options.contract
        if not contract.is_proxy:
            return np.eye(len(contract.assets))[:, contract.traded]
        with_traded = self._price_covariance()[..., contract.traded]
        return with_traded @ np.linalg.pinv(with_traded[..., contract.traded, :], hermitian=True)
