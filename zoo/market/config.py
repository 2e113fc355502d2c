"""The flags that name market data and say how to read it."""

import dataclasses

from zoo.config import setting
from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.demo import demo_candles, demo_prices
from zoo.market.hints import Hints
from zoo.market.prices import Prices
from zoo.market.reading import read_candles, read_prices
from zoo.market.rolls import RULES


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataConfig(Hints):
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
        choices=("", *RULES),
    )

    def load(self) -> Prices:
        """Reads the files, or gives the demo market if none is named."""
        if self.data:
            return read_prices(
                self.data, columns=self.columns, rolls=self.data_rolls, **self.hints()
            )
        return demo_prices().select(self.columns) if self.columns else demo_prices()


@dataclasses.dataclass(frozen=True, kw_only=True)
class CandleConfig(Hints):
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
        choices=("", *RULES),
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
        "column: one number, or one for each file. At least one period of the series. By default "
        "one period, or three for a series that is monthly or slower.",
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
                **self.hints(),
            )
        if self.fundamentals:
            raise UserError("--fundamentals needs the market that they go with. Add --candles.")
        return demo_candles()
