"""Scores generators against history: a table, metrics.json and plots."""

import dataclasses
from pathlib import Path

import export
from export.versions import in_use
from trainers import cli
from trainers.driver import read_metrics
from trainers.inputs import announce, prices_for
from trainers.runs import require_writable
from zoo.cards import GeneratorCard
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import plain, write_json
from zoo.generators.config import ScoreConfig
from zoo.market import Curves, Prices
from zoo.market.config import DataConfig
from zoo.market.split import SplitConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    model: tuple[str, ...] = setting(
        (), "The MODEL_DIR of each generator. By default, all in --output_dir.", path=True
    )
    output_dir: str = setting("out", "Results go to its folder 'evaluation'.", path=True)
    train_end: str = setting(
        "", "Test on the rows after this date. By default, after the last that any model saw."
    )


def main(tool: ToolConfig, scoring: ScoreConfig, data: DataConfig) -> None:
    versions = _generators(tool, data)
    cards = [
        GeneratorCard.of(export.read_card(path, kind="generator")) for path in versions.values()
    ]
    if len({(card.assets, card.horizon) for card in cards}) > 1:
        raise UserError("These generators differ in assets or horizon. Name alike ones in --model.")
    prices = announce(prices_for(cards, data))
    test_after = _test_after(tool, prices, cards)
    folder = Path(tool.output_dir).expanduser() / "evaluation"
    require_writable(folder)

    from zoo.generators.scores.evaluation import evaluate
    from zoo.report import curves, generators
    from zoo.report.folder import save_section
    from zoo.report.parts import Table

    results = {}
    for name, version in versions.items():
        metrics = evaluate(export.load(version), prices, test_after=test_after, config=scoring)
        results[name] = plain(metrics)
        results[name]["curves"] = read_metrics(version).get("curves")
    section = (curves if cards[0].months else generators).section(results)
    write_json(
        folder / "metrics.json",
        {"simulated": prices.simulated, "models": versions, "results": results},
    )
    save_section(section, folder)
    tables = [part for part in section.parts if isinstance(part, Table) and "scores" in part.name]
    print("", *tables, *generators.paper_tables(results), section.answer, sep="\n\n")
    print(f"Tables, plots and metrics.json are in {folder}")


def _generators(tool: ToolConfig, data: DataConfig) -> dict[str, Path]:
    if tool.model:
        paths = [export.resolve(folder) for folder in tool.model]
    else:
        cards = {path: export.read_card(path) for path in in_use(tool.output_dir).values()}
        months = {
            path: card.months for path, card in cards.items() if isinstance(card, GeneratorCard)
        }
        # Of a folder with both kinds, those that read the kind of data given.
        paths = [path for path in months if bool(months[path]) == bool(data.curves)] or [*months]
    if not paths:
        raise UserError(f"{tool.output_dir} holds no generator. Train one, or give --model.")
    for label in (lambda path: path.parent.name, lambda path: f"{path.parent.name}/{path.name}"):
        if len(named := {label(path): path for path in paths}) == len(paths):
            return named
    return {str(path): path for path in paths}


def _test_after(tool: ToolConfig, prices: Prices | Curves, cards: list[GeneratorCard]) -> str:
    seen = max(card.train_end or "" for card in cards)
    if seen and not tool.train_end:
        return seen
    chosen = SplitConfig(train_end=tool.train_end).resolve(prices.dates).train_end
    if seen and ((prices.dates > chosen) & (prices.dates <= seen)).any():
        raise UserError(
            f"A model trained up to {seen}, so dates after --train_end={tool.train_end} are no "
            "test of it. Leave --train_end out."
        )
    return f"{chosen:%Y-%m-%d}"


if __name__ == "__main__":
    cli.run(main, ToolConfig, ScoreConfig, DataConfig)
