"""Value at risk and expected shortfall of positions on a generator's paths, with stresses.

Paths start from the last date of --data. Losses are positive. tools.book gives all else.
"""

import dataclasses
from pathlib import Path

import pandas as pd

import export
from trainers import cli
from trainers.inputs import announce, data_for, prices_for, refuse_overwriting
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import to_csv, write_text
from zoo.generators.risk import RiskConfig
from zoo.generators.stresses import parse_amounts, parse_table
from zoo.instruments import read_book
from zoo.instruments.contracts import Contracts
from zoo.market.config import DataConfig
from zoo.risk import Assessment, BookConfig, basis


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    model: str = setting("", "The generator's MODEL_DIR.", path=True)
    positions: tuple[str, ...] = setting(
        (),
        "Units held, short if negative, as gas=1000,power=-500, or tables with the columns asset "
        "and quantity (see docs/books.md). All are netted.",
        cumulative=True,
    )
    fx: tuple[str, ...] = setting(
        (),
        "For positions in several currencies, what a unit of each is worth in the currency of the "
        "result: GBP=1.27,USD=1.",
        cumulative=True,
    )
    output: str = setting("", "A CSV file to write the results to as well.", path=True)


def main(tool: ToolConfig, config: RiskConfig, data: DataConfig) -> None:
    if not tool.positions:
        raise UserError("No positions were given. Add --positions=gas=1000, or name a file.")
    files = [item for item in tool.positions if "=" not in item or Path(item).expanduser().exists()]
    pairs = parse_amounts([item for item in tool.positions if item not in files], "positions")
    card, fx = export.read_card(tool.model, kind="generator"), parse_table(tool.fx, "fx")
    refuse_overwriting(tool.output, [*data_for(card, data).sources, *files])
    prices = announce(prices_for([card], data, positions=files))
    Contracts.named(prices, [name for name, _ in pairs], "positions")
    typed = [pd.DataFrame(pairs, columns=["asset", "quantity"])] if pairs else []
    book = read_book([*files, *typed], prices, fx=fx, hints=data, role="positions")
    settings = BookConfig(**config.to_dict())
    result = Assessment(book, prices, settings, generator=export.load(tool.model))
    table, market = result.risk, " (simulated demo market)" * prices.simulated
    deltas = zip(book.contracts.names(prices), result.buckets.delta, strict=True)
    print(
        f"\nUnits held: {', '.join(f'{n} {units:,.10g}' for n, units in deltas if units) or 'none'}"
    )
    print(*basis.of_values(result), *basis.of_risk(result), sep="\n")
    print(f"\nLosses from {book.date:%Y-%m-%d}{market}:")
    cash = dict.fromkeys(table.columns[3:], "{:,.2f}".format)
    print(table.to_string(index=False, formatters=cash, na_rep="-"))
    if tool.output:
        write_text(Path(tool.output).expanduser(), to_csv(table))


if __name__ == "__main__":
    cli.run(main, ToolConfig, RiskConfig, DataConfig)
