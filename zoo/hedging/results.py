"""The outcome of a backtest, and its scores with intervals."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import HedgerCard
from zoo.files import plain
from zoo.hedging.config import OptionConfig
from zoo.hedging.ledger import Outcome
from zoo.stats.bootstrap import block_draws, interval
from zoo.stats.risk import entropic_risk, expected_shortfall

HEDGER = "Deep hedger"
NO_HEDGE = "No hedge"
SCORES = ("error", "mean", "cvar", "cost", "turnover", "risk", "from_premium", "from_hedge")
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
        hindsight_premium: Its price at the volatility that each option's life then had.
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
    hindsight_premium: np.ndarray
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
        Each option's error is the premium less the hindsight premium, plus the error left at that
        premium. `from_premium` and `from_hedge` are the root mean squares of the two.
        """
        return pd.DataFrame(self._scores(self._percentages())[:-1].T, list(self.outcomes), SCORES)

    def resampled_risks(self) -> np.ndarray:
        """Returns the deep hedger's `risk` on each bootstrap draw, or nothing if dates are few.

        The draws depend on the dates and the option's life alone, so two backtests pair up.
        """
        return self._resampled[:, SCORES.index("risk"), 0]

    def summary(self) -> dict[str, Any]:
        """Returns the scores with 95% intervals, as `zoo.report.hedging` takes them.

        A method's `gap` is the deep hedger's risk less its own, resampled in pairs.
        """
        values, names, draws = self._percentages(), (*SCORES, "gap"), self._resampled
        scores = self._scores(values)
        bounds = interval(draws) if len(draws) else np.full((2, *scores.shape), np.nan)
        methods = {
            method: {
                **dict(zip(names, scores[:, column], strict=True)),
                "intervals": dict(zip(names, bounds[..., column].T, strict=True)),
                "money_error": _rms(outcome.error),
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

    @functools.cached_property
    def _resampled(self) -> np.ndarray:
        values, days = self._percentages(), self.option.days
        if len(values) < FEWEST_LIVES * days:
            return self._scores(values)[None][:0]
        # Neighbours share moves for one life, and a wrong volatility for about as long again.
        return block_draws(self._scores, values, block=min(2 * days, len(values) // FEWEST_LIVES))

    def _percentages(self) -> np.ndarray:
        """Returns `[options, 5, methods]`: errors at the three premiums, costs and turnover."""
        common, hindsight = self.common_premium, self.hindsight_premium
        amounts = [
            [one.error, common + one.pnl, hindsight + one.pnl, one.costs, one.turnover]
            for one in self.outcomes.values()
        ]
        return 100 * np.transpose(amounts) / self.notionals[:, None, None]

    def _scores(self, values: np.ndarray) -> np.ndarray:
        """Returns `SCORES` and then the gap, each for all methods."""
        errors, at_common_premium, from_hedge, costs, turnover = values.swapaxes(0, 1)
        card = self.card
        risk = measured_risk(card, errors if card.risk == "variance" else at_common_premium)
        return np.array(
            [
                *(_rms(errors), errors.mean(0), expected_shortfall(errors, card.cvar_level)),
                *(costs.mean(0), turnover.mean(0), risk),
                *(_rms(errors - from_hedge), _rms(from_hedge), risk[0] - risk),
            ]
        )


def measured_risk(card: HedgerCard, errors: np.ndarray) -> np.ndarray:
    """Returns what the hedger minimises, of errors in % of the notional along the first axis."""
    if card.risk == "cvar":
        return expected_shortfall(errors, card.cvar_level)
    if card.risk == "entropic":
        return entropic_risk(errors, card.risk_aversion / 100)
    return _rms(errors)


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(np.square(values), 0))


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
