"""The generators' section of a report, from their metrics alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.generators.scores.paper import MARGINAL_CELLS, cells_won
from zoo.generators.scores.rolling import crps_gap, summarise
from zoo.report import generator_checks
from zoo.report import generator_plots as plots
from zoo.report.parts import Plot, Section, Table
from zoo.stats.bootstrap import block_interval

# Each generator's metrics, by name. All have the same assets and were tested on the same dates.
Results = Mapping[str, Mapping[str, Any]]

TITLE = "Which generator fits this market?"
CLASSICAL = ("two_factor", "gbm", "garch")
# A band that covers less than this is too narrow to take at its word.
_LOW_COVERAGE = 0.85


def section(results: Results) -> Section:
    tested = {name: metrics["test"] for name, metrics in results.items() if metrics["test"]}
    assets = next(iter(results.values()))["assets"]
    parts: list[Table | Plot] = []
    if tested:
        ranked = {name: tested[name] for name in ranking(results)}
        parts += [score_table(results), *generator_checks.tables({n: results[n] for n in ranked})]
        parts += [_coverage(ranked, assets), _exceedances(ranked)]
        parts += plots.out_of_sample(ranked, assets)
    parts += paper_tables(results)
    if curves := {name: m["curves"] for name, m in results.items() if m.get("curves")}:
        parts.append(plots.loss_curves(curves))
    return Section(TITLE, answer(results), parts)


def ranking(results: Results) -> list[str]:
    """Returns the tested generators, lowest CRPS first."""
    tested = [name for name in results if results[name]["test"]]
    return sorted(tested, key=lambda name: results[name]["scores"]["crps"])


def answer(results: Results) -> str:
    ranked = ranking(results)
    if not ranked:
        return (
            "No generator was tested on later dates, so the tables below are in sample and "
            "cannot say which to trust. End training earlier, to hold dates out."
        )
    best, test = ranked[0], results[ranked[0]]["test"]
    classical = next((name for name in ranked if results[name]["generator"] in CLASSICAL), None)
    if len(ranked) == 1:
        verdict = f"{best} was the only generator tested."
    elif classical == best:
        verdict = f"A classical model won: {best} has the lowest CRPS out of sample."
    else:
        verdict = f"{best} has the lowest CRPS out of sample."
    sentences = [verdict]
    rival = classical if classical not in (None, best) else next(iter(ranked[1:]), None)
    if rival:
        gap, (low, high) = crps_gap(results[rival]["test"], test)
        role = "the best classical model" if rival == classical else "the next best"
        chance = "which chance could explain" if low <= 0 else "more than chance would give"
        sentences.append(
            f"That of {rival}, {role}, is {gap:.1f}% higher (95% interval {low:+.1f}% to "
            f"{high:+.1f}%), {chance}."
        )
    coverage = results[best]["scores"]["coverage"]
    warning = ", so it understates risk" if coverage < _LOW_COVERAGE else ""
    sentences.append(
        f"The 90% band of {best} at step {test['steps']} covers {coverage:.0%} of "
        f"outcomes{warning}."
    )
    sentences += generator_checks.sentences({name: results[name] for name in ranked})
    if refused := test["refused"]:
        sentences.append(
            f"{refused} dates are left out: a price that they need is missing, or is at or below "
            "zero, which a model of log returns cannot start from."
        )
    return " ".join(sentences)


def score_table(results: Results) -> Table:
    ranked = ranking(results)
    best = results[ranked[0]]["test"]
    rows = []
    for name in ranked:
        test = results[name]["test"]
        scores, (gap, (low, high)) = summarise(test), crps_gap(test, best)
        covered = np.mean(test["by_origin"]["coverage"], axis=1)
        least, most = 100 * block_interval(np.mean, covered, block=2 * test["overlap"])
        rows.append(
            {
                "Generator": name,
                "CRPS": scores["crps"],
                "Above best, %": "best"
                if test is best
                else f"{gap:.1f} ({low:+.1f} to {high:+.1f})",
                "Energy": scores["energy"],
                "Variogram": scores["variogram"],
                "90% band covers, %": f"{100 * scores['coverage']:.0f} ({least:.0f} to {most:.0f})",
            }
        )
    caption = (
        f"Out of sample: forecasts from {len(best['origins'])} dates, {best['origins'][0]} to "
        f"{best['origins'][-1]}, of {best['paths']:,} paths each. CRPS is the error of the "
        f"forecast distribution of the return over 1 to {best['steps']} steps; energy and "
        "variogram score the assets jointly. Lower is better. Brackets hold 95% block-bootstrap "
        "intervals."
    )
    return Table("generator_scores", caption, pd.DataFrame(rows))


def paper_tables(results: Results) -> list[Table]:
    """Returns the paper's Table 1, and its Table 2 with what is needed to read both."""
    fits = {name: metrics["in_sample"] for name, metrics in results.items() if metrics["in_sample"]}
    if not fits:
        return []
    gbm = next((fits[name]["cells"] for name in fits if results[name]["generator"] == "gbm"), None)
    marginal = [
        {"Generator": name, "Asset": asset}
        | {cell: f"{fit['cells'][cell][index]:.2e}" for cell in MARGINAL_CELLS}
        for name, fit in fits.items()
        for index, asset in enumerate(results[name]["assets"])
    ]
    joint = []
    for name, fit in fits.items():
        row = {"Generator": name, "Covariance gap": f"{fit['cells']['corr']:.2e}"}
        if gbm:
            cells = len(MARGINAL_CELLS) * len(fit["qvar_ratio"]) + 1
            won = f"{cells_won(fit['cells'], gbm)} of {cells}"
            row["Cells won against GBM"] = "-" if fit["cells"] is gbm else won
        ratios = f"{min(fit['qvar_ratio']):.2f} to {max(fit['qvar_ratio']):.2f}"
        joint.append(
            row | {"Quadratic variation / real": ratios, "Novelty": f"{fit['novelty']:.2f}"}
        )
    return [
        Table(
            "paper_table_1",
            "In sample, the paper's Table 1: squared gaps to the training windows, each divided by "
            "its first price, in the 5% quantile, the mean, the 95% quantile and the quadratic "
            "variation. Lower is better.",
            pd.DataFrame(marginal),
        ),
        Table(
            "paper_table_2",
            "In sample, the paper's Table 2: the squared gap between covariance matrices. Copying "
            "the training windows would win every cell, so novelty stands beside them: 0 for "
            "copies, about 1 for paths as new as another stretch of history.",
            pd.DataFrame(joint),
        ),
    ]


def _coverage(tested: Results, assets: list[str]) -> Table:
    first = next(iter(tested.values()))
    table = pd.DataFrame({"Return of": [*assets, *(f"{a} less {b}" for a, b in first["pairs"])]})
    for name, test in tested.items():
        covered = np.hstack([test["by_origin"][key] for key in ("coverage", "spread_coverage")])
        table[name] = np.round(100 * covered.mean(axis=0)).astype(int)
    caption = (
        f"Out of sample: % of outcomes inside the 90% band at step {first['steps']}. The windows "
        f"overlap, and count as about {max(1, len(first['origins']) // first['overlap'])} "
        "independent ones."
    )
    return Table("generator_coverage", caption, table)


def _exceedances(tested: Results) -> Table:
    steps = next(iter(tested.values()))["steps"]
    columns = {
        "below_1_day": "Long, 1 step",
        "above_99_day": "Short, 1 step",
        "below_1": f"Long, {steps} steps",
        "above_99": f"Short, {steps} steps",
    }
    rows = [
        {"Generator": name}
        | {label: f"{100 * summarise(test)[key]:.1f}" for key, label in columns.items()}
        for name, test in tested.items()
    ]
    caption = (
        "Out of sample: % of outcomes beyond the 99% VaR of a position in one asset, assets "
        "pooled. A right model gives about 1."
    )
    return Table("generator_exceedances", caption, pd.DataFrame(rows))
