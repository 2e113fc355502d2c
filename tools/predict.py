"""From a price file to a model's answer, as CSV: paths, a hedge or today's position.

The model runs here, or behind --server. The first column is the date that the answer is based on.
"""

import dataclasses
import sys
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from export import read_card, versions
from export.client import TIMEOUT, connect
from export.prediction import check_terms, predict_in_pieces
from trainers import cli
from trainers.inputs import market_for
from zoo.cards import Card, TraderCard
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import to_csv
from zoo.generators.config import SampleConfig
from zoo.market.config import CandleConfig, DataConfig
from zoo.market.split import optional_date

_STALE_DAYS = 7


@dataclasses.dataclass(frozen=True, kw_only=True)
class PredictConfig(Config):
    model: str = setting("", "MODEL_DIR. With --server, only its cards are read.", path=True)
    server: str = setting(
        "", "http://HOST:8501 for REST, or grpc://HOST:8500. By default the model runs here."
    )
    timeout: float = setting(TIMEOUT, "Seconds to wait for each reply.", minimum=0.001, maximum=1e6)
    date: str = setting("", "Answer as of the last row up to this date, as YYYY-MM-DD.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class TermsConfig(SampleConfig):
    strike: tuple[float, ...] = setting((), "Hedger: one or more. By default, at the money.")
    days_left: tuple[int, ...] = setting(
        (),
        "Hedger: steps to expiry, for all strikes or for each. By default, its horizon.",
        minimum=1,
        maximum=2**31 - 1,
    )
    position: tuple[float, ...] = setting(
        (), "Held now. Hedger: units of each instrument. Trader: -1, 0 or 1. By default, none."
    )
    average: float | None = setting(
        None, "Asian hedger: the mean of the fixings so far. By default, taken from --data."
    )
    implied_vol: float | None = setting(
        None, "Hedger trained with it: today's implied volatility, as a fraction a year."
    )
    delivery: str = setting(
        "", "Hedger of curves: the delivery month. By default, the first that outlasts the option."
    )
    open: float | None = setting(
        None,
        "Trader: today's open, when every row of --candles is a completed day. By default the "
        "last row is today, and only its open is read.",
    )
    previous_close: float | None = setting(
        None,
        "Trader, with `open`: where today's contract closed on the last row. Asked for when today "
        "may start a new contract.",
    )

    def given(self, card: Card) -> dict[str, Any]:
        defaults = TermsConfig().to_dict()
        terms = {name: value for name, value in self.to_dict().items() if value != defaults[name]}
        check_terms(card, terms)
        if len({len(self.strike), len(self.days_left)} - {0, 1}) > 1:
            raise UserError("--days_left takes one value, or one for each --strike.")
        if isinstance(card, TraderCard) and self.position:
            if len(self.position) > 1:
                raise UserError("A trader holds one --position: -1, 0 or 1.")
            terms["position"] = self.position[0]
        return terms


def main(
    config: PredictConfig, terms: TermsConfig, data: DataConfig, candles: CandleConfig
) -> None:
    if not config.model:
        raise UserError("Name the model with --model=OUT/models/NAME.")
    if not config.server:
        cli.refuse_flags({"timeout"}, "it goes with --server")
    # A server may be on another version than this folder, so it is asked before any card is read.
    remote = connect(config.model, config.server, timeout=config.timeout) if config.server else None
    folder = remote.path if remote else versions.resolve(config.model)
    card = read_card(folder)
    asked = terms.given(card)
    market = market_for([card], data, candles, optional_date("date", config.date))
    model = remote or connect(folder)
    for number, piece in enumerate(predict_in_pieces(model, market, **asked)):
        if number == 0:
            sys.stdout.buffer.write(to_csv(piece.head(0)).encode())
        _write_rows(piece)

    as_of = market.dates[-1]
    source = "the simulated demo market" if market.simulated else "prices"
    cli.say(
        *market.notes,
        f"Version {model.path.name} of {model.path.parent.name} answered"
        f"{f' at {config.server}' if remote else ''}, from {source} up to {as_of:%Y-%m-%d}.",
    )
    age = (pd.Timestamp.today() - as_of).days
    if age > _STALE_DAYS and not (market.simulated or config.date):
        cli.say(f"warning: that date is {age:,} days ago, so this is not today's answer.")


def _write_rows(piece: pd.DataFrame) -> None:
    # Arrow writes millions of rows about ten times faster than pandas.
    dates, *numbers = (pa.array(column) for _, column in piece.items())
    table = pa.table([dates.cast(pa.date32()), *numbers], names=list(piece.columns))
    pyarrow.csv.write_csv(table, sys.stdout.buffer, pyarrow.csv.WriteOptions(include_header=False))


if __name__ == "__main__":
    cli.run(main, PredictConfig, TermsConfig, DataConfig, CandleConfig)
