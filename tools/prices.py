"""Prints the table read from --data, --curves or --candles as CSV, oldest row first.

What was read, dropped and noticed goes to standard error. With none of them it prints the
simulated demo market, which makes a sample file.

    python -m tools.prices --data=prices.xlsx --columns=gas,power
    python -m tools.prices --curves=settlements.csv --data_rolls=nymex_ng
    python -m tools.prices --candles=gas.csv --rolls=nymex_ng --adjusted
"""

import dataclasses
import sys

import numpy as np
import pandas as pd

from trainers import cli
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import asset_columns, to_csv
from zoo.market import Candles, Curves, Prices
from zoo.market.config import CandleConfig, DataConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class PrintConfig(Config):
    adjusted: bool = setting(
        False,
        "Shift earlier prices across rolls, to end on the last true price: --data by ratios "
        "(by differences for an asset that reaches zero) and --candles by differences.",
    )
    demo: str = setting(
        "prices",
        "What to print when no file is named.",
        choices=("prices", "candles", "fundamentals"),
    )


def price_table(prices: Prices | Curves, *, adjusted: bool) -> pd.DataFrame:
    if isinstance(prices, Curves):
        if adjusted:
            raise UserError("--adjusted is for series that roll, and curves do not. Leave it out.")
        return prices.to_frame().astype({"delivery": str}).set_index("date")
    if not adjusted:
        return prices.levels
    history = prices.history(len(prices), prices.return_kinds())[0]
    return _rounded(pd.DataFrame(history, prices.dates, prices.assets))


def candle_table(candles: Candles, *, adjusted: bool) -> pd.DataFrame:
    """Returns the bars. Unadjusted, they carry their rolls in a form that the reader takes back."""
    if adjusted:
        return _rounded(candles.adjusted())
    if not candles.rolls.any():
        return candles.bars
    previous_close = _rounded(candles.bars.close.shift() + candles.gaps)
    return candles.bars.assign(contract=candles.rolls.cumsum() + 1, previous_close=previous_close)


def _rounded(values: pd.DataFrame) -> pd.DataFrame:
    """Drops the last digits, which are only the noise of adding floats."""
    return values.map(lambda value: np.float64(f"{value:.12g}"))


def main(data: DataConfig, trading: CandleConfig, config: PrintConfig) -> None:
    wants_prices, wants_candles = data.data or data.curves, trading.candles or trading.fundamentals
    if wants_prices and wants_candles:
        raise UserError("This prints one table. Give one of --data, --curves and --candles.")
    if config.demo != "prices" and (wants_prices or wants_candles):
        raise UserError("--demo prints the demo market. Leave it out to print a file.")
    if wants_candles or config.demo != "prices":
        if data.data_rolls or data.columns:
            raise UserError(
                "--columns and --data_rolls go with --data. Use --price_column and --rolls."
            )
        candles = trading.load()
        notes, table = candles.notes, candle_table(candles, adjusted=config.adjusted)
        if trading.fundamentals:
            table = pd.concat([table, candles.fundamentals], axis=1)
        elif config.demo == "fundamentals":
            table = candles.fundamentals
    else:
        trading.check(**data.files())
        prices = data.load()
        notes, table = prices.notes, price_table(prices, adjusted=config.adjusted)
    cli.say(*notes)
    table = table.set_axis(asset_columns(list(table), ["date"]), axis=1)
    sys.stdout.buffer.write(to_csv(table.reset_index()).encode())


if __name__ == "__main__":
    cli.run(main, DataConfig, CandleConfig, PrintConfig)
