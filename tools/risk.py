"""Value at risk and expected shortfall of forward positions, in cash, with stress scenarios.

Paths start from the last date of --data. Losses are positive.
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
from zoo.generators.risk import RiskConfig, measure_risk, parse_pairs
from zoo.market.config import DataConfig
from zoo.market.records import read_records


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    model: str = setting("", "The generator's MODEL_DIR.", path=True)
    positions: tuple[str, ...] = setting(
        (),
        "Units held, short if negative, as gas=1000,power=-500. Or a table with columns asset, "
        "quantity and, for lot sizes or exchange rates, multiplier. Rows of one asset are netted.",
    )
    output: str = setting("", "A CSV file to write the results to as well.", path=True)


def main(tool: ToolConfig, config: RiskConfig, data: DataConfig) -> None:
    positions = _positions(tool.positions, data)
    card = export.read_card(tool.model, kind="generator")
    refuse_overwriting(tool.output, [*data_for(card, data).data, *tool.positions])
    prices = announce(prices_for([card], data))
    prices.select(list(positions))
    table = measure_risk(export.load(tool.model), prices, positions, config)
    market = " (simulated demo market)" * prices.simulated
    print(f"\nLosses in the money of the prices, from {prices.dates[-1]:%Y-%m-%d}{market}:")
    cash = dict.fromkeys(table.columns[3:], "{:,.2f}".format)
    print(table.to_string(index=False, formatters=cash, na_rep="-"))
    if tool.output:
        write_text(Path(tool.output).expanduser(), to_csv(table))


def _positions(given: tuple[str, ...], data: DataConfig) -> dict[str, float]:
    if not given:
        raise UserError("No positions were given. Add --positions=gas=1000, or name a file.")
    if len(given) == 1 and ("=" not in given[0] or Path(given[0]).is_file()):
        book = read_records(
            given[0],
            text=["asset"],
            numbers=["quantity", "multiplier"],
            optional=["multiplier"],
            hints=data,
            role="positions",
        )
        held = book.set_index("asset").prod(axis=1)  # An empty multiplier counts as 1.
    else:
        pairs = parse_pairs(given, "--positions")
        if any(in_percent for *_, in_percent in pairs):
            raise UserError("--positions takes units held, not percentages.")
        held = pd.Series([units for _, units, _ in pairs], [asset for asset, *_ in pairs])
    return held.groupby(level=0, sort=False).sum().to_dict()


if __name__ == "__main__":
    cli.run(main, ToolConfig, RiskConfig, DataConfig)
