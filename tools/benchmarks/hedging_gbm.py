"""Checks hedgers trained on GBM against the formulas that are known to be right there.

    python -m tools.benchmarks.hedging_gbm

The GBM is fitted to the demo market. Test paths are new, and follow that market's histories,
whose changing volatility a hedger must have learned to ignore.
"""

import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import export
from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.config import setting
from zoo.generators import fit_generator
from zoo.generators.gbm.config import GbmConfig
from zoo.hedging import HEDGER, HedgerConfig, backtest, fit_hedger
from zoo.hedging.backtesting import run_hedger
from zoo.hedging.baselines import ClosedForm
from zoo.hedging.contract import Contract
from zoo.hedging.ledger import Outcome, Sales
from zoo.hedging.scenarios import draw_scenarios
from zoo.market import Prices, demo_prices
from zoo.model import Model
from zoo.stats.risk import entropic_risk, expected_shortfall

STRIKES = (0.8, 0.9, 1.0, 1.1, 1.25)
LIVES = (5, 30)


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(ThreadsConfig):
    seeds: tuple[int, ...] = setting((0, 1, 2), "A hedger is trained for each.")
    paths: int = setting(8192, "Test paths for each figure.", minimum=100)


@dataclasses.dataclass(frozen=True)
class KnownMarket:
    prices: Prices
    gbm: Model
    paths: int

    @classmethod
    def fitted_to(cls, prices: Prices, paths: int) -> "KnownMarket":
        return cls(prices, fit_generator(GbmConfig(), prices), paths)

    def hedge(self, hedger: Model, moneyness: float, days: int) -> tuple[Outcome, ClosedForm]:
        """Returns the hedger's outcome on new paths, and the closed form at the true covariance.

        Each price starts at 1. An exchange option's second leg starts at `moneyness` instead.
        """
        contract = Contract.from_card(hedger.card)
        drawn = draw_scenarios(
            self.gbm,
            self.prices,
            contract.assets,
            history_length=hedger.card["history_length"],
            steps=days,
            count=self.paths,
            seed=2**40,
        )
        is_exchange = len(contract.underlying) == 2
        rebase = ([1, moneyness] if is_exchange else 1.0) / drawn.paths[:, :1].astype(float)
        strikes = np.full(self.paths, 0.0 if is_exchange else moneyness)
        options = Sales(contract, drawn.paths * rebase, strikes)
        moves = self.prices.select(contract.assets).moves(contract.returns)
        outcome = run_hedger(hedger, options, drawn.histories[drawn.starts] * rebase)
        return outcome, ClosedForm(options, moves.T @ moves / len(moves))


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def accuracy(market: KnownMarket, hedger: Model) -> pd.DataFrame:
    """Returns, in %, the excess error and the premium's gap over the at-the-money price."""
    rows = {}
    for days in LIVES:
        cases = {strike: market.hedge(hedger, strike, days) for strike in STRIKES}
        deltas = {strike: formula.delta() for strike, (_, formula) in cases.items()}
        for strike, (outcome, _) in cases.items():
            delta, at_the_money = deltas[strike], deltas[1.0]
            rows[days, strike] = {
                "delta_error": rms(delta.error),
                "excess_error": rms(outcome.error) / rms(delta.error) - 1,
                "premium_gap": rms(outcome.premium - delta.premium) / at_the_money.premium[0],
            }
    return 100 * pd.DataFrame(rows).T.rename_axis(["days", "strike"])


def risks(market: KnownMarket, hedger: Model, days: int) -> dict[str, float]:
    """Returns each method's risk before any premium, and the hedger's premium, in %."""
    card = hedger.card
    outcome, formula = market.hedge(hedger, 1.0, days)
    band = formula.whalley_wilmott(card["risk_aversion"])
    pnl = np.transpose([outcome.pnl, formula.delta().pnl, band.pnl])
    if card["risk"] == "entropic":
        values = entropic_risk(pnl, card["risk_aversion"])
    else:
        values = expected_shortfall(pnl, card["cvar_level"])
    names = ("hedger", "delta", "Whalley-Wilmott", "premium")
    return dict(zip(names, 100 * np.append(values, outcome.premium.mean()), strict=True))


@dataclasses.dataclass(frozen=True)
class Drifting:
    """A generator whose prices also grow by 1% a step."""

    generator: Model

    @property
    def card(self) -> Mapping[str, Any]:
        return self.generator.card

    def serve(self, **inputs: ArrayLike) -> dict[str, np.ndarray]:
        paths = self.generator.serve(**inputs)["paths"]
        return {"paths": paths * 1.01 ** np.arange(paths.shape[2], dtype=np.float32)[:, None]}


def safeguards(market: KnownMarket) -> dict[str, float]:
    """Returns the largest position with nothing to hedge, and how far an export's hedges stray."""
    drifting, prices = Drifting(market.gbm), market.prices
    no_payoff = fit_hedger(HedgerConfig(risk="entropic", weights=(0.0,)), drifting, prices)
    call = fit_hedger(HedgerConfig(risk="entropic", cost_rate=(0.005,)), drifting, prices)
    with tempfile.TemporaryDirectory() as folder:
        exported = export.load(export.save(call, Path(folder) / "hedger"))
    in_python, served = (backtest(model, prices, prices.dates[0]) for model in (call, exported))
    differences = {
        "position with a zero payoff": market.hedge(no_payoff, 1.0, 30)[0].hedges,
        "position at a strike ten times the price": market.hedge(call, 10.0, 30)[0].hedges,
        "gap between Python and the export": in_python.outcomes[HEDGER].hedges
        - served.outcomes[HEDGER].hedges,
    }
    return {name: float(np.abs(values).max()) for name, values in differences.items()}


def main(study: StudyConfig) -> None:
    market = KnownMarket.fitted_to(demo_prices(), study.paths)

    def hedgers(config: HedgerConfig) -> dict[int, Model]:
        return {
            seed: fit_hedger(config, market.gbm, market.prices, seed=seed) for seed in study.seeds
        }

    for payoff in ("call", "spread"):
        for start in (1.0, 0.5, 2.0):
            trained = hedgers(HedgerConfig(payoff=payoff, initial_volatility=start))
            tables = {seed: accuracy(market, hedger) for seed, hedger in trained.items()}
            table = pd.concat(tables, axis=1).sort_index(axis=1, level=1).round(3)
            print(f"\n{payoff}, from {start} times the volatility, by seed\n{table.to_string()}")
    for risk in ("entropic", "cvar"):
        trained = hedgers(HedgerConfig(risk=risk, cost_rate=(0.005,)))
        rows = {
            (days, seed): risks(market, hedger, days)
            for days in LIVES
            for seed, hedger in trained.items()
        }
        table = pd.DataFrame(rows).T.rename_axis(["days", "seed"]).round(3)
        print(f"\n{risk} risk with costs of 0.5%\n{table.to_string()}")
    for name, value in safeguards(market).items():
        print(f"Largest {name}: {value:.2g}")


if __name__ == "__main__":
    cli.run(main, StudyConfig)
