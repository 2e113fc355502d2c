"""Value at risk and expected shortfall in cash, with stress scenarios."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.generators.scenarios import Scenarios, from_generator
from zoo.generators.stresses import replayed, shocked
from zoo.instruments.contracts import Contracts, MarketData
from zoo.limits import MAX_STEPS
from zoo.model import Model
from zoo.stats.risk import expected_shortfall, value_at_risk

USUAL_PATHS = 20_000
_MIN_TAIL_PATHS = 10
# Options times paths, by default: a few seconds' work.
_REVALUATIONS = 20_000_000
# The steps of a move that takes no time.
AT_ONCE = np.zeros(1, int)

# Takes prices `[paths, steps, contracts]`, those steps, and a factor on options' volatilities.
# Gives each path's profit by the last step.
Profit = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


@dataclasses.dataclass(frozen=True, kw_only=True)
class RiskConfig(Config):
    horizon: tuple[int, ...] = setting(
        (1, 10), "Holding periods, in rows of the data.", minimum=1, maximum=MAX_STEPS
    )
    confidence: tuple[float, ...] = setting(
        (0.95, 0.99), "Confidence levels.", minimum=0.5, maximum=0.9999
    )
    num_paths: int = setting(
        0,
        f"Paths to draw. By default {USUAL_PATHS:,}, or fewer for over a thousand options.",
        minimum=0,
        maximum=5_000_000,
    )
    seed: int = setting(0, "Seed of the draws.", minimum=0, maximum=2**63 - 1)
    price_shock: tuple[str, ...] = setting(
        (),
        "A stress: prices move at once, as ASSET=CHANGE in % or in price units: gas=+30%,oil=-5. "
        "A contract, such as NG 2021-03, may stand for the asset.",
        cumulative=True,
    )
    volatility_shock: tuple[float, ...] = setting(
        (),
        "A stress for each factor: all simulated moves, and options' volatilities, are that many "
        "times larger.",
        minimum=0,
        cumulative=True,
    )
    replay: tuple[str, ...] = setting(
        (),
        "A stress for each period: its moves happen again, as 2020-02-21:2020-04-21.",
        cumulative=True,
    )
    replay_returns: str = setting(
        "",
        "Replay changes in price units. By default, ratios for each asset with log returns.",
        choices=("", "difference"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.replay_returns and not self.replay:
            raise UserError("`replay_returns` goes with a period. Add `replay`.")
        if not self.horizon or not self.confidence:
            raise UserError("`horizon` and `confidence` each need at least one value.")
        if 0 < self.num_paths < self._fewest_paths:
            raise UserError(
                f"`num_paths={self.num_paths}` leaves fewer than {_MIN_TAIL_PATHS} paths beyond "
                f"a confidence of {max(self.confidence)}. Draw more."
            )

    @property
    def _fewest_paths(self) -> int:
        return math.ceil(_MIN_TAIL_PATHS / (1 - max(self.confidence)) - 1e-6)

    def paths_for(self, options: int) -> int:
        """Returns the paths to draw for a book of so many options."""
        affordable = np.clip(_REVALUATIONS // max(options, 1), USUAL_PATHS // 10, USUAL_PATHS)
        return self.num_paths or max(int(affordable), self._fewest_paths)


class Measured(NamedTuple):
    """The table of `measure_risk`, and each horizon's profits with no stress."""

    table: pd.DataFrame
    profits: dict[int, np.ndarray]


def measure_risk(
    model: Model,
    prices: MarketData,
    positions: Mapping[str, float],
    config: RiskConfig | None = None,
) -> pd.DataFrame:
    """Returns a row for each scenario, horizon and confidence. Losses are positive.

    Args:
        positions: Cash gained for each unit that a price rises, by asset or, for curves, by
            contract. That is the quantity held, times any exchange rate.

    A forward has no drift, so whatever the model's, each price's mean at each horizon is set to
    the price that its scenario starts from. Every simulated scenario uses the same draws, and
    counts from today's unshocked prices. A replay has one outcome, so it gives `mean_loss` at its
    end and `worst_loss` along the way.
    """
    config, held = config or RiskConfig(), np.array(list(positions.values()), float)
    if not np.isfinite(held).all():
        raise UserError("`positions` must hold finite numbers.")
    contracts = Contracts.named(prices, list(positions), "positions")
    drawn = from_generator(
        model, prices, contracts, config.horizon, num_paths=config.paths_for(0), seed=config.seed
    )
    today, samples = contracts.follow(prices)[0], {one: drawn.upto(one) for one in config.horizon}
    return measure(
        lambda paths, *_: (paths[:, -1] - today) @ held, samples, contracts, prices, config
    ).table


def measure(
    profit: Profit,
    samples: Mapping[int, Scenarios],
    contracts: Contracts,
    data: MarketData,
    config: RiskConfig,
) -> Measured:
    """Measures any holding on each horizon's scenarios, as they are and under each stress."""
    today, is_log = contracts.follow(data)[0], samples[max(samples)].is_log
    stresses = {"base": (today, 1.0)}
    if config.price_shock:
        start = shocked(contracts, data, config.price_shock)
        if (start[is_log] <= 0).any():
            raise UserError("`price_shock` takes an asset with log returns to zero or below.")
        stresses[f"prices {' '.join(config.price_shock)}"] = (start, 1.0)
    stresses |= {f"volatility x{factor:g}": (today, factor) for factor in config.volatility_shock}
    by_ratio = is_log & (config.replay_returns != "difference")
    replays = {text: replayed(contracts, data, text, by_ratio) for text in config.replay}

    rows: list[dict[str, object]] = []
    profits: dict[int, np.ndarray] = {}
    for name, (start, factor) in stresses.items():
        at_once = profit(start[None, None], AT_ONCE, factor).item()
        for horizon, sample in samples.items():
            pnl = profit(sample.prices(start, factor), sample.steps, factor)
            profits.setdefault(horizon, pnl)
            rows += [
                {
                    "scenario": name,
                    "horizon": horizon,
                    "confidence": level,
                    "var": float(value_at_risk(pnl, level)) + 0.0,
                    "expected_shortfall": float(expected_shortfall(pnl, level)) + 0.0,
                    "mean_loss": 0.0 - at_once,
                }
                for level in config.confidence
            ]
    for text, path in replays.items():
        losses = 0.0 - profit(path[:, None], AT_ONCE, 1.0)
        outcome = {"horizon": len(path) - 1, "mean_loss": losses[-1], "worst_loss": losses.max()}
        rows.append({"scenario": f"replay {text}", **outcome})
    return Measured(pd.DataFrame(rows), profits)
