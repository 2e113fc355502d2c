"""Implied volatility: what was quoted on a date, and how far its history says to trust it."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.config import YEAR_OF_PRICES
from zoo.hedging.contract import Contract
from zoo.hedging.forecast import NORMAL, pooled_forecast
from zoo.hedging.history import clean_moves
from zoo.instruments import read_implied_vol
from zoo.market.prices import Prices
from zoo.stats.calendar import days_a_year
from zoo.tables.hints import Hints

# A larger one is a percentage given for a fraction.
HIGHEST = 8.0
# A quote is carried forward this long.
SHELF_LIFE = pd.Timedelta(days=14)
# The life over which the two forecasts are compared, in steps.
_LIFE = 30
# The weights before any evidence. Options are a little dearer than they are to hedge.
_PRIOR = np.array([0.5, 0.46])


def implied_for(card: HedgerCard, source: str, hints: Hints | None = None) -> pd.DataFrame | None:
    """Reads the file given or, for a hedger that takes one, the file that it trained on."""
    if card.takes_implied_vol and not source:
        source = card.flags.get("implied_vol", "")
        if not Path(source).expanduser().is_file():
            raise UserError("This hedger reads implied volatility. Give its file as `implied_vol`.")
    return read_implied_vol(source, card.assets, hints=hints) if source else None


def implied_on(implied_vol: pd.DataFrame, asset: str, dates: pd.DatetimeIndex) -> np.ndarray:
    """Returns the last quote up to each date, or 0 where there is no recent one."""
    if asset not in implied_vol:
        raise UserError(f"`implied_vol` has no column {asset!r}. Name each column after its asset.")
    quotes = implied_vol[asset].dropna().sort_index()
    quotes.index = quotes.index.as_unit(dates.unit)
    return quotes.reindex(dates, method="ffill", tolerance=SHELF_LIFE).fillna(0).to_numpy()


def check_implied(contract: Contract, implied_vol: pd.DataFrame, dates: pd.DatetimeIndex) -> None:
    if len(contract.underlying) > 1:
        raise UserError(
            "`implied_vol` is that of one price, so a spread cannot use it. Leave it out."
        )
    if implied_on(implied_vol, contract.commodities[0], dates).max() > HIGHEST:
        raise UserError(f"`implied_vol` goes above {HIGHEST:g}. Give fractions, such as 0.45.")


def implied_trust(contract: Contract, prices: Prices, implied_vol: pd.DataFrame) -> np.ndarray:
    """Returns the weights of the pooled forecast and of the implied volatility.

    No generator gives implied volatilities, so real ones are compared with the moves that
    followed. A market has eight such lives a year, so all assets that have quotes count
    together, and the weights leave even trust only as far as that evidence goes.
    """
    from scipy.optimize import nnls  # Slow to import, and only training needs it.

    check_implied(contract, implied_vol, prices.dates)
    lags = min(YEAR_OF_PRICES, len(prices) // 3)
    rows, cases = np.arange(lags, len(prices) - _LIFE), []
    for asset in implied_vol.columns.intersection(prices.assets):
        moves = clean_moves(prices.select([asset]), ["log"])[:, 0]
        implied = implied_on(implied_vol, asset, prices.dates)[rows]
        implied = implied / days_a_year(prices.dates) ** 0.5
        past = sliding_window_view(moves, lags)[rows - lags]
        forecast = pooled_forecast(past, lags, NORMAL * np.abs(moves).mean())
        own = forecast.deviation(_LIFE)[:, 0] / _LIFE**0.5
        realised = NORMAL * sliding_window_view(np.abs(moves), _LIFE)[rows].mean(1)
        cases.append(
            (np.stack([own, implied, realised]) / (own + implied + 1e-9) * 2).T[implied > 0]
        )
    table = np.concatenate(cases)
    if not len(table):
        raise UserError(
            f"`implied_vol` has no quote with {lags} training rows before it and {_LIFE} after. "
            "Give a longer history of it, or leave it out."
        )
    # Lives overlap, and the prior weighs as much as an error of the usual size in each weight.
    table = np.vstack([table / _LIFE**0.5, np.column_stack([np.eye(2), _PRIOR])])
    return nnls(table[:, :2], table[:, 2])[0]
