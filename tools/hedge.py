"""Backtests a hedger beside the closed forms or, with --book, gives today's hedge for a book.

python -m tools.hedge --model=OUT/models/hedger --data=prices.csv
python -m tools.hedge --model=OUT/models/hedger --data=prices.csv --book=book.csv --lot_size=720
"""

import dataclasses
import textwrap
from pathlib import Path

import export
from trainers import cli
from trainers.inputs import announce, data_for, prices_for, refuse_overwriting
from trainers.runs import require_writable
from trainers.runtime import ThreadsConfig
from zoo.cards import HedgerCard
from zoo.config import setting
from zoo.errors import UserError, renaming
from zoo.files import to_csv, write_json, write_text
from zoo.hedging import OptionConfig, backtest, hedge_book, read_book
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.implied import implied_for
from zoo.hedging.periods import Date, NoOptionFits, option_life, sale_rows
from zoo.hedging.results import hedging_metrics
from zoo.market import Curves, Prices
from zoo.market.config import DataConfig
from zoo.market.split import parse_date

BOOK_TABLES = ("options", "trades", "risk", "left_out")
OPTIONS_SHOWN = 20


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(ThreadsConfig):
    model: str = setting("", "The hedger's MODEL_DIR.", path=True)
    output_dir: str = setting("out", "Results go to its folder hedging/NAME.", path=True)
    test_start: str = setting(
        "", "First date of sale in a backtest. By default, the last that training saw."
    )
    test_end: str = setting("", "Last date to use. By default the data's last, which is today.")
    book: str = setting(
        "",
        "A table with the columns strike, expiry (a date) and sold or bought, or quantity and side "
        "(see docs/books.md). For an asian, a column average may replace the mean of the fixings "
        "in --data.",
        path=True,
    )
    implied_vol: str = setting(
        "",
        "A table with a date column and a column an asset, of implied volatilities. It adds "
        "baselines. By default, the file that the hedger trained on, if any.",
        path=True,
    )
    position: tuple[float, ...] = setting((), "Units of each instrument held against --book now.")
    holidays: tuple[str, ...] = setting(
        (), "Coming weekdays with no price, as YYYY-MM-DD.", cumulative=True
    )


def main(tool: ToolConfig, option: OptionConfig, data: DataConfig) -> None:
    if not tool.model:
        raise UserError("No hedger was named. Add --model=OUT/models/hedger.")
    if tool.book and (tool.test_start or option != OptionConfig(lot_size=option.lot_size)):
        raise UserError(
            "--test_start, --days, --moneyness, --strike, --later_month and --quantity are for a "
            "backtest. Leave them out with --book."
        )
    if tool.book:
        cli.refuse_flags(
            ["days", "moneyness", "later_month", "quantity"], "the book gives its options' terms"
        )
    if not tool.book and (tool.position or tool.holidays):
        raise UserError("--position and --holidays go with a book of options. Add --book.")
    version = export.resolve(tool.model)
    card = HedgerCard.of(export.read_card(version))
    per_instrument("lot_size", option.lot_size, card.instruments)
    last = parse_date("test_end", tool.test_end) if tool.test_end else None
    prices = announce(prices_for([card], data, last, book=tool.book, implied_vol=tool.implied_vol))
    folder = Path(tool.output_dir).expanduser() / "hedging" / version.parent.name
    if not tool.book:
        _backtest(tool, option, data, version, card, prices, folder)
    elif isinstance(prices, Prices):
        _hedge_book(tool, option, data, version, card, prices, folder)
    else:
        raise UserError("This hedger is for delivery months. Use tools.book with --hedger.")
    print(f"\nThe results{' on the simulated demo market' * prices.simulated} are in {folder}")


def _backtest(
    tool: ToolConfig,
    option: OptionConfig,
    data: DataConfig,
    version: Path,
    card: HedgerCard,
    prices: Prices | Curves,
    folder: Path,
) -> None:
    implied_vol = implied_for(card, tool.implied_vol, data)
    with renaming(first="test_start"):
        first = _first_sale(tool, card, prices, option)
    require_writable(folder)

    from zoo.report import hedging
    from zoo.report.folder import save_section

    hedger = export.load(version)
    result = backtest(hedger, prices, first, option=option, implied_vol=implied_vol)
    metrics = hedging_metrics(hedger.card, [result])
    section = hedging.section(metrics)
    write_json(
        folder / "metrics.json", {"simulated": prices.simulated, "model": version, **metrics}
    )
    write_text(folder / "errors.csv", to_csv(result.errors.reset_index()))
    write_text(folder / "hedges.csv", to_csv(result.hedges))
    save_section(section, folder)
    print(f"\n{section.parts[0]}\n\n{textwrap.fill(section.answer, 100)}")


def _first_sale(
    tool: ToolConfig, card: HedgerCard, prices: Prices | Curves, option: OptionConfig
) -> Date:
    days = option_life(card, option)
    first = parse_date("test_start", tool.test_start) if tool.test_start else None
    try:
        sale_rows(card, prices, first, days)
    except NoOptionFits:
        if first:
            raise
        first = prices.dates[0]
        sale_rows(card, prices, first, days)
        print("No option fits after the training period, so this backtest is in sample.")
    return first


def _hedge_book(
    tool: ToolConfig,
    option: OptionConfig,
    data: DataConfig,
    version: Path,
    card: HedgerCard,
    prices: Prices,
    folder: Path,
) -> None:
    Contract.from_card(card).position(tool.position)
    book = read_book(tool.book, card, prices, holidays=tool.holidays, hints=data)
    is_quoted = "implied_vol" in book and not book["implied_vol"].hasnans and not tool.implied_vol
    implied_vol = None if is_quoted else implied_for(card, tool.implied_vol, data)
    for name in BOOK_TABLES:
        refuse_overwriting(
            folder / f"{name}.csv", [tool.book, tool.implied_vol, *data_for(card, data).data]
        )
    require_writable(folder)
    result = hedge_book(
        export.load(version),
        prices,
        book,
        position=tool.position,
        lot_size=option.lot_size,
        implied_vol=implied_vol,
    )
    labels = {"date": result.date, "simulated": prices.simulated}
    for name in BOOK_TABLES:
        write_text(folder / f"{name}.csv", to_csv(getattr(result, name).assign(**labels)))
    style = {"index": False, "float_format": "{:,.4f}".format, "na_rep": "-"}
    print(
        f"\nOptions on {result.date:%Y-%m-%d}. The premium and the hedge are for one option sold.",
        result.options.to_string(max_rows=OPTIONS_SHOWN, **style),
        f"\nThe book's premium is {result.premium:,.2f}. Its net hedge, in units:",
        result.trades.to_string(**style),
        sep="\n",
    )
    if len(result.left_out):
        print("\nLeft out:", result.left_out.to_string(max_rows=OPTIONS_SHOWN, **style), sep="\n")
    if len(result.risk):
        level = f"{100 * card.cvar_level:g}%"
        print(f"\nRisk over one day, in money, at {level}, from the last 250 daily moves:")
        print(result.risk.to_string(**style))


if __name__ == "__main__":
    cli.run(main, ToolConfig, OptionConfig, DataConfig)
