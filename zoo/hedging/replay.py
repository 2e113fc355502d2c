"""Sells an option on past dates, with what the hedger and the baselines knew on each day."""

import contextlib
import dataclasses
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from zoo.hedging.baselines import ClosedForm
from zoo.hedging.config import OptionConfig
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.deliveries import Deliveries
from zoo.hedging.estimators import (
    ABSOLUTE,
    BLEND,
    TRAILING_DAYS,
    absolute_volatility,
    covariance_forecasts,
    rescaled,
)
from zoo.hedging.history import clean_moves
from zoo.hedging.implied import implied_on
from zoo.hedging.ledger import Sales
from zoo.hedging.periods import NoOptionFits
from zoo.market.curves import Curves
from zoo.market.prices import Prices
from zoo.pricing.formulas import basket_volatility
from zoo.stats.calendar import days_a_year

# The fewest moves that the baselines' volatilities are fitted to.
FEWEST_MOVES = 20
# The most options that a setting is tried on.
TUNING_OPTIONS = 1000


class Sold(NamedTuple):
    """The options that could be sold, on `rows`, with the prices around each."""

    rows: np.ndarray
    windows: np.ndarray
    sales: Sales

    def histories(self, length: int) -> np.ndarray:
        return self.windows[:, : -self.sales.days][:, -length:]

    def hindsight_premium(self) -> np.ndarray:
        """Returns the closed form's price at the covariance that each option's life then had."""
        moves = self.sales.contract.moves(self.sales.paths)
        covariance = moves.swapaxes(1, 2) @ moves / self.sales.days
        return ClosedForm(self.sales, covariance[:, None]).premium


@dataclasses.dataclass(frozen=True)
class Replay:
    """One kind of option on one market.

    Attributes:
        option: With its `days` settled.
        training_rows: The first rows, which the baselines are fitted to.
    """

    contract: Contract
    option: OptionConfig
    data: Prices | Curves
    implied_vol: pd.DataFrame | None
    history_length: int
    training_rows: int

    def sell_on(self, rows: np.ndarray) -> Sold:
        """Leaves out the options in whose life a price is missing, or has no logarithm."""
        contract, days, contract_days = self.contract, self.option.days, None
        past = self.history_length
        if isinstance(self.data, Curves):
            past = max(past, TRAILING_DAYS + 1)
            windows, contract_days = self._of_months(rows, past, days, lasting=days)
        else:
            windows = self.data.windows(rows, past=past, future=days, kinds=contract.returns)
        priced = contract.are_priced(windows[:, past - 1 :]).all(1)
        if not priced.any():
            raise NoOptionFits(
                "No option is left to test: the period is too short, no contract lasts so long, or "
                "an asset with log returns is not above zero. Give more rows, or train with "
                "`returns=difference`."
            )
        rows, windows = rows[priced], windows[priced]
        left = None if contract_days is None else contract_days[priced]
        sales = sell(contract, windows[:, past - 1 :], self.option, left)
        if self.implied_vol is not None:
            quotes = implied_on(self.implied_vol, contract.commodities[0], self.data.dates)
            known = {**sales.known, "implied_vol": quotes[rows[:, None] + np.arange(days)]}
            sales = dataclasses.replace(sales, known=known)
        return Sold(rows, windows, sales)

    def sell_in_training(self) -> Sold | None:
        """Sells on dates all over the training rows, if a life fits in them."""
        first = max(FEWEST_MOVES, self.history_length - 1)
        rows = np.arange(first, self.training_rows - self.option.days)
        with contextlib.suppress(NoOptionFits):
            return self.sell_on(rows[:: 1 + len(rows) // TUNING_OPTIONS]) if len(rows) else None
        return None

    def formulas(self, sold: Sold) -> dict[str, ClosedForm]:
        """Returns the closed form at each of the baselines' covariances, by name."""
        covariances = self._covariances(sold.rows, sold.windows)
        if self.implied_vol is not None:
            covariances |= self._at_implied(sold.sales, covariances[ABSOLUTE])
        return {name: ClosedForm(sold.sales, each) for name, each in covariances.items()}

    def _of_months(
        self, rows: np.ndarray, past: int, future: int, *, lasting: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the windows of each row's contracts, NaN if it has none, and their days left."""
        legs = Deliveries(cast(Curves, self.data), self.contract.assets, self.contract.is_log)
        months, days = legs.nearest(rows, lasting, self.option.later_month)
        windows = legs.windows(rows, months, past=past, future=future)
        return np.where(days[:, None, None] > 0, windows, np.nan), days

    def _covariances(self, rows: np.ndarray, windows: np.ndarray) -> dict[str, np.ndarray]:
        """A rolled series has one past for all options, and a delivery month has its own."""
        contract, days = self.contract, self.option.days
        lives: Any = rows[:, None] + np.arange(days)
        if isinstance(self.data, Curves):
            levels, moves = windows, contract.moves(windows)
            lives = np.s_[:, -days - 1 : -1]
            # The training moves are those of contracts halfway through such a life.
            pairs = self._of_months(np.arange(self.training_rows - 1), 1, 1, lasting=days // 2)[0]
            training = contract.moves(pairs[contract.are_priced(pairs).all(1)])[:, 0]
        else:
            levels, moves = self.data.levels.to_numpy(), clean_moves(self.data, contract.returns)
            training = moves[: self.training_rows - 1]
        covariances, loadings = covariance_forecasts(moves, training), contract.loadings(levels)
        absolute = absolute_volatility(np.sum(loadings[..., :-1, :] * moves, -1))
        covariances[ABSOLUTE] = rescaled(covariances[BLEND], loadings, absolute)
        return {name: each[lives] for name, each in covariances.items()}

    def _at_implied(self, sales: Sales, absolute: np.ndarray) -> dict[str, np.ndarray]:
        """Where there is no quote, the volatility of absolute moves stands in."""
        prices, quotes = sales.paths[:, :-1], sales.known["implied_vol"]
        loadings = self.contract.legs * self.contract.move_units(prices)
        own = basket_volatility(loadings, absolute)
        implied = quotes * np.abs(self.contract.option().level(prices))
        implied = np.where(quotes > 0, implied / days_a_year(self.data.dates) ** 0.5, own)
        volatilities = {"implied": implied, "implied and absolute": (implied + own) / 2}
        return {name: rescaled(absolute, loadings, each) for name, each in volatilities.items()}


def sell(
    contract: Contract,
    paths: np.ndarray,
    option: OptionConfig,
    contract_days: np.ndarray | None = None,
) -> Sales:
    """Writes one option at the start of each of `[paths, days + 1, assets]`."""
    paths = np.array(paths, float)
    strikes = contract.option().level(paths[:, 0])
    if option.strike is None:
        strikes += (option.moneyness - 1) * contract.notional(paths[:, 0])
    else:
        strikes[:] = option.strike
    lots = per_instrument("lot_size", option.lot_size, contract.instruments)
    known = {}
    if contract_days is not None:
        known["contract_days"] = contract_days[:, None] - np.arange(paths.shape[1] - 1)
    return Sales(contract, paths, strikes, tuple(lot / option.quantity for lot in lots), known)
