"""The section of a report on generators of whole curves, from their metrics alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.generators.scores.rolling import crps_gap
from zoo.report import generator_checks, generator_plots, generators
from zoo.report.figures import COLOURS, panels
from zoo.report.generators import Results
from zoo.report.parts import Plot, Section, Table

TITLE = "Which generator fits these forward curves?"
# More commodities than this cannot be read in a plot. The tables cover all.
_MOST_ASSETS = 4


def section(results: Results) -> Section:
    ranked = {name: results[name] for name in generators.ranking(results)}
    answer = generators.answer(results)
    parts: list[Table | Plot] = []
    if ranked:
        name, best = next(iter(ranked.items()))
        scored = {name: metrics["test"]["by_origin"] for name, metrics in ranked.items()}
        scored |= {f"baseline: {name}": one for name, one in best["baselines"].items()}
        answer += f" {_against_baselines(name, best)}"
        parts += [_scores(best["test"], scored), *generator_checks.tables(ranked)]
        parts += [_fans(name, best), _volatility(ranked)]
    if losses := {name: m["curves"] for name, m in results.items() if m.get("curves")}:
        parts.append(generator_plots.loss_curves(losses))
    return Section(TITLE, answer, parts)


def _against_baselines(name: str, metrics: Mapping[str, Any]) -> str:
    baselines = metrics["baselines"]
    rival = min(baselines, key=lambda one: np.mean(baselines[one]["crps"]))
    gap, (low, high) = crps_gap(metrics["test"], {"by_origin": baselines[rival]})
    return (
        f"Over outrights and spreads, the CRPS of {name} differs from that of the best baseline, "
        f"{rival}, by {gap:+.1f}% (95% interval {low:+.1f}% to {high:+.1f}%)."
    )


def _scores(test: Mapping[str, Any], scored: Results) -> Table:
    rows = []
    for column, (asset, kind) in enumerate(test["columns"]):
        for name, by_origin in scored.items():
            mean = {
                key: np.mean(values, axis=0)[column]
                for key, values in by_origin.items()
                if key != "spread_coverage"
            }
            at_once, at_last = (
                50 * (mean[f"below_1{when}"] + mean[f"above_99{when}"]) for when in ("_day", "")
            )
            rows.append(
                {
                    "Position": f"{asset} {kind}",
                    "Generator": name,
                    "CRPS": f"{mean['crps_percent']:#.4g}",
                    "90% band covers, %": round(100 * mean["coverage"]),
                    "Beyond VaR, 1 step, %": f"{at_once:.1f}",
                    f"{test['steps']} steps, %": f"{at_last:.1f}",
                }
            )
    caption = (
        f"Out of sample: the change in price over {test['steps']} steps of the first contracts "
        f"that still trade then, and of their spreads, from {len(test['origins'])} dates, "
        f"{test['origins'][0]} to {test['origins'][-1]}. CRPS is in % of that day's mean price, "
        "and lower is better. A right 99% VaR is passed 1% of the time, long or short."
    )
    return Table("curve_scores", caption, pd.DataFrame(rows))


def _fans(name: str, metrics: Mapping[str, Any]) -> Plot:
    fans, assets = metrics["test"]["fans"], metrics["assets"][:_MOST_ASSETS]
    figure, axes = panels(len(assets) * len(fans), columns=len(fans), height=2.3)
    for (asset, number), panel in np.ndenumerate(np.array(axes).reshape(len(assets), -1)):
        fan = fans[number]
        months = np.array(fan["delivery"][asset]).astype("datetime64[M]")
        bands, (start, end) = (np.array(fan[key], float)[:, asset] for key in ("quantiles", "real"))
        for low, high in ((0, 4), (1, 3)):
            panel.fill_between(months, bands[low], bands[high], color=COLOURS[0], alpha=0.3, lw=0)
        panel.plot(months, start, "--", color=COLOURS[0], linewidth=1)
        panel.plot(months, end, ".-", color="black", linewidth=1)
        panel.set(title=f"{assets[asset]} from {fan['dates'][0]}", xlabel="Delivery")
        panel.tick_params(labelsize=7)
    caption = (
        f"Out of sample: a day's curve (dashed), the 50% and 90% bands of {name} "
        f"{metrics['test']['steps']} steps later, and the real curve then (black)."
    )
    return Plot("curve_fans", caption, figure)


def _volatility(ranked: Results) -> Plot:
    first = next(iter(ranked.values()))
    assets, real = first["assets"][:_MOST_ASSETS], np.array(first["test"]["volatility"]["real"])
    figure, axes = panels(len(assets))
    places = 1 + np.arange(real.shape[1])
    for index, (panel, asset) in enumerate(zip(axes, assets, strict=True)):
        for name, metrics in ranked.items():
            panel.plot(places, metrics["test"]["volatility"]["generated"][index], lw=1, label=name)
        panel.plot(places, real[index], "o", color="black", markersize=3, label="real")
        panel.set(title=asset, xlabel="Months to delivery", ylabel="Daily move, %", xticks=places)
    axes[0].legend(fontsize=7, frameon=False)
    caption = (
        "Out of sample: volatility by time to delivery, counted from the end of each forecast. It "
        "is the root mean square of daily changes, in % of the curve's mean price."
    )
    return Plot("curve_volatility", caption, figure)
