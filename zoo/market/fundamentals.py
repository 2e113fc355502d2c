"""Dated series such as demand and storage, as they were known at each day's open."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.limits import MAX_ASSETS
from zoo.market import layouts, names
from zoo.market.hints import PriceHints
from zoo.tables.dated import DatedTable, read_tables
from zoo.tables.files import Source
from zoo.tables.names import count, listed, on_dates, pick

# A value that nothing has followed for this long is out of date, and no longer carried forward.
SHELF_LIFE_PERIODS, SHORTEST_SHELF_LIFE_DAYS = 3, 14
# Monthly statistics are often dated by the first day and published two months after the last.
SLOW_SERIES_LAG_PERIODS = 3


def read_fundamentals(
    sources: Sequence[Source],
    days: pd.DatetimeIndex,
    lags: Sequence[int],
    hints: PriceHints,
    notes: list[str],
) -> pd.DataFrame:
    """Returns a column a series on `days`: NaN before it is known and once it is out of date."""
    if len(lags) not in (0, 1, len(sources)):
        raise UserError("`lag` takes one number, or one for each file.")
    known: dict[str, pd.Series] = {}
    lag_is_used = False
    for place, source in enumerate(sources):
        lag = lags[place % len(lags)] if lags else None
        own = hints.for_source("fundamentals", source)
        for table in read_tables(source, own, names.VOCABULARY, notes):
            lag_is_used |= not table.with_role("published")
            series = {}
            for name, values in _series(table, own.price_column):
                name = f"{table.grid.stem} {name}" if name in known else name
                if name in known or name in series:
                    raise UserError(f"{table.label}: a second series is named {name!r}. Rename it.")
                series[name] = _as_known(table, name, _releases(table, name, values, lag), days)
            known |= _covering(table, series, days, bool(own.price_column))
    if lags and not lag_is_used:
        raise UserError("`lag` is for fundamentals with no 'published' column. Leave it out.")
    if known:
        notes.insert(0, f"Fundamentals: {listed(list(known), MAX_ASSETS)}.")
    return pd.DataFrame(known, days)


def _series(table: DatedTable, picks: Sequence[str]) -> list[tuple[str, pd.Series]]:
    key = layouts.asset_column(table)
    skipped = [key, *table.with_role("published")]
    columns = [column for column in layouts.value_columns(table) if column not in skipped]
    groups = {"": table.rows} if key is None else layouts.rows_by_asset(table, key)
    found = []
    for group, rows in groups.items():
        for column in columns:
            field = "" if group and len(columns) == 1 else table.header[column]
            found.append((f"{group} {field}".strip() or table.grid.stem, column, rows))
    if not found:
        raise UserError(f"{table.label} lacks the series to read: no column holds numbers.")
    titles, lack = [name for name, _, _ in found], f"{table.label} has no series"
    found = [found[place] for place in pick(picks, titles, lack, "price_column")] or found
    if len(found) > MAX_ASSETS:
        raise UserError(
            f"{table.label} has {len(found):,} series; the limit is {MAX_ASSETS}. "
            "Choose with `price_column=fundamentals::NAME`."
        )
    if unused := [name for c, name in table.header.items() if c not in [*columns, *skipped]]:
        table.note(f"did not use {listed(unused)}.")
    return [
        (name, table.numbers(column, rows, suffixes=True, counts=table.role(column) == "volume"))
        for name, column, rows in found
    ]


def _releases(table: DatedTable, name: str, values: pd.Series, lag: int | None) -> pd.DataFrame:
    """Returns each value with its date, its period in days and the day it was published."""
    releases = pd.DataFrame({"value": values.dropna()}).join(table.days.rename("date"))
    periods = _periods(releases.date)
    releases["period"] = releases.date.map(periods)
    if columns := table.with_role("published"):
        releases["published"] = table.dates(columns[0], releases.index)
        if (blank := releases.published.isna()).any():
            raise UserError(
                f"{table.label}, row {blank.idxmax()}: a value has no publication date. Fill it "
                "in, or remove the row."
            )
        table.note("a value is known from the day after it was published.")
        if len(early := releases.date[releases.published < releases.date]):
            table.note(f"values precede their own date, as forecasts do, {on_dates(early)}.")
    else:
        if lag is not None and lag < periods.min():
            raise UserError(
                f"{table.label}: `lag={lag}` is less than the series' period of "
                f"{periods.min():.0f} days, so it would look ahead. Raise it, or add a "
                "'published' column."
            )
        months = (releases.period / 30).round()
        usual = releases.period.where(releases.period < 28, 31 * months * SLOW_SERIES_LAG_PERIODS)
        delay = usual if lag is None else pd.Series(lag, releases.index)
        releases["published"] = releases.date + pd.to_timedelta(delay, unit="D")
        wait = count(round(delay.median()), "day")
        table.note(
            f"with no 'published' column, a value counts as published {wait} "
            "after its date, and as known the day after that."
        )
    return table.drop_repeats(releases, ["date", "published"], f"two values for {name!r}")


def _periods(days: pd.Series) -> pd.Series:
    """Returns the spacing of a series at each of its dates, judged from that date and earlier."""
    distinct = pd.DatetimeIndex(days.unique()).sort_values().to_series()
    steps = distinct.diff().dt.days.rolling(5, min_periods=1).median()
    return np.ceil(steps.bfill().fillna(1))


def _as_known(
    table: DatedTable, name: str, releases: pd.DataFrame, days: pd.DatetimeIndex
) -> pd.Series:
    releases = releases.sort_values(["published", "date"])
    # A late revision of an older period does not displace a newer period's value.
    releases = releases[releases.date == releases.date.cummax()]
    latest = releases.drop_duplicates("published", keep="last").set_index("published", drop=False)
    known = latest.reindex(days - pd.Timedelta(days=1), method="ffill").set_axis(days)
    shelf_life = (SHELF_LIFE_PERIODS * known.period).clip(lower=SHORTEST_SHELF_LIFE_DAYS)
    values = known.value.where((days.to_series() - known.published).dt.days <= shelf_life)
    if 0 < values.count() < len(values):
        table.note(f"{name!r} is not yet known, or out of date, {on_dates(days[values.isna()])}.")
    return values


def _covering(
    table: DatedTable, series: dict[str, pd.Series], days: pd.DatetimeIndex, picked: bool
) -> dict[str, pd.Series]:
    """Leaves out a series that ended before the candles begin, unless it was asked for."""
    unknown = [name for name, values in series.items() if not values.count()]
    if unknown and (picked or len(unknown) == len(series)):
        raise UserError(
            f"{table.label}: no value of {unknown[0]!r} is known between {days[0]:%Y-%m-%d} and "
            f"{days[-1]:%Y-%m-%d}, the dates of the candles. Give a file that covers them."
        )
    if unknown:
        table.note(f"left out {listed(unknown)}, with no value on the candles' dates.")
    return {name: values for name, values in series.items() if name not in unknown}
