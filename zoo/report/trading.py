"""The report's trading section: whether the result differs from luck, and the evidence."""

import textwrap
from typing import Any

import pandas as pd

from zoo.report import trading_plots as plots
from zoo.report.parts import Plot, Section, Table
from zoo.stats.calendar import WEEKDAYS_A_YEAR
from zoo.trading.rules import ENSEMBLE, MEMBERS

Metrics = dict[str, Any]
CONFIDENCE = 0.95


def section(metrics: Metrics) -> Section:
    """Shows the metrics of a training run, a walk-forward study or `score_trader`."""
    parts: list[Table | Plot] = []
    if "strategies" in metrics:
        parts += [_results(metrics), plots.equity(metrics), plots.trades(metrics)]
        parts += [_stresses(metrics), *_years(metrics), *_thin_stretches(metrics)]
        parts += plots.spread(metrics)
    if "kept" in metrics:
        parts.append(plots.training_curves(metrics))
    return Section("Does the trading result differ from luck?", _answer(metrics), parts)


def summary(metrics: Metrics) -> str:
    """Returns the answer and the main table, for a terminal."""
    answer = textwrap.fill(_answer(metrics), 100)
    return f"{answer}\n\n{_results(metrics)}" if "strategies" in metrics else answer


def _answer(metrics: Metrics) -> str:
    market = metrics["asset"] + " (simulated)" * metrics["simulated"]
    in_sample = []
    if "in_sample_sharpe" in metrics:
        in_sample = [
            f"Its in-sample Sharpe ratio, {metrics['in_sample_sharpe']:.2f}, is no evidence of "
            "skill."
        ]
    if "strategies" not in metrics:
        untested = f"The ensemble for {market} has no test scores."
        return " ".join([untested, metrics["untested"], *in_sample])
    tested = next(iter(metrics["strategies"].values()))
    low, high = tested["interval"]
    sentences = [
        f"On {market}, {_period(metrics)}, the ensemble {_verdict(tested)}: its Sharpe ratio "
        f"after costs and rolls is {tested['sharpe']:.2f} (95% interval {low:.2f} to {high:.2f}), "
        f"and its deflated Sharpe ratio is {tested['deflated_sharpe']:.2f} for "
        f"{metrics['trials']} settings tried, where {CONFIDENCE} would show skill.",
        *_against_baselines(metrics["strategies"], tested),
        f"Filled at {_late_fill(metrics)}, the ensemble has {tested['late_sharpe']:.2f}.",
    ]
    if metrics["thin_days"] and tested["liquid_sharpe"] is not None:
        sentences.append(
            f"{metrics['thin_days']:,} days had too little volume to trade; without them it has "
            f"{tested['liquid_sharpe']:.2f}."
        )
    if metrics["blind_days"]:
        sentences.append(f"It was flat on {metrics['blind_days']:,} days that lacked fundamentals.")
    return " ".join(sentences + in_sample)


def _verdict(tested: Metrics) -> str:
    low, high = tested["interval"]
    if not tested["turnover"]:
        return "never traded"
    if high < 0:
        return "lost money, by more than bad luck explains"
    if low > 0 and tested["deflated_sharpe"] >= CONFIDENCE:
        return "earned more than luck explains"
    return "cannot be told from luck"


def _against_baselines(strategies: dict[str, Metrics], tested: Metrics) -> list[str]:
    baselines = [name for name in strategies if not name.startswith((ENSEMBLE, MEMBERS))]
    if not baselines:
        return []
    name = max(baselines, key=lambda name: strategies[name]["sharpe"])
    best = strategies[name]
    low, high = best["lead_interval"]
    outcome = "beats it" if best["sharpe"] > tested["sharpe"] else "does not beat it"
    certainty = "within" if low <= 0 <= high else "beyond"
    return [
        f"The best baseline, {name}, {outcome} with {best['sharpe']:.2f}; the difference is "
        f"{certainty} the noise."
    ]


def _period(metrics: Metrics) -> str:
    first, last = pd.to_datetime([metrics["dates"][0], metrics["dates"][-1]])
    return f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"


def _late_fill(metrics: Metrics) -> str:
    return "the next day's close" if metrics["closes_only"] else "the day's close"


def _results(metrics: Metrics) -> Table:
    rows = [
        {
            "strategy": name,
            "runs": len(figures["run_sharpes"]),
            "P&L": figures["cash"],
            "Sharpe": figures["sharpe"],
            "low": figures["interval"][0],
            "high": figures["interval"][1],
            "yearly": figures["yearly_sharpe"],
            "deflated": figures["deflated_sharpe"],
            "drawdown %": 100 * figures["drawdown"],
            "turnover": figures["turnover"],
        }
        for name, figures in metrics["strategies"].items()
    ]
    cost = "0.2% of the price" if metrics["cost"] is None else f"{metrics['cost']:g}"
    lot = metrics["lot_size"]
    unit = "in price units" if lot == 1 else f"in cash on lots of {lot:,g}"
    caption = (
        f"Out of sample: {len(metrics['dates']):,} days and {metrics['rolls']} rolls, at a cost of "
        f"{cost} a unit. Means over runs. Low to high is the Sharpe ratio's 95% interval, and "
        f"yearly its mean over calendar years. P&L is {unit}, drawdown is on a capital of "
        f"{metrics['capital']:,.2f}, and turnover is in units a year of "
        f"{metrics['scores'].get('days_a_year', WEEKDAYS_A_YEAR)} days."
    )
    return Table("trading_results", caption, pd.DataFrame(rows).round(2))


def _stresses(metrics: Metrics) -> Table:
    rows = [
        {
            "strategy": name,
            **{f"cost x{multiple}": ratio for multiple, ratio in figures["by_cost"].items()},
            "late fills": figures["late_sharpe"],
            "liquid days": figures["liquid_sharpe"],
        }
        for name, figures in metrics["strategies"].items()
    ]
    caption = (
        "Out-of-sample Sharpe ratios of the same positions at other costs, filled at "
        f"{_late_fill(metrics)}, and without the stretches of thin volume."
    )
    return Table("trading_stresses", caption, pd.DataFrame(rows).round(2))


def _years(metrics: Metrics) -> list[Table]:
    frame = pd.DataFrame({name: x["by_year"] for name, x in metrics["strategies"].items()})
    if frame.empty:
        return []
    if "kept_by_year" in metrics:
        frame["agents kept"] = pd.Series(metrics["kept_by_year"])
    caption = "Out-of-sample Sharpe ratio of each year. One year's has a standard error near 1."
    frame = frame.round(2).rename(index=str).reset_index(names="year")
    return [Table("trading_years", caption, frame)]


def _thin_stretches(metrics: Metrics) -> list[Table]:
    frame = pd.DataFrame(metrics["thin_stretches"], columns=["first", "last"]).astype(str)
    caption = "Stretches with too little volume to trade."
    return [] if frame.empty else [Table("trading_thin_volume", caption, frame)]
