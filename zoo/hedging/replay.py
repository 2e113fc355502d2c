"""Sells an option on past dates, with what the hedger and the baselines knew on each day."""

import dataclasses
from typing import NamedTuple

import numpy as np

from zoo.hedging.baselines import ClosedForm
from zoo.hedging.config import OptionConfig
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.estimators import (
    ABSOLUTE,
    BLEND,
    absolute_volatility,
    covariance_forecasts,
    rescaled,
)
from zoo.hedging.history import clean_moves
from zoo.hedging.ledger import Sales
from zoo.hedging.periods import NoOptionFits
from zoo.market.prices import Prices


class Sold(NamedTuple):
    """The options that could be sold: on which `rows`, after which `histories`, and by name the
    closed form at each of the baselines' covariances."""

    rows: np.ndarray
    histories: np.ndarray
    sales: Sales
    formulas: dict[str, ClosedForm]

    def hindsight_premium(self) -> np.ndarray:
        """Returns the closed form's price at the covariance that each option's life then had."""
        paths, contract = self.sales.paths, self.sales.contract
        moves = np.diff(paths, axis=1) / contract.move_units(paths[:, :-1])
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
    prices: Prices
    history_length: int
    training_rows: int

    def sell_on(self, rows: np.ndarray) -> Sold:
        """Leaves out the options in whose life an asset with log returns was not above zero."""
        contract, past, days = self.contract, self.history_length, self.option.days
        windows = self.prices.windows(rows, past=past, future=days, kinds=contract.returns)
        priced = (windows[:, past - 1 :, contract.is_log] > 0).all((1, 2))
        if not priced.any():
            raise NoOptionFits(
                "No option is left to test: the period is too short, or an asset with log returns "
                "is not above zero in it. Give more rows, or train with `returns=difference`."
            )
        rows, windows = rows[priced], windows[priced]
        sales = sell(contract, windows[:, past - 1 :], self.option)
        moves, lives = clean_moves(self.prices, contract.returns), rows[:, None] + np.arange(days)
        covariances = covariance_forecasts(moves, moves[: self.training_rows - 1])
        loadings = contract.loadings(self.prices.levels.to_numpy())
        absolute = absolute_volatility(np.sum(loadings[..., :-1, :] * moves, -1))
        covariances[ABSOLUTE] = rescaled(covariances[BLEND], loadings, absolute)
        formulas = {name: ClosedForm(sales, each[lives]) for name, each in covariances.items()}
        return Sold(rows, windows[:, :past], sales, formulas)


def sell(contract: Contract, paths: np.ndarray, option: OptionConfig) -> Sales:
    """Writes one option at the start of each of `[paths, days + 1, assets]`."""
    paths = np.array(paths, float)
    strikes = contract.option().level(paths[:, 0])
    if option.strike is None:
        strikes += (option.moneyness - 1) * contract.notional(paths[:, 0])
    else:
        strikes[:] = option.strike
    lots = per_instrument("lot_size", option.lot_size, contract.instruments)
    return Sales(contract, paths, strikes, tuple(lot / option.quantity for lot in lots))
