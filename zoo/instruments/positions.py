"""Forward positions, netted by asset and in one currency."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.instruments.trades import Trades, read_trades
from zoo.instruments.vocabulary import currency_code
from zoo.market.prices import Prices
from zoo.tables import names
from zoo.tables.files import Source
from zoo.tables.hints import Hints


@dataclasses.dataclass(frozen=True)
class Positions:
    """What is held on one date.

    Attributes:
        held: Cash gained for each unit that an asset's price rises, as `measure_risk` takes it.
        currency: Of that cash, if it is known.
        notes: The rows that were left out, and why.
    """

    held: dict[str, float]
    currency: str
    notes: tuple[str, ...]


def read_positions(
    sources: Source | Sequence[Source],
    prices: Prices,
    *,
    fx: Mapping[str, float] | None = None,
    hints: Hints | None = None,
) -> Positions:
    """Nets files or DataFrames of forwards, as they stand on the last date of `prices`.

    Args:
        fx: What one unit of each currency is worth in the currency of the result, which may
            itself be left out.
    """
    tables, notes, today = [], [], prices.dates[-1]
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        trades = read_trades(source, hints=hints, role="positions")
        terms = _forwards(trades, prices.assets)
        if (later := trades.traded_after(today)).any():
            rows = names.listed([str(row) for row in terms.index[later]]).replace("'", "")
            notes.append(f"{trades.label}: left out row {rows}, traded after {today:%Y-%m-%d}.")
        tables.append(terms.assign(quantity=terms["quantity"].mask(later, 0.0)))
    by_asset = pd.concat(tables).groupby("asset", sort=False)
    if (mixed := by_asset["currency"].nunique() > 1).any():
        raise UserError(f"{mixed.idxmax()!r} is in several currencies. Give it that of its prices.")
    rates, currency = _rates(by_asset["currency"].first(), fx or {})
    return Positions((by_asset["quantity"].sum() * rates).to_dict(), currency, tuple(notes))


def _forwards(trades: Trades, assets: list[str]) -> pd.DataFrame:
    trades.require("asset")
    kinds, only = trades.get("type"), "Only forwards are measured here. Remove the row."
    trades.refuse(trades.get("right").notna(), "right", only)
    trades.refuse(kinds.notna() & (kinds != "forward"), "type", only)
    trades.refuse(kinds.isna() & trades.get("strike").notna(), "strike", only)
    # Losses count from today's price, so the price of the trade changes none.
    trades.allow(
        ["asset", "type", "strike", "price", "currency"],
        "Each asset has one price here, with no delivery month or terms. Make each contract an "
        "asset of its own, and remove the column.",
    )
    written = trades.terms["asset"]
    places = written.map({name: names.find(name, assets) for name in written.unique()})
    trades.refuse(places.isna(), "asset", f"Name one of {names.listed(assets)}.")
    known = {"asset": np.take(assets, places.astype(int)), "currency": trades.get("currency")}
    return trades.terms[["quantity"]].assign(**known)


def _rates(currencies: pd.Series, fx: Mapping[str, float]) -> tuple[pd.Series | float, str]:
    """Returns each asset's exchange rate, and the currency that they lead to."""
    rates = {currency_code(code): rate for code, rate in fx.items()}
    if not all(0 < rate < np.inf for rate in rates.values()):
        raise UserError("Each rate in `fx` must be above zero.")
    if currencies.isna().all() and not rates:
        return 1.0, ""
    if currencies.isna().any():
        raise UserError(
            f"The position in {currencies.isna().idxmax()!r} has no currency, so `fx` cannot "
            "convert it. Give it in a file with a column 'currency'."
        )
    used = list(currencies.unique())
    unrated = [code for code in used if code not in rates]
    if len(unrated) > 1 or (unrated and rates.keys() - set(used)):
        raise UserError(
            f"The positions are in {names.listed(used)}. Give what one unit of each is worth in "
            f"the currency of the result, as `fx={','.join(f'{code}=RATE' for code in used)}`."
        )
    rates |= dict.fromkeys(unrated, 1.0)
    return currencies.map(rates), next((code for code in rates if rates[code] == 1), "")
