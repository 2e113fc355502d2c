"""The hedging section of a report, from a hedger's metrics alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.hedging.results import HEDGER, NO_HEDGE
from zoo.instruments.options import option_named
from zoo.report.figures import COLOURS, panels
from zoo.report.parts import Plot, Section, Table

Values = Mapping[str, Any]
TITLE = "Does the deep hedger beat the closed form?"
_PARTS = {"From premium": "from_premium", "From hedge": "from_hedge"}


def section(metrics: Values) -> Section:
    terms, test, in_sample = metrics["terms"], metrics["test"], metrics["in_sample"]
    parts: list[Table | Plot] = []
    if main := test or in_sample:
        parts += [_table("hedging", terms, main), _gaps(terms, main), _errors(main)]
    if test and in_sample:
        parts.append(_table("hedging_in_sample", terms, in_sample))
    return Section(TITLE, answer(metrics), parts)


def answer(metrics: Values) -> str:
    """Says in a few sentences who won, and whether that could be chance."""
    terms, summary = metrics["terms"], metrics["test"] or metrics["in_sample"]
    if not summary:
        return "The data is too short to hold one option's life, so the hedger is untested."
    name, count, days = summary["best_baseline"], len(summary["dates"]), summary["option"]["days"]
    hedger, best = summary["methods"][HEDGER], summary["methods"][name]
    low, high = best["intervals"]["gap"]
    if best["gap"] == 0:
        verdict = "The deep hedger and the best classical baseline are level"
    elif best["gap"] < 0:
        verdict = "The deep hedger beat every classical baseline"
    else:
        verdict = "A classical baseline beat the deep hedger"
    if low is None:
        verdict += ", on too few dates to tell that from chance."
    else:
        verdict += ", but by no more than chance could give." if low <= 0 <= high else "."
    sentences = [
        verdict,
        f"On {count:,} {describe_option(terms, summary['option'])}, {_period(summary)}, its "
        f"{measure(terms)} was {hedger['risk']:.3f}% of the notional, against {best['risk']:.3f}% "
        f"for the best baseline ({name}).",
    ]
    if low is not None:
        sentences.append(
            f"The gap is {best['gap']:+.3f} points (95% interval {low:+.3f} to {high:+.3f}). "
            f"The options overlap, so they count as about {count // days} independent ones."
        )
    if summary["in_sample"]:
        sentences.append("Training saw these dates, so the figures say little of later ones.")
    if summary["skipped"]:
        sentences.append(
            f"{summary['skipped']} more options are left out, and may be the worst: in their "
            "life a price is missing or not above zero, which a model of log returns cannot hedge."
        )
    return " ".join(sentences)


def describe_option(terms: Values, option: Values) -> str:
    """Returns a phrase such as "30-day at-the-money calls on gas, hedged with coal"."""
    named = (terms[name] for name in ("payoff", "underlying", "weights", "averaging_days"))
    text = option_named(*named).describe()
    if option["strike"] is not None:
        text += f" struck at {option['strike']:g}"
    elif option["moneyness"] != 1:
        text += f" at a moneyness of {option['moneyness']:g}"
    else:
        text = f"at-the-money {text}"
    if later := option.get("later_month"):
        text += f", {later} months beyond the nearest delivery"
    if terms["instruments"] != terms["underlying"]:
        text += f", hedged with {' and '.join(terms['instruments'])}"
    if any(terms["cost_rate"]):
        rates = dict.fromkeys(f"{100 * rate:g}%" for rate in terms["cost_rate"])
        text += f", with costs of {' and '.join(rates)}"
    if option["lot_size"]:
        text += ", hedged in whole lots"
    return f"{option['days']}-day {text}"


def measure(terms: Values) -> str:
    return {
        "variance": "root mean square error",
        "cvar": f"{100 * terms['cvar_level']:g}% CVaR at a common premium",
        "entropic": "entropic risk at a common premium",
    }[terms["risk"]]


def _period(summary: Values) -> str:
    sample = "in sample" if summary["in_sample"] else "out of sample"
    return f"{sample} from {summary['dates'][0]} to {summary['end']}"


def _table(name: str, terms: Values, summary: Values) -> Table:
    def interval(scores: Values, key: str) -> str | None:
        low, high = scores["intervals"][key]
        return None if low is None else f"{low:.3f} to {high:.3f}"

    rows = []
    for method, scores in summary["methods"].items():
        is_baseline = method != HEDGER
        rows.append(
            {
                "Method": method,
                "Error": scores["error"],
                "Error interval": interval(scores, "error"),
                # Results saved by release 0.1.1 lack the two parts.
                **{title: scores[key] for title, key in _PARTS.items() if key in scores},
                "In money": scores["money_error"],
                "Mean": scores["mean"],
                "CVaR": scores["cvar"],
                "CVaR interval": interval(scores, "cvar"),
                "Cost": scores["cost"],
                "Turnover": scores["turnover"],
                **({} if terms["risk"] == "variance" else {"Risk": scores["risk"]}),
                "Gap": scores["gap"] if is_baseline else None,
                "Gap interval": interval(scores, "gap") if is_baseline else None,
            }
        )
    caption = (
        f"Hedging {_period(summary)}, in % of the notional, with 95% block-bootstrap intervals. "
        "Error is the root mean square replication error at each method's own premium (also given "
        f"in the money of the prices), and CVaR the mean of its worst "
        f"{100 * (1 - terms['cvar_level']):g}%. Gap is the deep hedger's {measure(terms)} less "
        "the method's: below zero, the deep hedger is better. From hedge is the error left at a "
        "premium that knew the coming volatility, and From premium the distance to that premium."
    )
    return Table(name, caption, pd.DataFrame(rows))


def _gaps(terms: Values, summary: Values) -> Plot:
    methods = {k: v for k, v in summary["methods"].items() if k not in (HEDGER, NO_HEDGE)}
    figure, (panel,) = panels(height=1 + 0.3 * len(methods))
    bounds = np.array([scores["intervals"]["gap"] for scores in methods.values()], float)
    panel.hlines(list(methods), *bounds.T, color=COLOURS[0])
    panel.plot([scores["gap"] for scores in methods.values()], list(methods), "o")
    panel.axvline(0, color="black", linewidth=0.8)
    panel.set(
        xlabel="Deep hedger less baseline, % of the notional", ylim=(len(methods) - 0.5, -0.5)
    )
    caption = (
        f"The gap in {measure(terms)} to each baseline, with paired 95% intervals, "
        f"{_period(summary)}. Left of zero, the deep hedger is better."
    )
    return Plot("hedging_gaps", caption, figure)


def _errors(summary: Values) -> Plot:
    figure, (by_date, spread) = panels(2)
    errors = {
        name: summary["methods"][name]["errors"] for name in (HEDGER, summary["best_baseline"])
    }
    bins = np.histogram_bin_edges(list(errors.values()), 40).tolist()
    for name, values in errors.items():
        by_date.plot(pd.to_datetime(summary["dates"]), values, label=name, linewidth=1)
        spread.hist(values, bins, histtype="step", linewidth=1.5)
    by_date.set(xlabel="Date of sale", ylabel="Error, % of the notional")
    spread.set(xlabel="Error, % of the notional", ylabel="Options")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    caption = f"Each option's replication error, {_period(summary)}. Below zero, the seller lost."
    return Plot("hedging_errors", caption, figure)
