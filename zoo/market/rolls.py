"""When a series moves to the next contract, and what that contract cost the day before."""

import datetime

import holidays
import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.notes import count, on_dates

RULES = ("nymex_ng", "ice_nbp", "ice_ttf", "monthly", "quarterly", "none")
# Trading ends this many business days before the month of delivery.
_DAYS_BEFORE_DELIVERY = {"nymex_ng": 3, "ice_nbp": 2, "ice_ttf": 2}
# Days after Thanksgiving and New Year's Eves that NYMEX did not count. The EIA's series of nearby
# contracts show each of these months rolling a day early.
_NYMEX_EXTRA_HOLIDAYS = ("2004-12-31", "2008-11-28", "2009-11-27", "2010-11-26", "2010-12-31")


def expiries(rule: str, first_year: int, last_year: int) -> np.ndarray:
    """Returns the last trading days that fall in some years, one a month.

    >>> str(expiries("nymex_ng", 2020, 2020)[0]), str(expiries("ice_nbp", 2020, 2020)[0])
    ('2020-01-29', '2020-01-30')
    """
    years = range(first_year, last_year + 1)
    if rule == "nymex_ng":
        closed = holidays.financial_holidays("XNYS", years=years)
        # The storm shut the stock exchange, but gas futures traded and expired as planned.
        days = [day for day, name in closed.items() if "Sandy" not in name]
        days += map(datetime.date.fromisoformat, _NYMEX_EXTRA_HOLIDAYS)
    else:
        days = list(holidays.country_holidays("GB", subdiv="ENG", years=years))
    deliveries = np.datetime64(f"{first_year}-02") + np.arange(12 * len(years))
    offset = -_DAYS_BEFORE_DELIVERY[rule]
    return np.busday_offset(deliveries.astype("datetime64[D]"), offset, "forward", holidays=days)


def calendar_rolls(days: pd.DatetimeIndex, rule: str) -> pd.Series:
    """Says which rows are the first of a new contract under one of `RULES`."""
    if rule in _DAYS_BEFORE_DELIVERY:
        last_days = expiries(rule, days[0].year, days[-1].year)
        contracts = np.searchsorted(last_days, days.to_numpy().astype("datetime64[D]"))
    elif rule == "none":
        contracts = np.zeros(len(days))
    else:
        contracts = days.year * 12 + (days.month if rule == "monthly" else days.quarter)
    return pd.Series(np.diff(contracts, prepend=contracts[0]) != 0, days)


def find_rolls(
    name: str, quotes: pd.DataFrame, rule: str, notes: list[str]
) -> tuple[pd.Series, pd.Series]:
    """Returns which rows start a contract, and each row's contract's close on the row above.

    That close is NaN on the first row and at a roll where the file does not give it.
    """
    above = quotes.close.shift()
    by_contract = rule != "none" and "contract" in quotes and quotes.contract.nunique() > 1
    if by_contract:
        rolls = _contract_rolls(name, quotes.contract)
        origin = "its contract column" + (f", which overrides {rule}" if rule else "")
    else:
        rolls, origin = calendar_rolls(quotes.index, rule or "none"), f"the rule {rule}"
    measures = {}
    if "previous_close" in quotes:
        stated = quotes.previous_close
        differs = (stated - above).abs() > 1e-6 * above.abs()
        if (odd := differs & ~rolls).any():
            notes.append(
                f"{name!r}: the previous close differs from the row above, with no roll, "
                f"{on_dates(odd.index[odd])}; used the row above."
            )
        # Without contracts, it may only repeat the row above, which would make the gap a profit.
        measures["the previous close"] = stated if by_contract else stated.where(differs)
    if "second" in quotes:
        measures["the next contract's column"] = quotes.second.shift()
    previous, told = above.mask(rolls), []
    for source, closes in measures.items():
        if (measured := rolls & previous.isna() & closes.notna()).any():
            previous = previous.mask(measured, closes)
            told.append(f"{measured.sum():,} measured from {source}")
    if unknown := (rolls & previous.isna()).sum():
        told.append(f"{unknown:,} with the move across the roll left out")
    if rolls.any():
        notes.append(f"{name!r}: {count(rolls.sum(), 'roll')} by {origin}; {', '.join(told)}.")
    elif rule == "none" and "contract" in quotes and quotes.contract.nunique() > 1:
        notes.append(f"{name!r}: the rule none overrides the contract column; gaps count as moves.")
    return rolls, previous


def _contract_rolls(name: str, contracts: pd.Series) -> pd.Series:
    known = contracts.ffill()
    rolls = (known != known.shift()) & known.shift().notna()
    if len(rolls) > 20 and rolls.mean() > 0.5:
        raise UserError(
            f"The contract of {name!r} changes on most rows, which leaves no moves within one. "
            "Keep one contract a day, or ignore the column with --rolls=none or --data_rolls=none."
        )
    return rolls


def previous_on(days: pd.DatetimeIndex, close: pd.Series, previous: pd.Series) -> pd.Series:
    """Restates `previous` for a subset of the dates, across the rolls of the rows between.

    The move into each kept row is then the asset's own moves since the last kept row, chained:
    by ratio, or by difference where a price is not positive.
    """
    kept = close.loc[days].to_numpy()
    result = np.concatenate([kept[:1], kept[:-1]])
    above = close.shift()
    rolls = (previous != above) & (close.index > days[0]) & (close.index <= days[-1])
    rows = days.searchsorted(close.index[rolls])
    for row, old, new in zip(rows, above[rolls], previous[rolls], strict=True):
        price = result[row]
        result[row] = new * (price / old) if min(price, old, new) > 0 else new + (price - old)
    return pd.Series(result, days)
