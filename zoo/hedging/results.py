"""The outcome of a backtest, and its scores with intervals."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import HedgerCard
from zoo.files import plain
from zoo.hedging.config import OptionConfig
from zoo.hedging.ledger import Outcome
from zoo.stats.bootstrap import block_interval
from zoo.stats.risk import entropic_risk, expected_shortfall

HEDGER = "Deep hedger"
NO_HEDGE = "No hedge"
SCORES = ("error", "mean", "cvar", "cost", "turnover", "risk")
# With fewer lives than this end to end, a block bootstrap has nothing to resample.
FEWEST_LIVES = 4


@dataclasses.dataclass(frozen=True)
class Backtest:
    """One option for each of `dates`, hedged by each method.

    Attributes:
        calendar: Every date of the prices.
        in_sample: Whether the hedger or its generator trained on any of the moves.
        skipped: Options left out because an asset with log returns was not above zero.
        common_premium: The closed form's price at the blended volatility.
        outcomes: By method, the deep hedger first, in the money of the prices.
    """

    card: HedgerCard
    option: OptionConfig
    dates: pd.DatetimeIndex
    calendar: pd.DatetimeIndex
    in_sample: bool
    skipped: int
    strikes: np.ndarray
    notionals: np.ndarray
    common_premium: np.ndarray
    outcomes: dict[str, Outcome]

    @property
    def errors(self) -> pd.DataFrame:
        """Each method's replication error by date of sale, in % of the notional."""
        return pd.DataFrame(self._percentages()[:, 0], self.dates, list(self.outcomes))

    @property
    def hedges(self) -> pd.DataFrame:
        """What the deep hedger charged for each option, and held for it on each date."""
        outcome, days = self.outcomes[HEDGER], self.option.days
        rows = self.calendar.get_indexer(self.dates)[:, None] + np.arange(days)
        held = zip(self.card.instruments, np.moveaxis(outcome.hedges, 2, 0), strict=True)
        columns = {
            "sold": self.dates.repeat(days),
            "strike": self.strikes.repeat(days),
            "premium": outcome.premium.repeat(days),
            "date": self.calendar[rows.ravel()],
            "days_left": np.tile(np.arange(days, 0, -1), len(rows)),
            **{f"hedge_{name}": units.ravel() for name, units in held},
        }
        return pd.DataFrame(columns)

    def table(self) -> pd.DataFrame:
        """Returns each method's scores, in % of the notional.

        `error` is the root mean square error, `mean` its mean and `cvar` its tail loss, all at
        the method's own premium. `risk` is the measure that the hedger minimised. For CVaR and
        entropic risk it is taken at the common premium, or charging more would look like skill.
        """
        return pd.DataFrame(self._scores(self._percentages()).T, list(self.outcomes), SCORES)

    def summary(self) -> dict[str, Any]:
        """Returns the scores with 95% intervals, as `zoo.report.hedging` takes them.

        A method's `gap` is the deep hedger's risk less its own, resampled in pairs.
        """

        def with_gaps(values: np.ndarray) -> np.ndarray:
            scores = self._scores(values)
            return np.vstack([scores, scores[-1, 0] - scores[-1]])

        values, names = self._percentages(), (*SCORES, "gap")
        scores = with_gaps(values)
        bounds = np.full((2, *scores.shape), np.nan)
        if len(values) >= FEWEST_LIVES * self.option.days:
            # Neighbours share moves for one life, and a wrong volatility for about as long again.
            block = min(2 * self.option.days, len(values) // FEWEST_LIVES)
            bounds = block_interval(with_gaps, values, block=block)
        methods = {
            method: {
                **dict(zip(names, scores[:, column], strict=True)),
                "intervals": dict(zip(names, bounds[..., column].T, strict=True)),
                "money_error": np.sqrt(np.mean(np.square(outcome.error))),
                "errors": values[:, 0, column].round(3),
            }
            for column, (method, outcome) in enumerate(self.outcomes.items())
        }
        summary = {
            "dates": self.dates,
            "end": self.calendar[self.calendar.get_loc(self.dates[-1]) + self.option.days],
            "in_sample": self.in_sample,
            "skipped": self.skipped,
            "option": self.option.to_dict(),
            "best_baseline": min(list(methods)[1:], key=lambda method: methods[method]["risk"]),
            "methods": methods,
        }
        return plain(summary)

    def _percentages(self) -> np.ndarray:
        """Returns `[options, 4, methods]`: errors at both premiums, costs and turnover."""
        amounts = [
            [outcome.error, self.common_premium + outcome.pnl, outcome.costs, outcome.turnover]
            for outcome in self.outcomes.values()
        ]
        return 100 * np.transpose(amounts) / self.notionals[:, None, None]

    def _scores(self, values: np.ndarray) -> np.ndarray:
        errors, at_common_premium, costs, turnover = values.swapaxes(0, 1)
        level, measure = self.card.cvar_level, self.card.risk
        risk = error = np.sqrt(np.mean(np.square(errors), 0))
        if measure == "cvar":
            risk = expected_shortfall(at_common_premium, level)
        elif measure == "entropic":
            risk = entropic_risk(at_common_premium, self.card.risk_aversion / 100)
        tail = expected_shortfall(errors, level)
        return np.array([error, errors.mean(0), tail, costs.mean(0), turnover.mean(0), risk])


def hedging_metrics(card: Mapping[str, Any], backtests: Iterable[Backtest]) -> dict[str, Any]:
    """Returns what `metrics.json` holds. `scores` are out of sample unless they say otherwise."""
    terms = ("payoff", "underlying", "weights", "instruments", "averaging_days", "cost_rate")
    metrics: dict[str, Any] = {
        "terms": {name: card[name] for name in (*terms, "risk", "risk_aversion", "cvar_level")},
        "test": None,
        "in_sample": None,
        **{"in_sample" if one.in_sample else "test": one.summary() for one in backtests},
    }
    scores = {}
    if summary := metrics["test"]:
        hedger, best = summary["methods"][HEDGER], summary["methods"][summary["best_baseline"]]
        scores = {
            **{name: hedger[name] for name in SCORES},
            "error_interval": hedger["intervals"]["error"],
            "best_baseline": summary["best_baseline"],
            "best_baseline_error": best["error"],
            "best_baseline_risk": best["risk"],
            "gap_interval": best["intervals"]["gap"],
            "options": len(summary["dates"]),
        }
    if metrics["in_sample"]:
        scores["in_sample_error"] = metrics["in_sample"]["methods"][HEDGER]["error"]
    return {**metrics, "scores": scores}
