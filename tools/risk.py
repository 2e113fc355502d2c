"""Value at risk and expected shortfall of forward positions, in cash, with stress scenarios.

Paths start from the last date of --data. Losses are positive.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import export
from trainers import cli
from trainers.inputs import announce, data_for, prices_for, refuse_overwriting
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import to_csv, write_text
from zoo.generators.risk import RiskConfig, measure_risk, parse_pairs
from zoo.instruments import read_positions
from zoo.market.config import DataConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    model: str = setting("", "The generator's MODEL_DIR.", path=True)
    positions: tuple[str, ...] = setting(
        (),
        "Units held, short if negative, as gas=1000,power=-500, or tables with the columns asset "
        "and quantity (see docs/risk.md). All are netted.",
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
    pairs = _amounts([item for item in tool.positions if item not in files], "positions")
    rates = _amounts(tool.fx, "fx")
    if len(dict(rates)) < len(set(rates)):
        raise UserError("--fx gives a currency two rates. Keep one.")
    card = export.read_card(tool.model, kind="generator")
    refuse_overwriting(tool.output, [*data_for(card, data).data, *files])
    prices = announce(prices_for([card], data, positions=files))
    prices.select([asset for asset, _ in pairs])
    typed = [pd.DataFrame(pairs, columns=["asset", "quantity"])] if pairs else []
    positions = read_positions([*files, *typed], prices, fx=dict(rates), hints=data)
    table = measure_risk(export.load(tool.model), prices, positions.held, config)
    held = [f"{asset} {units:,.10g}" for asset, units in sorted(positions.held.items()) if units]
    print(
        *positions.notes,
        f"\nGain for each unit that a price rises: {', '.join(held) or 'none'}",
        sep="\n",
    )
    money = positions.currency or "the money of the prices"
    market = " (simulated demo market)" * prices.simulated
    print(f"Losses in {money}, from {prices.dates[-1]:%Y-%m-%d}{market}:")
    cash = dict.fromkeys(table.columns[3:], "{:,.2f}".format)
    print(table.to_string(index=False, formatters=cash, na_rep="-"))
    if tool.output:
        write_text(Path(tool.output).expanduser(), to_csv(table))


def _amounts(pairs: Sequence[str], flag: str) -> list[tuple[str, float]]:
    parsed = parse_pairs(pairs, flag)
    if any(in_percent for *_, in_percent in parsed):
        raise UserError(f"--{flag} takes plain numbers, not percentages.")
    return [(name, number) for name, number, _ in parsed]


if __name__ == "__main__":
    cli.run(main, ToolConfig, RiskConfig, DataConfig)
