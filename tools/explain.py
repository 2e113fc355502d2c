"""Shows which features a trading ensemble relies on, and how its agents' holdings differ.

It reads the model.keras that training left in OUT/runs, since the export shows only the vote.

    python -m tools.explain --model=out/models/dqn --candles=gas.csv
"""

import dataclasses
import textwrap
from pathlib import Path
from typing import Any

import pandas as pd

import export
from trainers import cli, dqn, flags, runs
from trainers.inputs import announce, candles_for
from trainers.runtime import ThreadsConfig, pin_threads
from zoo.config import setting
from zoo.errors import UserError
from zoo.files import to_csv, write_text
from zoo.market.config import CandleConfig
from zoo.market.split import parse_date
from zoo.trading.scoring import traded_period


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExplainConfig(ThreadsConfig):
    model: str = setting("", "A trader: OUT/models/NAME, or one version of it.", path=True)
    train: tuple[str, ...] = setting(
        (), "In place of --model: flagfiles with which trainers.dqn first trains one on --candles."
    )
    first: str = setting(
        "", "First date to explain. By default the day after training, if the data goes further."
    )
    last: str = setting("", "Last date to explain. By default the data's.")
    days: int = setting(
        300, "Evenly spread days on which SHAP values are computed.", minimum=2, maximum=25_000
    )
    seed: int = setting(0, "Seed of SHAP's sampling.", minimum=0)
    output_dir: str = setting(
        "", "Where the tables and plots go. By default OUT/runs/NAME/VERSION/explain.", path=True
    )


def main(config: ExplainConfig, data: CandleConfig) -> None:
    if bool(config.model) == bool(config.train):
        raise UserError("Name the trader to explain with --model=OUT/models/NAME, or give --train.")
    version, data = _train(config, data) if config.train else (export.resolve(config.model), data)
    card = export.read_card(version, kind="trader")
    saved = runs.run_folder(version) / "model.keras"
    if not saved.is_file():
        raise UserError(f"{saved} is missing. Use the output folder that trainers.dqn wrote.")
    candles = announce(candles_for([card], data))
    trained_to = pd.Timestamp(card.train_end)
    last = parse_date("last", config.last) if config.last else candles.dates[-1]
    unseen = trained_to + pd.Timedelta(days=1) if last > trained_to else None
    first = parse_date("first", config.first) if config.first else unseen
    _, rows = traded_period(card, candles, first, last)
    folder = Path(config.output_dir).expanduser() if config.output_dir else saved.parent / "explain"
    runs.require_writable(folder)

    from zoo.report.folder import save_section
    from zoo.report.trading_explained import section
    from zoo.trading.attribution import explain
    from zoo.trading.trader import Trader

    trader = export.load_keras(saved)
    assert isinstance(trader, Trader)
    found = explain(trader, candles, first, last, days=config.days, seed=config.seed)
    sample = "out of sample" if candles.dates[rows[0]] > trained_to else "with training dates"
    result = section(found, sample=sample + ", simulated" * candles.simulated)
    save_section(result, folder)
    for name in ("shap", "holdings"):
        write_text(folder / f"{name}.csv", to_csv(found[name].reset_index()))
    print(textwrap.fill(result.answer, 100), *result.parts[:2], sep="\n\n")
    print(f"Tables and plots are in {folder}")


def _train(config: ExplainConfig, data: CandleConfig) -> tuple[Path, CandleConfig]:
    """Returns the new version, and the flagfiles' data flags with this command's laid over them."""
    own = flags.to_flagfile([data, ThreadsConfig(threads=config.threads)]).splitlines()
    defaults = flags.to_flagfile([CandleConfig(), ThreadsConfig()]).splitlines()
    arguments = [f"--flagfile={name}" for name in config.train]
    arguments += [line for line in own if line not in defaults]
    parsed: list[Any] = flags.parse(arguments, [("", kind) for kind in dqn.CONFIGS])
    trader, data, split, run, pretrain = parsed
    pin_threads(run.threads)
    version = dqn.train(
        trader, data, split, run, data.load(), pretrain=pretrain, show_progress=True
    )
    print(f"Exported {version}")
    return version, data


if __name__ == "__main__":
    cli.run(main, ExplainConfig, CandleConfig)
