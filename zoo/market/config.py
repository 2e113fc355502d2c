"""The flags that name market data and say how to read it."""

import dataclasses
from typing import Any

from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.demo import demo_candles, demo_prices
from zoo.market.prices import Prices
from zoo.market.reading import read_candles, read_prices

ROLL_RULES = ("nymex_ng", "ice_nbp", "ice_ttf", "monthly", "quarterly", "none")


@dataclasses.dataclass(frozen=True, kw_only=True)
class FileConfig(Config):
    """How to read files that leave it open. All inputs share these flags."""

    sheet: tuple[str, ...] = setting(
        (),
        "Sheet to read, where a workbook has several with data. Like --column, --date_order, "
        "--decimal and --encoding it holds for every file, unless written FILE::VALUE, where FILE "
        "is a file's name or data, candles or fundamentals: --sheet=data::Curve,candles::NBP.",
    )
    column: tuple[str, ...] = setting(
        (), "Column that holds the close, where it has none of the usual names."
    )
    date_order: tuple[str, ...] = setting(
        (), "dmy, mdy or ymd, for a file whose dates read more than one way, such as 01/02/2020."
    )
    decimal: tuple[str, ...] = setting(
        (), "point or comma: the decimal mark of a file whose numbers read both ways, like 1,234."
    )
    encoding: tuple[str, ...] = setting(
        (), "Encoding of text files that are not UTF-8, such as cp1252 or utf-16."
    )

    def _hints(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(FileConfig)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataConfig(FileConfig):
    data: tuple[str, ...] = setting(
        (),
        "Daily prices (CSV, TSV, Excel or Parquet), a column an asset or as a long table. Several "
        "files are joined on their common dates. By default, the simulated demo market.",
        path=True,
    )
    columns: tuple[str, ...] = setting((), "Which assets, in which order. By default, all.")
    data_rolls: str = setting(
        "",
        "When the series in --data move to the next contract. By default, where the contract "
        "column changes, or else never.",
        choices=("", *ROLL_RULES),
    )

    def load(self) -> Prices:
        """Reads the files, or gives the demo market if none is named."""
        if self.data:
            return read_prices(
                self.data, columns=self.columns, rolls=self.data_rolls, **self._hints()
            )
        return demo_prices().select(self.columns) if self.columns else demo_prices()


@dataclasses.dataclass(frozen=True, kw_only=True)
class CandleConfig(FileConfig):
    candles: str = setting(
        "",
        "Daily open, high, low, close and volume of one market, or its closes alone. By default, "
        "the simulated demo market.",
        path=True,
    )
    rolls: str = setting(
        "",
        "When --candles moves to the next contract: after an exchange's expiry, on a period's "
        "first row, or never. Needed unless the file has a contract column.",
        choices=("", *ROLL_RULES),
    )
    fundamentals: tuple[str, ...] = setting(
        (),
        "Files of dated series, such as demand or storage. A value is known from the day after "
        "the date in its 'published' column.",
        path=True,
    )
    fundamentals_lag: tuple[int, ...] = setting(
        (),
        "Days from a value's date to its publication, for fundamentals with no 'published' "
        "column: one number, or one for each file. At least one period of the series, which is "
        "the default.",
        minimum=1,
        maximum=3660,
    )

    def load(self) -> Candles:
        """Reads the files, or gives the demo market if none is named."""
        if self.candles:
            return read_candles(
                self.candles,
                rolls=self.rolls,
                fundamentals=self.fundamentals,
                lag=self.fundamentals_lag,
                **self._hints(),
            )
        if self.fundamentals:
            raise UserError("--fundamentals needs the market that they go with. Add --candles.")
        return demo_candles()
