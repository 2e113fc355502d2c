"""Compares versions of a model, chooses the one in use, and rolls back.

With --model alone it lists the versions and the log. Once a version is promoted, training again
changes nothing that is served or loaded from OUT/models/NAME.
"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

import export
from export import promotion, versions
from trainers import cli, flags
from trainers.inputs import market_for
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.market.config import CandleConfig, DataConfig

if TYPE_CHECKING:
    from export.comparison import Comparison


@dataclasses.dataclass(frozen=True, kw_only=True)
class PromoteConfig(Config):
    model: str = setting("", "OUT/models/NAME.", path=True)
    version: int = setting(
        0, "Put this version in use. In a comparison: the candidate, by default the newest."
    )
    compare: bool = setting(
        False, "Score the candidate and the incumbent on dates that neither saw. Change nothing."
    )
    if_better: bool = setting(
        False,
        "Compare, and promote the candidate if it is better beyond the 95% interval. Otherwise "
        "promote the incumbent.",
    )
    against: int = setting(
        0,
        "The incumbent. By default the version in use or, if that is the candidate, the one "
        "before it.",
    )
    rollback: bool = setting(False, "Return to the version that was in use before this one.")
    reason: str = setting("", "Why, for the log.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.model:
            raise UserError("Name the model with --model=OUT/models/NAME.")
        if self.compare + self.if_better + self.rollback > 1 or (self.rollback and self.version):
            raise UserError(
                "Give one of --compare, --if_better and --rollback, or --version alone."
            )
        if self.against and not (self.compare or self.if_better):
            raise UserError("--against belongs to a comparison. Add --compare or --if_better.")


def main(config: PromoteConfig, data: DataConfig, candles: CandleConfig) -> None:
    if not (config.compare or config.if_better):
        cli.refuse_flags(flags.names(data, candles), "only --compare and --if_better read data")
    if config.compare or not (config.if_better or config.rollback or config.version):
        cli.refuse_flags({"reason"}, "nothing is promoted, so nothing is logged")
    base = promotion.model_base(config.model)
    if config.compare or config.if_better:
        _compare(base, config, data, candles)
    elif config.rollback:
        promotion.roll_back(base, reason=config.reason)
    elif config.version:
        promotion.promote(base, config.version, reason=config.reason)
    else:
        _list(base)
    used, promoted = export.resolve(base), versions.promoted_version(base) is not None
    how = "promoted" if promoted else "the newest, until one is promoted"
    print(f"In use: version {used.name} of {base.name} ({how}).")


def _compare(base: Path, config: PromoteConfig, data: DataConfig, candles: CandleConfig) -> None:
    from export.comparison import compare, first_unseen

    new, old = _rivals(base, config)
    folders = [promotion.version_folder(base, version) for version in (new, old)]
    cards = [export.read_card(folder) for folder in folders]
    market = market_for(cards, data, candles)
    cli.say(*market.notes)
    first_unseen(cards[0], cards[1], market.dates)
    result = compare(export.load(folders[0]), export.load(folders[1]), market)
    print(_describe(result, new, old))
    if config.if_better:
        record = {"versions": [new, old], "data_hash": market.digest(), **vars(result)}
        chosen = new if result.winner == "candidate" else old
        promotion.promote(base, chosen, reason=config.reason, comparison=record)


def _rivals(base: Path, config: PromoteConfig) -> tuple[int, int]:
    present = versions.list_versions(base)
    new = config.version or present[-1]
    old = config.against or int(export.resolve(base).name)
    if old == new and not config.against:
        if config.if_better and versions.promoted_version(base) == new:
            raise UserError(f"Version {new} is promoted already. Train another, or give --against.")
        old = max((version for version in present if version < new), default=new)
    if old == new:
        raise UserError(f"Version {new} has no rival. Train another, or name one in --against.")
    return new, old


def _describe(result: "Comparison", new: int, old: int) -> str:
    bounds = "too few dates for an interval"
    if result.interval:
        bounds = f"95% interval {result.interval[0]:+.4g} to {result.interval[1]:+.4g}"
    winner = {"candidate": new, "incumbent": old}.get(result.winner or "")
    return (
        f"{result.measure}, on {result.count:,} dates from {result.first:%Y-%m-%d} to "
        f"{result.last:%Y-%m-%d}:\n"
        f"  version {new} (candidate)  {result.candidate:.4g}\n"
        f"  version {old} (incumbent)  {result.incumbent:.4g}\n"
        f"  candidate's gain  {result.gain:+.4g} ({bounds})\n"
        + (f"Version {winner} is better." if winner else "These dates do not tell them apart.")
    )


def _list(base: Path) -> None:
    rows = []
    for version in versions.list_versions(base):
        card = export.read_card(base / str(version))
        score = card.headline
        facts = {
            key: getattr(card, key) or "-" for key in ("trainer", "train_end", "test_end", "refit")
        }
        rows.append({"version": version, **facts, score: card.scores.get(score)})
    print(pd.DataFrame(rows).astype({score: float}).to_string(index=False, na_rep="-"))
    print("Each score is from its version's own test period; --compare uses the same dates.")
    for entry in promotion.read_log(base):
        scored = entry.get("comparison")
        notes = [scored and f"gain {scored['gain']:+.4g} in {scored['measure']}", entry["reason"]]
        line = f"{entry['time']}  {entry['action']} {entry['from']} -> {entry['to']}"
        print(line, *filter(None, notes), sep="  ")


if __name__ == "__main__":
    cli.run(main, PromoteConfig, DataConfig, CandleConfig)
