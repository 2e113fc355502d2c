"""A walk-forward study: which folds it needs, running them, and putting them together."""

import concurrent.futures
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.files import replacing
from zoo.market.candles import Candles
from zoo.market.misprints import check_misprints
from zoo.trading.config import LEARNED_BASELINES, RULES, StudyConfig, TraderConfig
from zoo.trading.folds import Arrays, Fold, run_fold
from zoo.trading.ledger import follow
from zoo.trading.requests import answerable, require_current, require_rolls, training_rows
from zoo.trading.rules import ENSEMBLE, LABELS, MEMBERS, rule_positions
from zoo.trading.scoring import decision_rows, evaluate

# For each strategy, its runs; for each run, its folds in order of year.
Plan = dict[str, list[list[Fold]]]


@dataclasses.dataclass(frozen=True, eq=False)
class Backtest:
    """`metrics` is what `zoo.report.trading.section` shows; `positions` has a column a run."""

    metrics: dict[str, Any]
    positions: pd.DataFrame


def plan_study(candles: Candles, study: StudyConfig, seed: int = 0) -> tuple[np.ndarray, Plan]:
    """Returns the rows to trade and the folds that decide them, or says why it cannot be run."""
    if study.ablation and candles.fundamentals.empty:
        raise UserError("`ablation` compares with and without fundamentals. Add `fundamentals`.")
    known = candles.fundamentals.notna().all(axis=1).idxmax()
    first = study.first_year or known.year + (known.month > 1) + study.train_years
    last = min(study.last_year or candles.dates[-1].year, candles.dates[-1].year)
    if not known.year < first <= last:
        raise UserError(
            f"No year is left to test from {first} to {last}: the data runs from {known:%Y-%m-%d} "
            f"to {candles.dates[-1]:%Y-%m-%d}. Change `train_years`, `first_year` or `last_year`."
        )
    end = candles.dates[:-1][candles.dates.year[:-1] <= last][-1]
    require_current(candles, end, "choose a `last_year` that ends")
    rows = decision_rows(candles, f"{first}-01-01", f"{last}-12-31")
    check_misprints(candles.between(None, candles.dates[rows[-1] + 1]))
    years = candles.dates.year[rows].unique().tolist()

    def run(learner: str, scheme: str, seed: int, bare: bool) -> list[Fold]:
        starts = [(year if scheme == "sliding" else first) - study.train_years for year in years]
        return [
            Fold(learner, scheme, *span, seed, bare) for span in zip(starts, years, strict=True)
        ]

    plan: Plan = {}
    for learner in ("agents", *(name for name in LEARNED_BASELINES if name in study.baselines)):
        seeds = range(seed, seed + (1 if learner == "regression" else study.seeds))
        ablations = (False, True) if study.ablation and learner != "selector" else (False,)
        for scheme, bare in itertools.product(study.scheme, ablations):
            label = LABELS.get(learner, ENSEMBLE)
            label += f", {scheme}" * (len(study.scheme) > 1) + ", prices only" * bare
            plan[label] = [run(learner, scheme, each, bare) for each in seeds]
    for fold in next(iter(plan.values()))[0]:
        try:
            training_rows(fold.training(candles))
        except UserError as error:
            raise UserError(f"Before {fold.year}: {error}") from None
    return rows, plan


def walk_forward(
    candles: Candles,
    config: TraderConfig,
    study: StudyConfig,
    *,
    seed: int = 0,
    pretraining: Candles | None = None,
    executor: concurrent.futures.Executor | None = None,
    folder: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Backtest:
    """Trades each year with models fitted before it. The position carries over between years.

    Args:
        pretraining: From `generated_candles`, on the first fold's training window.
        executor: Runs the folds. By default they run here, one after another.
        folder: Keeps finished folds, and serves one combination of data and settings.
        progress: Called with the folds done and the folds in all.
    """
    require_rolls(candles, config.derived)
    rows, plan = plan_study(candles, study, seed)
    folds = [fold for runs in plan.values() for run in runs for fold in run]
    results = dict(_saved(folds, folder)) if folder else {}
    # Equal widths side by side, so that a worker's compiled loop serves fold after fold.
    waiting = sorted((fold for fold in folds if fold not in results), key=lambda f: f.prices_only)
    if progress:
        progress(len(results), len(folds))
    job = functools.partial(run_fold, config=config, candles=candles, pretraining=pretraining)
    for fold, arrays in _run(job, waiting, executor):
        results[fold] = arrays
        if folder:
            with replacing(folder / f"{fold.name}.npz") as scratch:
                np.savez_compressed(scratch, allow_pickle=False, **arrays)
        if progress:
            progress(len(results), len(folds))

    strategies = _positions(candles, rows, plan, results)
    for rule in (name for name in RULES if name in study.baselines):
        strategies[LABELS[rule]] = rule_positions(rule, candles)[rows, None]
    metrics = evaluate(candles, rows, strategies, config)
    tested = next(iter(plan.values()))
    last = results[tested[0][-1]]
    names = ["step", *(f"agent_{member}" for member in range(config.members))]
    metrics["curves"] = {"members": dict(zip(names, last["curves"], strict=True))}
    metrics["kept"] = last["kept"]
    metrics["kept_by_year"] = {
        same_year[0].year: np.mean([results[fold]["kept"].sum() for fold in same_year])
        for same_year in zip(*tested, strict=True)
    }
    columns = {
        name if positions.shape[1] == 1 else f"{name} {run}": column
        for name, positions in strategies.items()
        for run, column in enumerate(positions.T)
    }
    return Backtest(metrics, pd.DataFrame(columns, index=candles.dates[rows]))


def _saved(folds: list[Fold], folder: Path) -> Iterator[tuple[Fold, Arrays]]:
    for fold in folds:
        if (path := folder / f"{fold.name}.npz").exists():
            with np.load(path, allow_pickle=False) as arrays:
                yield fold, dict(arrays)


def _run(
    job: Callable[[Fold], Arrays], folds: list[Fold], executor: concurrent.futures.Executor | None
) -> Iterator[tuple[Fold, Arrays]]:
    if executor is None:
        yield from ((fold, job(fold)) for fold in folds)
        return
    futures = {executor.submit(job, fold): fold for fold in folds}
    for future in concurrent.futures.as_completed(futures):
        yield futures[future], future.result()


def _positions(
    candles: Candles, rows: np.ndarray, plan: Plan, results: dict[Fold, Arrays]
) -> dict[str, np.ndarray]:
    """Chains each run's folds. All are flat while a fundamental is missing, to stay comparable."""
    skipped = rows[0] - np.flatnonzero(candles.dates.year == candles.dates[rows[0]].year)[0]
    blind = ~answerable(candles)[rows]

    def chain(run: list[Fold], key: str) -> np.ndarray:
        targets = np.concatenate([results[fold][key] for fold in run])[skipped:][: len(rows)]
        targets[blind] = 0
        return follow(targets)

    strategies = {}
    for label, runs in plan.items():
        strategies[label] = np.column_stack([chain(run, "targets") for run in runs])
        if label.startswith(ENSEMBLE):
            members = np.hstack([chain(run, "members") for run in runs])
            strategies[label.replace(ENSEMBLE, MEMBERS)] = members
    return strategies
