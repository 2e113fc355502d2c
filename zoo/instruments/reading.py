"""Files of trades to a `Book`, as it stands on one date and in one currency."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.instruments.book import Book, Kind, Lines
from zoo.instruments.contracts import Contracts, MarketData, up_to
from zoo.instruments.forward import Forward
from zoo.instruments.lines import lines_of
from zoo.instruments.options import PAYOFFS
from zoo.instruments.trades import Trades, read_trades
from zoo.instruments.vanilla import AmericanOption, EuropeanOption
from zoo.instruments.vocabulary import LEGS, currency_code
from zoo.market.prices import Prices
from zoo.market.split import parse_date
from zoo.stats.calendar import trading_week
from zoo.tables.files import Source
from zoo.tables.hints import Hints
from zoo.tables.names import listed

MAX_FIXINGS = 800
_DEFAULT_WEIGHTS = np.array([1.0, -1.0, -1.0])


def read_book(
    sources: Source | Sequence[Source],
    data: MarketData,
    *,
    date: pd.Timestamp | str | None = None,
    fx: Mapping[str, float] | None = None,
    holidays: Sequence[str] = (),
    hints: Hints | None = None,
    role: str = "book",
) -> Book:
    """Reads files or DataFrames of trades, as they stand on a date.

    Args:
        date: One of those of `data`, by default the last. Nothing later is used.
        fx: What one unit of each currency is worth in the currency of the result, which may
            itself be left out.
        holidays: Coming ISO dates with no price. Nor has a day of the week that `data` lacks.
        hints: The user's settings for files, such as a `DataConfig`.
        role: The setting that named the files, which `sheet=ROLE::NAME` addresses.
    """
    data = up_to(data, date)
    closed = [parse_date("holidays", day).date() for day in holidays]
    calendar = np.busdaycalendar(trading_week(data.dates), closed)
    shown: list[pd.DataFrame] = []
    parts = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        trades = read_trades(source, hints=hints, role=role)
        part = lines_of(trades, data, calendar)
        row = sum(map(len, shown)) + trades.terms.index.get_indexer(part.index)
        parts.append(part.assign(row=row, place=f"{trades.label}, row " + part.index.astype(str)))
        shown.append(_shown(trades, part))
    rows, every = pd.concat(shown, ignore_index=True), pd.concat(parts, ignore_index=True)
    lines, out = every[every.why == ""], every[every.why != ""]
    contracts, legs = _contracts(lines)
    rates, currency = _rates(_currencies(lines), fx or {})
    by_contract = rates.reindex(contracts.assets).to_numpy(float)
    kinds, kind = _kinds(lines)
    counted, row = np.unique(lines.row, return_inverse=True)
    today, expiry = np.datetime64(data.dates[-1], "D"), lines.expiry.to_numpy("datetime64[D]")
    is_option = (lines.type != "forward").to_numpy()
    expiry, prices = np.where(is_option, expiry, today), contracts.follow(data)[0]
    weights = _of_legs(lines, "weight").fillna(dict(enumerate(_DEFAULT_WEIGHTS))).to_numpy()
    weights = weights * _of_legs(lines, "asset").notna().to_numpy()
    struck = lines.price.fillna(lines.strike).fillna(pd.Series(prices[legs[:, 0]], lines.index))
    columns = Lines(
        row=row,
        kind=kind,
        quantity=lines.quantity.to_numpy(float),
        right=np.select([lines.right == "call", lines.right == "put"], [1.0, -1.0]),
        strike=np.where(is_option, lines.strike, struck),
        expiry=expiry,
        days=(expiry - today).astype(float),
        steps=np.busday_count(today + 1, expiry + 1, busdaycal=calendar),
        premium=np.where(is_option, lines.price, 0 * lines.price.fillna(lines.strike)),
        traded=lines.trade_date.to_numpy("datetime64[D]"),
        legs=legs,
        units=weights * by_contract[legs] / by_contract[legs[:, :1]],
        volatility=_of_legs(lines, "implied_vol").to_numpy(float),
        normal_vol=lines.normal_vol.to_numpy(float),
        correlation=lines.correlation.to_numpy(float),
        **_fixings(lines, contracts, legs[:, 0], data, calendar),
    )
    left_out = rows.loc[out.row, ["id", "asset"]].assign(
        delivery=month_names(out.month.to_numpy()), why=out.why.to_numpy()
    )
    return Book(
        date=data.dates[-1],
        calendar=calendar,
        trades=rows.loc[counted].reset_index(drop=True),
        lines=columns,
        kinds=kinds,
        contracts=contracts,
        fx=by_contract,
        currency=currency,
        lot_sizes=_lot_sizes(lines, contracts, legs[:, 0]),
        left_out=left_out.reset_index(drop=True),
    )


def month_names(ordinals: np.ndarray) -> np.ndarray:
    """Writes periods' ordinals as 2021-03, and NaN as nothing."""
    months = np.nan_to_num(ordinals).astype(int).astype("datetime64[M]").astype(str)
    return np.where(np.isnan(ordinals), "", months)


def _shown(trades: Trades, lines: pd.DataFrame) -> pd.DataFrame:
    first = lines[~lines.index.duplicated()]
    style = first.type.astype(str).mask(first.exercise == "american", "american")
    kind = (style + " " + first.right.astype(str)).str.removeprefix("call ")
    terms = {
        "id": trades.get("id").astype(object).fillna(first.index.to_series().astype(str)),
        "asset": first.asset,
        "delivery": first.delivery.fillna(""),
        "type": kind.where(first.right.notna(), "forward"),
        "quantity": first.quantity,
    }
    return pd.DataFrame(terms).join(trades.labels.rename(columns={x: f"{x} (book)" for x in terms}))


def _of_legs(lines: pd.DataFrame, field: str) -> pd.DataFrame:
    return lines[[field + leg for leg in LEGS]].set_axis(range(len(LEGS)), axis=1)


def _contracts(lines: pd.DataFrame) -> tuple[Contracts, np.ndarray]:
    """Returns the contracts in order, and each leg's. One that a line lacks is its first again."""
    assets, ranks = (_of_legs(lines, field).to_numpy() for field in ("asset", "rank"))
    assets, ranks = (np.where(pd.isna(assets), x[:, :1], x).ravel() for x in (assets, ranks))
    (codes, names), width = pd.factorize(assets, sort=True), ranks.max(initial=0) + 1
    places, legs = np.unique(codes * width + ranks, return_inverse=True)
    return Contracts(names[places // width], places % width), legs.reshape(-1, len(LEGS))


def _kinds(lines: pd.DataFrame) -> tuple[tuple[Kind, ...], np.ndarray]:
    classes = {**PAYOFFS, "forward": Forward, "call": EuropeanOption, "american": AmericanOption}
    names = lines.type.mask((lines.type == "call") & (lines.exercise == "american"), "american")
    widths = _of_legs(lines, "asset").notna().sum(axis=1)
    codes, kinds = pd.factorize(pd.Series(list(zip(names, widths, strict=True)), dtype=object))
    return tuple((classes[name], width) for name, width in kinds), codes


def _currencies(lines: pd.DataFrame) -> pd.Series:
    """Returns each asset's. A further leg has its row's, unless any row says otherwise."""
    assets, codes = (_of_legs(lines, f).to_numpy(object).ravel() for f in ("asset", "currency"))
    by_asset = pd.Series(codes).groupby(assets)
    if (mixed := by_asset.nunique() > 1).any():
        raise UserError(f"{mixed.idxmax()!r} is in several currencies. Give it that of its prices.")
    of_rows = pd.Series(lines.currency.to_numpy(object).repeat(len(LEGS))).groupby(assets).first()
    return by_asset.first().fillna(of_rows)


def _rates(currencies: pd.Series, fx: Mapping[str, float]) -> tuple[pd.Series, str]:
    """Returns each asset's exchange rate, and the currency that they lead to."""
    rates = {currency_code(code): rate for code, rate in fx.items()}
    if not all(0 < rate < np.inf for rate in rates.values()):
        raise UserError("Each rate in `fx` must be above zero.")
    if currencies.empty or (currencies.isna().all() and not rates):
        return pd.Series(1.0, currencies.index), ""
    if currencies.isna().any():
        raise UserError(
            f"The position in {currencies.isna().idxmax()!r} has no currency, so `fx` cannot "
            "convert it. Give it in a file with a column 'currency'."
        )
    used = list(currencies.unique())
    unrated = [code for code in used if code not in rates]
    if len(unrated) > 1 or (unrated and rates.keys() - set(used)):
        raise UserError(
            f"The positions are in {listed(used)}. Give what one unit of each is worth in "
            f"the currency of the result, as `fx={','.join(f'{code}=RATE' for code in used)}`."
        )
    rates |= dict.fromkeys(unrated, 1.0)
    return currencies.map(rates), next((code for code in rates if rates[code] == 1), "")


def _lot_sizes(lines: pd.DataFrame, contracts: Contracts, first_legs: np.ndarray) -> np.ndarray:
    """The smallest multiplier of a contract's own rows, or else of its asset's, or else 1."""
    own = lines.multiplier.groupby(first_legs).min().reindex(range(len(contracts)))
    return own.fillna(own.groupby(contracts.assets).transform("min")).fillna(1.0).to_numpy()


def _fixings(
    lines: pd.DataFrame,
    contracts: Contracts,
    legs: np.ndarray,
    data: MarketData,
    calendar: np.busdaycalendar,
) -> dict[str, np.ndarray]:
    """An average fixes on each date of the data so far, and on each trading day to come."""
    fixings, fixed = np.zeros((2, len(lines)), int)
    average, at = np.zeros(len(lines)), np.flatnonzero(lines.type == "asian")
    own, today = lines.iloc[at], np.datetime64(data.dates[-1], "D")
    start, expiry = (own[name].to_numpy("datetime64[D]") for name in ("average_start", "expiry"))
    before_data = np.busday_count(start, np.datetime64(data.dates[0], "D"), busdaycal=calendar)
    fixed[at] = len(data) - data.dates.searchsorted(start) + before_data.clip(0)
    coming = np.busday_count(np.maximum(start, today + 1), expiry + 1, busdaycal=calendar)
    fixings[at] = fixed[at] + coming
    for place in own.place[(start > expiry) | (fixings[at] < 1) | (fixings[at] > MAX_FIXINGS)][:1]:
        raise UserError(f"{place}: an average takes 1 to {MAX_FIXINGS} fixings. Mend its dates.")
    # A rolled series fixes at its true levels, not at those that `follow` shifts across rolls.
    past = max(fixed.max(initial=0), 1)
    if isinstance(data, Prices):
        levels = data.levels.to_numpy()[-past:, contracts.columns(data)]
        levels = np.pad(levels, [(past - len(levels), 0), (0, 0)], constant_values=np.nan)
    else:
        levels = contracts.follow(data, past=past)
    means = levels[::-1].cumsum(0) / np.arange(1, past + 1)[:, None]
    given = own.average.to_numpy()
    average[at] = np.where(np.isnan(given), means[(fixed[at] - 1).clip(0), legs[at]], given)
    for place in own.place[np.isnan(average[at])][:1]:
        raise UserError(f"{place}: the prices lack some fixings. Give their mean in 'average'.")
    return {"fixings": fixings, "fixed": fixed, "average": average}
