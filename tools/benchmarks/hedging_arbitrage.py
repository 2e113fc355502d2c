"""Looks for arbitrage in a hedger's premiums, on a grid of strikes, lives and real histories.

    python -m tools.benchmarks.hedging_arbitrage --data=DATA/europe_forwards.csv --horizon=252

The hedger trains on the first two thirds of the rows, and is asked on dates from all of them.
"""

import dataclasses

import numpy as np
import pandas as pd

from trainers import cli
from trainers.runtime import ThreadsConfig
from zoo.cards import HedgerCard
from zoo.config import setting
from zoo.generators import NeuralGarchConfig, fit_generator
from zoo.hedging import HedgerConfig, fit_hedger, todays_request
from zoo.hedging.contract import Contract
from zoo.hedging.requests import ask
from zoo.market import Curves, Prices
from zoo.market.config import DataConfig
from zoo.model import Model

STRIKES, LIVES = 41, 12


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(ThreadsConfig):
    seeds: tuple[int, ...] = setting((0,), "A hedger is trained, and a grid drawn, for each.")
    dates: int = setting(100, "Histories in the grid.", minimum=1)


def breaches(hedger: Model, data: Prices | Curves, random: np.random.Generator) -> dict[str, float]:
    """Returns the most that each rule is broken by on the last date, as a share of the notional."""
    card, contract = HedgerCard.of(hedger.card), Contract.from_card(hedger.card)
    longest = todays_request(card, data)
    money, notional = longest["strike"].item(), contract.notional(longest["history"][0, -1])
    # From well inside one day's move to far outside a year's.
    gaps = notional * random.choice([-1, 1], STRIKES) * 10 ** random.uniform(-3, 0.2, STRIKES)
    strikes = np.unique(np.float32(money + gaps)).astype(float)
    lives = np.unique([1, 2, card.horizon, *random.integers(1, card.horizon, LIVES)])
    request = todays_request(
        card, data, strike=np.tile(strikes, len(lives)), days_left=lives.repeat(len(strikes))
    )
    calls, puts = (
        ask(
            hedger,
            np.full(len(request["strike"]), right != (card.other_right == "call")),
            **request,
        )["premium"].reshape(len(lives), -1)
        for right in (False, True)
    )
    both, steps = np.stack([calls, puts]), np.diff(strikes)
    left = steps[1:] / (steps[1:] + steps[:-1])
    broken = {
        "parity": np.abs(calls - puts - (money - strikes)),
        "intrinsic value": np.maximum([[money - strikes], [strikes - money]], 0) - both,
        "slope in the strike": np.stack([np.diff(calls), -np.diff(puts)]),
        "spread above its width": np.abs(np.diff(both)) - steps,
        "butterfly": both[..., 1:-1] - left * both[..., :-2] - (1 - left) * both[..., 2:],
        "calendar": -np.diff(both, axis=1),
    }
    return {rule: max(0.0, values.max() / notional) for rule, values in broken.items()}


def main(study: StudyConfig, reading: DataConfig, config: HedgerConfig) -> None:
    data, worst = reading.load(), {}
    training = data.between(None, data.dates[2 * len(data) // 3])
    for seed in study.seeds:
        generator = fit_generator(NeuralGarchConfig(), training, seed=seed)
        hedger, random = (
            fit_hedger(config, generator, training, seed=seed),
            np.random.default_rng(seed),
        )
        dates = random.choice(data.dates[hedger.settings.history_length :], study.dates)
        worst[seed] = pd.DataFrame(
            breaches(hedger, data.between(None, day), random) for day in dates
        ).max()
    table = pd.DataFrame(worst).to_string(float_format="{:.1e}".format)
    print(f"Largest breach, as a share of the notional, by seed\n{table}")


if __name__ == "__main__":
    cli.run(main, StudyConfig, DataConfig, HedgerConfig)
