"""From one file's trades to a line for each month, checked against the market."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.instruments.contracts import MarketData
from zoo.instruments.deliveries import SLACK, monthly_expiries, months_of
from zoo.instruments.options import PAYOFFS
from zoo.instruments.trades import Trades
from zoo.instruments.vocabulary import LEG_FIELDS, LEGS
from zoo.market.curves import Curves, contract_name
from zoo.market.delivery import parse_contract
from zoo.tables import names

MAX_LINES = 500_000
_OF_LEGS = [field + leg for leg in LEGS for field in LEG_FIELDS]
_OF_OPTIONS = [
    *("normal_vol", "correlation", "average", "average_start", "exercise"),
    *("implied_vol", "implied_vol_2", "implied_vol_3", "weight_2", "weight_3"),
]
_NUMBERS = ["strike", "price", "multiplier", "normal_vol", "correlation", "average"]
_NUMBERS += [field + leg for leg in LEGS for field in ("weight", "implied_vol")]


def lines_of(trades: Trades, data: MarketData, calendar: np.busdaycalendar) -> pd.DataFrame:
    """Returns the terms of each month of each trade, indexed by the trade's row.

    `type` is `forward` or a payoff's name. Each leg has an `asset`, a `month` and a `rank` on the
    curve. `why` says why a line does not count on the last date, and is empty if it does.
    """
    trades = _with_assets(trades, data)
    types, today = _types(trades), data.dates[-1]
    terms = trades.terms.reindex(columns=["quantity", "right", "exercise", *_OF_LEGS])
    terms = terms.assign(
        **{field: trades.get(field).astype(float) for field in _NUMBERS},
        **{f: pd.to_datetime(trades.get(f)) for f in ("trade_date", "average_start")},
        expiry=pd.to_datetime(trades.get("expiry")).mask(types == "forward"),
        type=types,
    )
    lines = _by_month(trades, terms, data)
    ended = np.zeros(len(lines), bool)
    if isinstance(data, Curves):
        last_days = np.fmin.reduce([_last_days(lines, leg, data) for leg in LEGS])
        lines = _with_monthly_dates(lines, last_days, calendar)
        ended = last_days < today
    reasons = {
        f"traded after {today:%Y-%m-%d}": lines.trade_date > today,
        "the option has expired": lines.expiry < today,
        "its future has expired": ended & (lines.type == "forward"),
    }
    lines["why"] = np.select(list(reasons.values()), list(reasons), "")
    if isinstance(data, Curves):
        late = (lines.why == "") & (ended | (lines.expiry > last_days + SLACK))
        reason = "Its future stops trading before that. Mend the expiry or the delivery month."
        trades.refuse(late, "expiry", reason)
    for leg in LEGS:
        lines[f"rank{leg}"] = _ranks(trades, lines, leg, data)
    return lines


def _with_assets(trades: Trades, data: MarketData) -> Trades:
    """Spells assets as the market does. A code such as NGH21 gives the asset and the month."""
    terms, assets = trades.terms.copy(), data.assets

    def known(text: str) -> str | None:
        place = names.find(text, assets)
        return None if place is None else assets[place]

    def root(text: str) -> str | None:
        contract = parse_contract(text) if isinstance(data, Curves) else None
        return known(contract.asset) if contract else None

    for asset, delivery in ((f"asset{leg}", f"delivery{leg}") for leg in LEGS):
        written, months = trades.get(asset), trades.get(delivery)
        named, coded, in_month = _each(written, known), _each(written, root), _each(months, root)
        terms[asset] = named.fillna(coded).fillna(in_month.where(written.isna()))
        trades.refuse(
            written.notna() & terms[asset].isna(), asset, f"Name one of {names.listed(assets)}."
        )
        trades.refuse(in_month.notna() & (in_month != terms[asset]), delivery, "Its asset differs.")
        terms[delivery] = months.astype(object).fillna(written.where(named.isna()))
    if "asset" not in trades.headings and len(assets) == 1 and terms.asset.isna().all():
        terms["asset"] = assets[0]
    elif terms.asset.isna().any():
        trades.require("asset")
    return dataclasses.replace(trades, terms=terms)


def _each(cells: pd.Series, meaning: Callable[[str], object]) -> pd.Series:
    return cells.map({text: meaning(text) for text in cells.dropna().unique()}).astype(object)


def _types(trades: Trades) -> pd.Series:
    """Settles what each row is, and refuses terms that it lacks or cannot have."""
    given = {field: trades.get(field).notna() for field in [*_OF_LEGS, *_OF_OPTIONS, "right"]}
    written, strike, price = (trades.get(field) for field in ("type", "strike", "price"))
    second, third = (given[f"asset{leg}"] | given[f"delivery{leg}"] for leg in LEGS[1:])
    is_plain, is_option = written.isna() | (written == "option"), given["right"]
    implied = np.select(
        [~is_option, second, given["average_start"]], ["forward", "spread", "asian"], "call"
    )
    types = written.astype(object).mask(is_plain, implied)
    choices = names.listed(["forward", *PAYOFFS])
    trades.refuse(~types.isin(["forward", *PAYOFFS]), "type", f"Write one of {choices}.")
    needs_right = (written != "forward") & (written.notna() | strike.notna()) & ~is_option
    trades.refuse(needs_right, "right", "Say whether it is a call or a put, or write forward.")
    for field in ("strike", "expiry"):
        trades.refuse(is_option & trades.get(field).isna(), field, "An option needs one.")
    for field in trades.failed.columns.drop("id", errors="ignore"):
        is_unused = field in (*_OF_OPTIONS, "expiry", "right") or field == "strike"
        wrong = trades.failed[field] & (is_option | (not is_unused))
        if field not in ("bought", "sold", "unit", "status"):
            trades.refuse(wrong, field, "Mend the cell, or leave it empty.")
    is_spread, is_average = types == "spread", types == "asian"
    two_prices = ~is_option & price.notna() & (strike.fillna(0) != 0) & (strike != price)
    is_american = trades.get("exercise") == "american"
    for wrong, field, reason in (
        (two_prices, "strike", "A forward has one trade price, and its 'price' is another."),
        (is_spread & ~second, "asset_2", "A spread needs that, or 'delivery_2'."),
        (is_average & ~given["average_start"], "average_start", "Give the first fixing's date."),
        (is_american & (is_spread | is_average), "exercise", "Only plain options can be that."),
        (given["normal_vol"] & given["implied_vol"], "normal_vol", "Give one volatility."),
        (trades.get("normal_vol") < 0, "normal_vol", "A volatility is never negative."),
        (trades.get("correlation").astype(float).abs() > 1, "correlation", "It lies from -1 to 1."),
        (given["correlation"] & third, "correlation", "Three legs take theirs from history."),
        *((trades.get(f"weight{leg}") == 0, f"weight{leg}", "Remove the leg.") for leg in LEGS),
    ):
        trades.refuse(wrong, field, reason)
    has_leg = {"_2": is_spread, "_3": is_spread & third}
    owners = {field + leg: rows for leg, rows in has_leg.items() for field in LEG_FIELDS}
    owners |= {"correlation": is_spread, "average": is_average, "average_start": is_average}
    owners["weight"] = is_spread | (trades.get("weight") == 1)
    for field, rows in owners.items():
        trades.refuse(given[field] & ~rows, field, "A row of its type has none. Empty the cell.")
    return types


def _by_month(trades: Trades, terms: pd.DataFrame, data: MarketData) -> pd.DataFrame:
    """Repeats each row for its months. A further leg's asset or months default to the first's."""
    firsts, count = {}, pd.Series(1, terms.index)
    for leg in LEGS:
        asset, field = f"asset{leg}", f"delivery{leg}"
        is_leg = terms[asset].notna() | terms[field].notna()
        terms[asset] = terms[asset].fillna(terms.asset).where(is_leg)
        if not isinstance(data, Curves):
            reason = "These prices have no delivery months. Give `curves`, or empty the cell."
            trades.refuse(terms[field].notna(), field, reason)
            firsts[f"month{leg}"] = np.nan
            continue
        texts = terms[field].fillna(terms.delivery).where(is_leg)
        spans = {text: months_of(text, data.dates[-1]) for text in texts.dropna().unique()}
        lengths = texts.map({text: len(span) for text, span in spans.items()}).astype(float)
        reason = "Write a month or a strip: 2021-03, Mar-21, H21, Q1-21, Cal-22 or 2021-11:2022-03."
        trades.refuse(is_leg & ~(lengths > 0), field, reason)
        count = count if leg else lengths.astype(int)
        trades.refuse(is_leg & (lengths != count), field, "Give each leg as many months.")
        firsts[f"month{leg}"] = texts.map({text: s.start for text, s in spans.items()}).astype(
            float
        )
    if count.sum() > MAX_LINES:
        raise UserError(f"{trades.label} has over {MAX_LINES:,} months of trades. Split the book.")
    lines = terms.assign(**firsts).loc[terms.index.repeat(count)]
    lines[list(firsts)] += lines.groupby(level=0).cumcount().to_numpy()[:, None]
    return lines


def _last_days(lines: pd.DataFrame, leg: str, curves: Curves) -> np.ndarray:
    """A month that the curves do not list has stopped trading by its last day at the latest."""
    assets, months = lines[f"asset{leg}"], lines[f"month{leg}"].fillna(0).to_numpy(int)
    rows = months - curves.expiries.index[0].ordinal
    columns = curves.expiries.columns.get_indexer(assets)
    known = curves.expiries.to_numpy("datetime64[D]")[
        rows.clip(0, len(curves.expiries) - 1), columns
    ]
    ends = (months + 1).astype("datetime64[M]").astype("datetime64[D]") - 1
    days = np.where((rows >= 0) & (rows < len(curves.expiries)), known, ends)
    return np.where(assets.notna(), days, np.datetime64("NaT"))


def _with_monthly_dates(
    lines: pd.DataFrame, last_days: np.ndarray, calendar: np.busdaycalendar
) -> pd.DataFrame:
    written = lines.expiry.to_numpy("datetime64[D]")
    expiry = monthly_expiries(lines.index.to_numpy(), written, last_days, calendar)
    # An average starts as many whole months later as its option ends.
    later = np.nan_to_num((expiry - written) / np.timedelta64(1, "D") / 30.44).round().astype(int)
    start = lines.average_start.to_numpy("datetime64[D]")
    month = start.astype("datetime64[M]")
    return lines.assign(expiry=expiry, average_start=(month + later) + (start - month))


def _ranks(trades: Trades, lines: pd.DataFrame, leg: str, data: MarketData) -> np.ndarray:
    """Refuses a month that has no price today: no other month's stands in for it."""
    if not isinstance(data, Curves):
        return np.zeros(len(lines), int)
    assets, months = lines[f"asset{leg}"], lines[f"month{leg}"].fillna(0).to_numpy(int)
    columns = pd.Index(data.assets).get_indexer(assets)
    ranks = months - data.front[-1, columns]
    inside = ranks.clip(0, data.prices.shape[2] - 1)
    is_quoted = (ranks == inside) & np.isfinite(data.prices[-1, columns, inside])
    for at in np.flatnonzero(assets.notna() & (lines.why == "") & ~is_quoted)[:1]:
        name = contract_name(assets.iloc[at], months[at])
        raise UserError(
            f"{trades.label}, row {lines.index[at]}: {name!r} has no price on "
            f"{data.dates[-1]:%Y-%m-%d}. Add it to the curves, or choose a `date` that has one."
        )
    return ranks
