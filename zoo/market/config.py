"""The flags that name market data and say how to read it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

from zoo.config import setting
from zoo.errors import UserError, renaming
from zoo.market.candles import Candles
from zoo.market.curve_reading import read_curves
from zoo.market.curves import Curves
from zoo.market.demo import demo_candles, demo_curves, demo_prices
from zoo.market.hints import PriceHints, original, unfolded
from zoo.market.prices import Prices
from zoo.market.reading import read_candles, read_prices
from zoo.market.rolls import RULES, parse_rules

DEMO = "demo"
# The files without which each of these settings would have no effect.
_GOES_WITH = {
    "data_rolls": ("data", "curves"),
    "rolls": ("candles",),
    "fundamentals": ("candles",),
    "fundamentals_lag": ("fundamentals",),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class MarketConfig(PriceHints):
    """What prices, curves and candles have in common."""

    accept_data: bool = setting(
        False,
        "Go on although the data looks wrong: a column that has ended, a price like a misprint or "
        "in other units, or a market that is not the model's. A model never remembers this.",
    )

    def remembering(self, flags: Mapping[str, Any], assets: Sequence[str] = ()) -> Self:
        """Fills in what is not given from the `flags` that a model's files were read with."""
        names = [name for name in self.to_dict() if name in flags and name != "accept_data"]
        earlier = type(self)(**{name: flags[name] for name in names})
        if not any([*earlier.files().values(), *self.files().values()]):
            return self
        kept = {
            name: getattr(self, name) or getattr(earlier, name)
            for name in names
            if name not in self.hints()
        }
        # Release 0.1.1 named an asset after the whole of a file name like "ttf (1).csv".
        if kept.get("columns") == () and any(original(name) != name for name in assets):
            kept["columns"] = tuple(assets)
        return dataclasses.replace(self, **kept).inheriting(earlier)

    def check(self, **others: Any) -> None:
        for name, files in _GOES_WITH.items():
            if getattr(self, name, None) and not any(map(self.files().get, files)):
                needed = " or ".join(f"`{file}`" for file in files)
                raise UserError(f"`{name}` goes with {needed}. Name the file, or leave it out.")
        super().check(**others)

    def _reading(self) -> dict[str, Any]:
        """Returns what every reader takes, without the hints for a command's other files."""
        return {"accept_data": self.accept_data, **self.used_by(self.files())}


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataConfig(MarketConfig):
    data: tuple[str, ...] = setting(
        (),
        "Daily prices (CSV, TSV, Excel or Parquet), a column an asset or as a long table. Several "
        "files are joined on their common dates. By default, the simulated demo market.",
        path=True,
    )
    curves: tuple[str, ...] = setting(
        (),
        "Forward curves of monthly contracts, in place of `data`: files or a folder, as a long "
        "table, a column a contract or a rank, or a file a contract. 'demo' gives simulated ones.",
        path=True,
        keywords=(DEMO,),
    )
    columns: tuple[str, ...] = setting((), "Which assets, in which order. By default, all.")
    data_rolls: str = setting(
        "",
        "When the series in `data` move to the next contract: one rule, or one an asset, as in "
        f"gas=monthly,coal=yearly. The rules are {', '.join(RULES)}. By default, where the "
        "contract column changes; without one, jumps like rolls stop the run. For `curves` "
        "with no expiry column, it is the calendar of their expiries.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data and self.curves:
            raise UserError("`curves` takes the place of `data`. Give one of them.")
        if DEMO in self.curves and len(self.curves) > 1:
            raise UserError("`curves=demo` stands alone. Write a file of that name as ./demo.")
        with renaming(rolls="data_rolls"):
            parse_rules(self.data_rolls)

    @property
    def sources(self) -> list[str]:
        """The files that are read, of prices or of curves."""
        return [*self.data, *self.files()["curves"]]

    def files(self) -> dict[str, Any]:
        return {"data": self.data, "curves": unfolded([c for c in self.curves if c != DEMO])}

    def load(self, **others: Any) -> Prices | Curves:
        """Reads the files, or gives the demo market. `others` are the command's other files."""
        self.check(**others)
        if not self.data and self.curves in ((), (DEMO,)):
            demo = demo_curves() if self.curves else demo_prices()
            demo = demo.select(self.columns or demo.assets)
            return dataclasses.replace(demo, accept_data=self.accept_data)
        read = read_curves if self.curves else read_prices
        with renaming(rolls="data_rolls"):
            return read(
                self.sources, columns=self.columns, rolls=self.data_rolls, **self._reading()
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class CandleConfig(MarketConfig):
    candles: str = setting(
        "",
        "Daily open, high, low, close and volume of one market, or its closes alone. By default, "
        "the simulated demo market.",
        path=True,
    )
    rolls: str = setting(
        "",
        "When `candles` moves to the next contract: after an exchange's expiry, on a period's "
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

    def load(self, **others: Any) -> Candles:
        """Reads the files, or gives the demo market. `others` are the command's other files."""
        self.check(**others)
        if not self.candles:
            return dataclasses.replace(demo_candles(), accept_data=self.accept_data)
        with renaming(lag="fundamentals_lag"):
            return read_candles(
                self.candles,
                rolls=self.rolls,
                fundamentals=self.fundamentals,
                lag=self.fundamentals_lag,
                **self._reading(),
            )
