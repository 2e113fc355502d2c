"""A whole book on one date: its value, Greeks, hedges, VaR, and why its value changed.

python -m tools.book
python -m tools.book --book=book.csv --curves=curves.csv --options=settlements.csv --rate=0.04

With no files it runs a demo book on the simulated demo market. docs/books.md has the columns.
"""

import dataclasses
import textwrap
from pathlib import Path

import pandas as pd

import export
from trainers import cli
from trainers.inputs import announce, data_for
from trainers.runs import require_writable
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import to_csv, write_json, write_text
from zoo.generators.stresses import parse_period, parse_table
from zoo.instruments import Book, read_book, read_implied_vol, read_settlements
from zoo.instruments.contracts import up_to
from zoo.market import Curves
from zoo.market.config import DEMO, DataConfig
from zoo.risk import Assessment, BookConfig, demo_book
from zoo.risk.backtest import Backtest
from zoo.tables.files import Source

TABLES = ("rows", "months", "buckets", "risk", "explain")
FILES = (
    *(f"{name}.csv" for name in (*TABLES, "left_out", "hedged_risk", "backtest")),
    "backtest.json",
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    book: str = setting("", "The trades: a table as a trading system exports it.", path=True)
    date: str = setting("", "The day to report on. By default the data's last.")
    options: str = setting(
        "",
        "Option settlements, with the columns date, asset, delivery, expiry, type, strike and "
        "price. They give the volatility of each option that has none in the book.",
        path=True,
    )
    implied_vol: str = setting(
        "",
        "A history of at-the-money volatilities for about a month: a date column, and a column an "
        "asset. Volatilities then move in the VaR, and those from history are scaled to it.",
        path=True,
    )
    previous_book: str = setting(
        "", "The book of the day before, to explain changes in its own volatilities.", path=True
    )
    fx: tuple[str, ...] = setting(
        (),
        "For a book in several currencies, what a unit of each is worth in the currency of the "
        "result: GBP=1.27,USD=1.",
        cumulative=True,
    )
    holidays: tuple[str, ...] = setting(
        (), "Coming weekdays with no price, as YYYY-MM-DD.", cumulative=True
    )
    generator: str = setting(
        "", "A generator's MODEL_DIR, for the scenarios. By default, filtered history.", path=True
    )
    hedger: str = setting(
        "",
        "A hedger's MODEL_DIR. Its value and delta go beside the formula's, where it has any.",
        path=True,
    )
    backtest: str = setting("", "Dates on which to test the 1-day 99% VaR, as FIRST:LAST.")
    name: str = setting("", "The book's folder. By default its file's name, less the ending.")
    output_dir: str = setting("out", "Results go to its folder books/NAME/DATE.", path=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name.startswith(".") or set(self.name) & set("/\\:"):
            raise UserError("`name` becomes a folder. Use no '/', '\\' or ':', and no '.' first.")

    def files(self) -> dict[str, str]:
        return {
            name: getattr(self, name)
            for name in ("book", "options", "implied_vol", "previous_book")
        }


def main(tool: ToolConfig, config: BookConfig, data: DataConfig) -> None:
    period = parse_period(tool.backtest, "backtest") if tool.backtest else None
    if tool.generator:
        data = data_for(export.read_card(tool.generator, kind="generator"), data)
    if tool.hedger:
        hedger = export.read_card(tool.hedger, kind="hedger")
        # The book may hold more assets than the hedger knows, so its files are only a default.
        data = data if data.data or data.curves else data_for(hedger, data)
    if not (tool.generator or tool.hedger or data.data or data.curves):
        if tool.book:
            raise UserError(
                "No prices were given. Add --curves=FILE or --data=FILE, or --curves=demo."
            )
        data = dataclasses.replace(data, curves=(DEMO,))
    market = announce(data.load(**tool.files()))
    source: Source = tool.book
    if not tool.book:
        known = up_to(market, tool.date or None)
        if not (isinstance(known, Curves) and known.simulated) or data.columns:
            raise UserError("No trades were given. Add --book=FILE.")
        source = demo_book(known)

    def read(trades: Source, date: pd.Timestamp | str | None, role: str) -> Book:
        fx = parse_table(tool.fx, "fx")
        return read_book(
            trades, market, date=date, fx=fx, holidays=tool.holidays, hints=data, role=role
        )

    book = read(source, tool.date or None, "book")
    before = market.dates[max(market.dates.get_loc(book.date) - 1, 0)]
    name = tool.name or Path(tool.book).stem.lstrip(".") or DEMO
    folder = Path(tool.output_dir).expanduser() / "books" / name / f"{book.date:%Y-%m-%d}"
    for file in filter(None, [*tool.files().values(), *data.sources]):
        if Path(file).expanduser().resolve() in [(folder / one).resolve() for one in FILES]:
            raise UserError(f"This run would write over {file}, which it reads. Move that file.")
    require_writable(folder.parent)
    result = Assessment(
        book,
        market,
        config,
        settlements=read_settlements(tool.options, market, hints=data) if tool.options else None,
        implied_vol=read_implied_vol(tool.implied_vol, market.assets, hints=data)
        if tool.implied_vol
        else None,
        previous=read(tool.previous_book, before, "previous_book") if tool.previous_book else None,
        generator=export.load(tool.generator) if tool.generator else None,
        hedger=export.load(tool.hedger) if tool.hedger else None,
    )
    _report(name, result, result.backtest(*period) if period else None, folder)
    if isinstance(source, pd.DataFrame):
        write_text(folder / "demo_book.csv", to_csv(source))


def _report(name: str, result: Assessment, tested: Backtest | None, folder: Path) -> None:
    """Writes nothing until all is known, and leaves nothing of an earlier run of that date."""
    from zoo.report.book import page_of

    tables = {table: getattr(result, table) for table in TABLES} | {
        "left_out": result.book.left_out
    }
    if result.config.instruments:
        tables["hedged_risk"] = result.hedged_risk
    page = page_of(name, result, tested)
    texts = {f"{table}.csv": to_csv(frame) for table, frame in tables.items()}
    texts["report.html"] = page.html()
    for file in FILES:
        (folder / file).unlink(missing_ok=True)
    for file, text in texts.items():
        write_text(folder / file, text)
    if tested:
        write_text(folder / "backtest.csv", to_csv(tested.days))
        write_json(folder / "backtest.json", tested.summary())
    print(f"\n{name}, {page.date}{' (simulated demo market)' * page.simulated}")
    print(*(f"  {label:<24}{figure:>16}" for label, figure in page.figures.items()), sep="\n")
    answers = [f"{section.title} {section.answer}" for section in page.sections]
    for text in (*answers, " ".join(page.notes)):
        print(f"\n{textwrap.fill(text, 100)}")
    print(f"\nThe page is {folder / 'report.html'}, with the tables beside it.")


if __name__ == "__main__":
    cli.run(main, ToolConfig, BookConfig, DataConfig)
