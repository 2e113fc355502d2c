"""The one reader of books and positions. A column that bears on a result is never skipped."""

import dataclasses
from collections.abc import Collection, Mapping

import pandas as pd

from zoo.errors import UserError
from zoo.instruments import vocabulary
from zoo.tables.files import Source
from zoo.tables.hints import Hints
from zoo.tables.names import words
from zoo.tables.records import read_records
from zoo.tables.table import Table

_NUMBERS = (
    *("quantity", "bought", "sold", "multiplier", "strike", "price"),
    *("average", "normal_vol", "correlation", "weight", "weight_2", "weight_3"),
)
_DATES = ("expiry", "trade_date", "as_of", "average_start")
_CHOICES = {
    "side": vocabulary.SIDES,
    "right": vocabulary.RIGHTS,
    "exercise": vocabulary.EXERCISES,
    "status": vocabulary.STATUSES,
}
# What the quantity is made of, and what only says that a row counts.
_SETTLED = ("side", "bought", "sold", "unit", "status", "as_of")
# A column of bare volatilities that lies between these, or on both sides, reads both ways.
_HIGHEST_FRACTION, _LOWEST_PERCENTAGE = 3.0, 5.0
# "NA" may be the name of an asset.
_EMPTY = r"(?i)-*|#?n/a.*|#\w+[!?]"
_TOTAL = r"(?i)(?:grand |sub-? ?|net )?(?:totals?|sum|summe|gesamt)\W*"


@dataclasses.dataclass(frozen=True, eq=False)
class Trades:
    """The rows of a book, by the row numbers that the user sees.

    Attributes:
        label: What messages call the file.
        terms: A column for each field that some row fills. `quantity` is in units, and positive
            if bought. `type` is `forward`, `option` or the payoff as written, and `right` is
            `call` or `put`.
        labels: The other columns, as text.
        headings: What the file calls each field.
        failed: Where a field's cell holds a spreadsheet's error, such as `#N/A`.
    """

    label: str
    terms: pd.DataFrame
    labels: pd.DataFrame
    headings: Mapping[str, str]
    failed: pd.DataFrame

    def get(self, field: str) -> pd.Series:
        """Returns a field, which is missing in every row if the file lacks it."""
        return self.terms.get(field, pd.Series(None, self.terms.index, object))

    def refuse(self, wrong: pd.Series, field: str, reason: str) -> None:
        """Names the first row that is `wrong`, with its cell."""
        if wrong.any():
            row = wrong.idxmax()
            value = self.get(field)[row]
            text = f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else str(value)
            cell = "is empty or not available" if pd.isna(value) else f"is {text[:40]!r}"
            heading = self.headings.get(field, field)
            raise UserError(f"{self.label}, row {row}: {heading!r} {cell}. {reason}")

    def require(self, *fields: str) -> None:
        """Refuses a file that lacks one of these columns, or a row that does not fill it."""
        for field in fields:
            if field not in self.headings:
                raise UserError(f"{self.label} has no column {field!r}. Add or rename one.")
            self.refuse(self.get(field).isna(), field, "Fill it in, or remove the row.")

    def allow(self, fields: Collection[str], reason: str) -> None:
        """Refuses any other term: the caller could not honour it."""
        always = ["id", "quantity", "multiplier", "trade_date"]
        for field in self.terms.columns.difference([*always, *fields]):
            self.refuse(self.terms[field].notna(), field, reason)

    def traded_after(self, day: pd.Timestamp) -> pd.Series:
        return pd.to_datetime(self.get("trade_date")) > day


def read_trades(
    source: Source, *, hints: Hints | None = None, role: str = "book", needs_side: bool = False
) -> Trades:
    """Reads a file or a DataFrame with a row for each trade or position.

    Args:
        hints: The user's settings for files, such as a `DataConfig`.
        role: The setting that named the file, which `sheet=ROLE::NAME` addresses.
        needs_side: Refuse a quantity that has only its sign to say whether it was bought.

    >>> rows = {"B/S": ["S"], "Lots": [2], "Lot size": [720]}
    >>> read_trades(pd.DataFrame(rows)).terms.quantity.to_dict()
    {1: -1440.0}
    """
    records = read_records(
        source, lambda cell: bool(vocabulary.field_of(cell)), hints=hints, role=role
    )
    columns = _known_columns(records)
    rows = _without_totals(records, columns)
    records = with_date_order(records, [columns[f] for f in _DATES if f in columns], rows)
    terms = {field: _parse(records, field, column, rows) for field, column in columns.items()}
    headings = {field: records.header[column] for field, column in columns.items()}
    labels = _labels(records, columns.values(), rows)
    failed = {field: records.text(c)[rows].str.startswith("#") for field, c in columns.items()}
    trades = Trades(
        records.label, pd.DataFrame(terms, rows), labels, headings, pd.DataFrame(failed)
    )
    trades = _with_meanings(trades)
    _check_consistent(trades)
    terms = trades.terms.assign(quantity=_units_bought(trades, needs_side))
    terms = terms.drop(columns=list(_SETTLED), errors="ignore").dropna(axis=1, how="all")
    return dataclasses.replace(trades, terms=terms)


def _known_columns(records: Table) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, heading in records.header.items():
        field = vocabulary.field_of(heading)
        if field in columns and field != "id":
            raise UserError(
                f"{records.label}: the columns {records.header[columns[field]]!r} and {heading!r} "
                f"both give the {field}. Remove one, or start its name with 'note'."
            )
        if field:
            columns.setdefault(field, column)
    return columns


def _without_totals(records: Table, columns: Mapping[str, int]) -> pd.Index:
    """A row of totals opens with that word, and has no asset or expiry of its own."""
    cells = pd.DataFrame({column: records.text(column) for column in records.header})
    says_total = cells.apply(lambda column: column.str.fullmatch(_TOTAL))
    keys = [columns[field] for field in ("asset", "expiry") if field in columns]
    opens_with_total = (says_total & ((cells != "").cumsum(axis=1) == 1)).any(axis=1)
    rows = cells.index[~(opens_with_total & (says_total | (cells == ""))[keys].all(axis=1))]
    if rows.empty:
        raise UserError(f"{records.label} has no rows but totals. Add one.")
    return rows


def with_date_order(records: Table, columns: Collection[int], rows: pd.Index) -> Table:
    """Lets one column of dates say whether the day comes first in another that reads both ways."""
    orders: set[str] = set()
    for column in columns if len(columns) > 1 and not records.hints.date_order else ():
        written = records.text(column)[rows].drop_duplicates()
        pairs = written.str.extract(r"^(\d\d?)\D(\d\d?)\D\d{4}").astype(float)
        orders.update(order for at, order in enumerate(("dmy", "mdy")) if (pairs[at] > 12).any())
    if len(orders) != 1:
        return records
    hints = dataclasses.replace(records.hints, date_order=tuple(orders))
    return dataclasses.replace(records, hints=hints)


def _parse(records: Table, field: str, column: int, rows: pd.Index) -> pd.Series:
    if field in _NUMBERS:
        return records.numbers(column, rows)
    if field.startswith("implied_vol"):
        return volatilities(records, column, rows)
    if field in _DATES:
        return records.dates(column, rows)
    text = records.text(column)[rows]
    return text.mask(text.str.fullmatch(_EMPTY))


def volatilities(records: Table, column: int, rows: pd.Index) -> pd.Series:
    """Returns fractions a year. Numbers with no % sign are all fractions, or all percentages."""
    values = records.numbers(column, rows, suffixes=True)
    in_percent = records.text(column)[rows].str.endswith("%") | ("%" in records.header[column])
    bare = values[~in_percent & (values > 0)]
    if bare.min() > _HIGHEST_FRACTION and bare.max() >= _LOWEST_PERCENTAGE:
        in_percent[:] = True
    elif bare.min() > _HIGHEST_FRACTION or bare.max() >= _LOWEST_PERCENTAGE:
        raise UserError(
            f"{records.label}, row {bare.idxmax()}: {records.header[column]!r} is {bare.max():g}, "
            "which in that column may be a fraction or a percentage. Write each with a % sign."
        )
    if (values < 0).any():
        raise UserError(f"{records.label}, row {values.idxmin()}: a volatility is never negative.")
    return values.mask(in_percent, values / 100)


def _labels(records: Table, known: Collection[int], rows: pd.Index) -> pd.DataFrame:
    """Carries free text through, and refuses an unknown column that may be more than that."""
    labels = {}
    for column, heading in records.header.items():
        text = records.text(column)[rows]
        if column in known or (text == "").all():
            continue
        # pandas writes its row numbers first, with no heading.
        if not vocabulary.is_label(heading) and (heading or column):
            said = set(map(words, text[text != ""].unique()))
            kinds = [field for field in ("side", "right") if said <= _CHOICES[field].keys()]
            if like := vocabulary.resembles(heading) or next(iter(kinds), ""):
                fault = f"is unknown, but looks like {like!r}"
            else:
                fault = "holds numbers of an unknown kind" * (column in records.numeric)
            if fault:
                raise UserError(
                    f"{records.label}: the column {heading or column + 1!r} {fault}. Give it a "
                    "known name or, if it does not bear on the result, one that starts with 'note'."
                )
        labels[heading or f"column {column + 1}"] = text
    return pd.DataFrame(labels, rows)


def _with_meanings(trades: Trades) -> Trades:
    """Gives each word its one spelling, and parts a `type` of call or put into two fields."""
    terms = trades.terms.copy()
    for field, meanings in _CHOICES.items():
        written = trades.get(field).dropna()
        terms[field] = written.map(words).map(meanings)
        choices = " or ".join(dict.fromkeys(meanings.values()))
        unknown = terms[field][written.index].isna()
        trades.refuse(unknown, field, f"Write {choices}, or remove the row.")
    kinds = trades.get("type").dropna().map(words).map(lambda w: vocabulary.TYPES.get(w, w))
    kinds = kinds.reindex(terms.index).astype(object)
    is_right = kinds.isin(["call", "put"])
    clash = (kinds == "forward") | (is_right & (kinds != terms["right"]))
    trades.refuse(clash & terms["right"].notna(), "right", "Its type says otherwise. Mend one.")
    terms["right"] = terms["right"].astype(object).mask(is_right, kinds)
    terms["type"] = kinds.mask(is_right, "option")
    for field in terms.filter(like="currency"):
        terms[field] = terms[field].dropna().map(vocabulary.currency_code)
    headings = dict(trades.headings)
    if "type" in headings:
        headings.setdefault("right", headings["type"])
    return dataclasses.replace(trades, terms=terms, headings=headings)


def _check_consistent(trades: Trades) -> None:
    """An asset's prices have one currency and one unit, and a report has one date."""
    assets = trades.get("asset").fillna("").map(str.casefold)
    for field, groups, reason in (
        ("currency", assets, "Other rows of its asset differ. Give each the prices' currency."),
        ("as_of", assets.map(bool), "Other rows are of another day. Keep one day's positions."),
    ):
        if (values := trades.get(field)).notna().any():
            trades.require(field)
            trades.refuse(values != values.groupby(groups).transform("first"), field, reason)
    if "multiplier" not in trades.headings:
        units = trades.get("unit").dropna().map(str.casefold)
        differs = units != units.groupby(assets).transform("first")
        remedy = "Add a column 'multiplier', with the priced units in each."
        is_bundle = units.astype(str).str.contains(vocabulary.NOT_PRICED_UNITS)
        trades.refuse(differs | is_bundle, "unit", remedy)
        headings = pd.Series([trades.headings.get(f, "") for f in ("quantity", "bought", "sold")])
        if len(bundled := headings[headings.str.contains(vocabulary.NOT_PRICED_UNITS)]):
            raise UserError(f"{trades.label}: {bundled.iloc[0]!r} is not in priced units. {remedy}")


def _units_bought(trades: Trades, needs_side: bool) -> pd.Series:
    given = [field for field in ("quantity", "side", "bought", "sold") if field in trades.headings]
    if given == ["quantity"] and needs_side:
        raise UserError(
            f"{trades.label} does not say whether a positive {trades.headings['quantity']!r} is "
            "bought or sold. Name that column 'sold' or 'bought', or add a column 'side'."
        )
    if given in (["bought"], ["sold"], ["bought", "sold"]):
        amounts = trades.terms[given]
        trades.refuse(amounts.isna().all(axis=1), given[0], "Fill it in, or remove the row.")
        if len(given) > 1:
            for field in given:
                trades.refuse(amounts[field] < 0, field, "Beside the other column, give no sign.")
        units = amounts.fillna(0) @ pd.Series({"bought": 1, "sold": -1})[given]
    elif {"bought", "sold"} & set(given):
        both = " and ".join(repr(trades.headings[field]) for field in given)
        raise UserError(f"{trades.label}: {both} each say what was traded. Keep one way.")
    else:
        trades.require("quantity", *given[1:])
        units, side = trades.terms["quantity"], trades.get("side")
        trades.refuse((units < 0) & (side == "buy"), "quantity", "Its side says bought. Mend one.")
        units = units.mask(side == "sell", -units.abs())
    if "multiplier" in trades.headings:
        trades.require("multiplier")
        trades.refuse(trades.terms["multiplier"] <= 0, "multiplier", "It must be above zero.")
        units = units * trades.terms["multiplier"]
    return units + 0.0
