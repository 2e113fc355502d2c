"""Reading prices and candles."""

import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd

from zoo.market.candles import BAR_COLUMNS, Candles
from zoo.market.prices import Prices


def read_prices(source: Any, *, columns: Any = (), **hints: Any) -> Prices:
    if not isinstance(source, pd.DataFrame):
        paths = source if isinstance(source, list | tuple) else [source]
        tables = [pd.read_csv(path, index_col="date", parse_dates=True) for path in paths]
        source = pd.concat(tables, axis=1, join="inner")
    prices = Prices.from_levels(source)
    return dataclasses.replace(prices.select(columns or prices.assets))


def read_candles(source: Any, **hints: Any) -> Candles:
    table = pd.read_csv(source, index_col="date", parse_dates=True)
    rolls = table.contract != table.contract.shift().bfill()
    gaps = (table.previous_close - table.close.shift()).where(rolls, 0.0)
    return Candles(table[list(BAR_COLUMNS)], gaps, rolls, table[[]], name=Path(source).stem)
