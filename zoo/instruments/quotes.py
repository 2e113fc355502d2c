"""The options market's files: settlements, and a history of implied volatilities."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.instruments import vocabulary
from zoo.instruments.contracts import MarketData
from zoo.instruments.deliveries import months_of
from zoo.instruments.trades import volatilities, with_date_order
from zoo.market.curves import Curves
from zoo.tables import names
from zoo.tables.files import Source
from zoo.tables.hints import Hints
from zoo.tables.records import read_records
from zoo.tables.table import Table

_HEADINGS = {
    "date": "date, trade date, business date, settlement date, as of, as of date, cob date, day",
    "price": "price, settle, settlement, settlement price, settle price, premium, close",
    "forward": "forward, future, futures, futures price, underlying price, underlying settle",
}
_ROLES = {text: role for role, texts in _HEADINGS.items() for text in texts.split(", ")}
_TERMS = ("asset", "delivery", "expiry", "type", "right", "strike", "exercise")
_KEY = ["date", "asset", "month", "expiry", "sign", "strike"]
# A file's own forward that differs from the curves' by this share is in other units.
_OTHER_UNITS = 0.5


def read_settlements(
    source: Source, data: MarketData, *, hints: Hints | None = None
) -> pd.DataFrame:
    """Reads the settlements of options on the assets of `data`, up to its last date.

    Returns:
        A row a quote, with `date`, `asset`, `month` (a period's ordinal, or 0 for a rolled
        series), `expiry`, `sign` (1 for a call, -1 for a put), `strike`, `price`, `forward` and
        `is_american` (1, 0, or NaN if unsaid). The forward is the file's, or else that of `data`.
        `attrs["other_assets"]` names the assets that were passed over.
    """
    records = read_records(source, lambda cell: bool(_role(cell)), hints=hints, role="options")
    columns = {_role(heading): column for column, heading in reversed(records.header.items())}
    columns["right"] = columns.get("right", columns.get("type", -1))
    has_months = isinstance(data, Curves)
    for field in (
        "date",
        "asset",
        "expiry",
        "right",
        "strike",
        "price",
        *["delivery"] * has_months,
    ):
        if columns.get(field, -1) < 0:
            field = field.replace("right", "type")
            raise UserError(f"{records.label} has no column {field!r}. Add or rename one.")
    records = with_date_order(records, [columns["date"], columns["expiry"]], records.rows)

    def meaning(field: str, of: Callable[[str], int | None], rows: pd.Index) -> pd.Series:
        text = records.text(columns[field])[rows]
        return _required(records, columns[field], text.map({one: of(one) for one in text.unique()}))

    dates = _required(records, columns["date"], records.dates(columns["date"], records.rows))
    written = records.text(columns["asset"])
    assets = written.map({one: names.find(one, data.assets) for one in written.unique()})
    rows = records.rows[assets.notna() & (dates <= data.dates[-1])]
    price = records.numbers(columns["price"], rows).dropna()
    rows, today = price.index, data.dates[-1]
    if rows.empty:
        raise UserError(
            f"{records.label} has no settlement of {names.listed(data.assets)} up to "
            f"{today:%Y-%m-%d}. Name the assets as the prices do."
        )
    terms = {
        "date": dates[rows],
        "asset": np.take(data.assets, assets[rows].astype(int)),
        "month": meaning("delivery", lambda text: _month(text, today), rows) if has_months else 0,
        "expiry": _required(records, columns["expiry"], records.dates(columns["expiry"], rows)),
        "sign": 2 * meaning("right", _marking(vocabulary.RIGHTS, "call"), rows) - 1,
        "strike": _required(records, columns["strike"], records.numbers(columns["strike"], rows)),
        "price": price,
        "is_american": np.nan,
    }
    if "exercise" in columns:
        terms["is_american"] = meaning("exercise", _marking(vocabulary.EXERCISES, "american"), rows)
    quotes = pd.DataFrame(terms, rows).drop_duplicates()
    if (twice := quotes.duplicated(_KEY)).any():
        raise UserError(f"{records.label}, row {twice.idxmax()}: a second price of one option.")
    quotes["forward"] = _forwards(quotes, data)
    if "forward" in columns:
        own = records.numbers(columns["forward"], quotes.index)
        if (wrong := (own - quotes.forward).abs() > _OTHER_UNITS * own.abs()).mean() > 0.5:
            raise UserError(
                f"{records.label}, row {wrong.idxmax()}: the forward is far from the price of that "
                "day. Give both files in the same units."
            )
        quotes["forward"] = own.fillna(quotes.forward)
    quotes.attrs["other_assets"] = written[assets.isna()].unique().tolist()
    return quotes.reset_index(drop=True)


def read_implied_vol(
    source: Source, assets: Sequence[str], *, hints: Hints | None = None
) -> pd.DataFrame:
    """Reads at-the-money volatilities for about a month: a date column, and a column an asset.

    Returns:
        Fractions a year by date, for those of `assets` that it has, with NaN where there is none.
    """
    records = read_records(
        source, lambda cell: _role(cell) == "date", hints=hints, role="implied_vol"
    )
    column = next(at for at, heading in records.header.items() if _role(heading) == "date")
    dates = _required(records, column, records.dates(column, records.rows))
    if (twice := dates.duplicated()).any():
        raise UserError(f"{records.label}, row {twice.idxmax()}: its date comes twice. Keep one.")
    places = {at: names.find(heading, list(assets)) for at, heading in records.header.items()}
    series = {
        assets[place]: volatilities(records, at, records.rows)
        for at, place in places.items()
        if place is not None
    }
    if not series:
        raise UserError(f"{records.label} has no column for {names.listed(list(assets))}. Add one.")
    table = pd.DataFrame(series).set_axis(pd.DatetimeIndex(dates, name="date")).sort_index()
    return table.where(table > 0)


def _role(heading: str) -> str:
    field = vocabulary.field_of(heading)
    return _ROLES.get(names.words(heading), field if field in _TERMS else "")


def _month(text: str, today: pd.Timestamp) -> int | None:
    months = months_of(text, today)
    return months[0] if len(months) == 1 else None


def _marking(meanings: dict[str, str], wanted: str) -> Callable[[str], int | None]:
    """Gives 1 to the words that mean `wanted`, and 0 to the other known ones."""
    marks = {text: int(meaning == wanted) for text, meaning in meanings.items()}
    return lambda text: marks.get(names.words(text))


def _required(records: Table, column: int, values: pd.Series) -> pd.Series:
    if values.hasnans:
        row = values.isna().idxmax()
        raise UserError(
            f"{records.label}, row {row}: {records.header[column]!r} is "
            f"{records.text(column)[row][:40]!r}, which is not understood. Mend or remove the row."
        )
    return values


def _forwards(quotes: pd.DataFrame, data: MarketData) -> np.ndarray:
    rows, assets = (
        data.dates.get_indexer(quotes.date),
        pd.Index(data.assets).get_indexer(quotes.asset),
    )
    if not isinstance(data, Curves):
        return np.where(rows >= 0, data.levels.to_numpy()[rows, assets], np.nan)
    ranks = quotes.month.to_numpy(int) - data.front[rows, assets]
    inside = ranks.clip(0, data.prices.shape[2] - 1)
    return np.where((rows >= 0) & (ranks == inside), data.prices[rows, assets, inside], np.nan)
