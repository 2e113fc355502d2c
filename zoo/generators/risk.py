"""Value at risk and expected shortfall of forward positions, in cash, with stress scenarios."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import current_history, draw, return_kinds
from zoo.limits import MAX_STEPS
from zoo.market.prices import Prices
from zoo.market.split import parse_date
from zoo.model import Model
from zoo.stats.risk import expected_shortfall, value_at_risk

_MIN_TAIL_PATHS = 10


@dataclasses.dataclass(frozen=True, kw_only=True)
class RiskConfig(Config):
    horizon: tuple[int, ...] = setting(
        (1, 10), "Holding periods, in rows of the data.", minimum=1, maximum=MAX_STEPS
    )
    confidence: tuple[float, ...] = setting(
        (0.95, 0.99), "Confidence levels.", minimum=0.5, maximum=0.9999
    )
    num_paths: int = setting(20_000, "Paths to draw.", minimum=100, maximum=5_000_000)
    seed: int = setting(0, "Seed of the draws.", minimum=0, maximum=2**63 - 1)
    price_shock: tuple[str, ...] = setting(
        (),
        "A stress: prices move at once, as ASSET=CHANGE in % or in price units: gas=+30%,oil=-5.",
    )
    volatility_shock: tuple[float, ...] = setting(
        (), "A stress for each factor: all simulated moves are that many times larger.", minimum=0
    )
    replay: tuple[str, ...] = setting(
        (), "A stress for each period: its moves happen again, as 2020-02-21:2020-04-21."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.horizon or not self.confidence:
            raise UserError("--horizon and --confidence each need at least one value.")
        if self.num_paths * (1 - max(self.confidence)) < _MIN_TAIL_PATHS - 1e-6:
            raise UserError(
                f"--num_paths={self.num_paths} leaves fewer than {_MIN_TAIL_PATHS} paths beyond "
                f"a confidence of {max(self.confidence)}. Draw more."
            )


def measure_risk(
    model: Model, prices: Prices, positions: Mapping[str, float], config: RiskConfig | None = None
) -> pd.DataFrame:
    """Returns a row for each scenario, horizon and confidence. Losses are positive.

    Args:
        positions: Cash gained for each unit that an asset's price rises, by asset. That is the
            quantity held, times any exchange rate.

    Every simulated scenario uses the same draws, and counts from today's unshocked prices. A
    replay has one outcome, so it gives `mean_loss` at its end and `worst_loss` along the way.
    """
    config, assets = config or RiskConfig(), model.card["assets"]
    history, held = current_history(model, prices), _by_asset(positions, assets, "--positions")
    today, is_log = history[0, -1].astype(float), np.array(return_kinds(model, prices)) == "log"
    scenarios = {"base": (today, 1.0)}
    if config.price_shock:
        shocked = _shock(today, config.price_shock, assets)
        if (shocked[is_log] <= 0).any():
            raise UserError("--price_shock takes an asset with log returns to zero or below.")
        scenarios[f"prices {' '.join(config.price_shock)}"] = (shocked, 1.0)
    scenarios |= {f"volatility x{factor:g}": (today, factor) for factor in config.volatility_shock}
    replays = [_replay(prices.select(assets), text, held, is_log) for text in config.replay]

    sampling = SampleConfig(
        num_paths=config.num_paths, num_steps=max(config.horizon), seed=config.seed
    )
    pieces: dict[str, list[np.ndarray]] = {name: [] for name in scenarios}
    for paths in draw(model, history, sampling):
        ends = paths[:, list(config.horizon)].astype(float)
        for name, (start, factor) in scenarios.items():
            pieces[name].append((_restart(ends, today, start, factor, is_log) - today) @ held)
    rows = [
        {
            "scenario": name,
            "horizon": horizon,
            "confidence": level,
            "var": float(value_at_risk(pnl, level)),
            "expected_shortfall": float(expected_shortfall(pnl, level)),
            "mean_loss": -pnl.mean(),
        }
        for name in scenarios
        for horizon, pnl in zip(config.horizon, np.concatenate(pieces[name]).T, strict=True)
        for level in config.confidence
    ]
    return pd.DataFrame(rows + replays)


def parse_pairs(pairs: Sequence[str], flag: str) -> list[tuple[str, float, bool]]:
    """Reads `ASSET=NUMBER` or `ASSET=NUMBER%` as the asset, the number and whether it is in %."""
    parsed = []
    for pair in pairs:
        asset, _, text = (part.strip() for part in pair.rpartition("="))
        number = pd.to_numeric(text.removesuffix("%"), errors="coerce")
        if not asset or not np.isfinite(number):
            raise UserError(f"{flag} holds {pair!r}. Write ASSET=NUMBER, with no thousands marks.")
        parsed.append((asset, float(number), text.endswith("%")))
    return parsed


def _by_asset(values: Mapping[str, float], assets: Sequence[str], flag: str) -> np.ndarray:
    if unknown := [name for name in values if name not in assets]:
        raise UserError(
            f"{flag} names {', '.join(map(repr, unknown))}, but the model knows "
            f"{', '.join(map(repr, assets))}. Use those names."
        )
    return np.array([values.get(asset, 0.0) for asset in assets], dtype=float)


def _shock(today: np.ndarray, shocks: Sequence[str], assets: Sequence[str]) -> np.ndarray:
    shocked = today.copy()
    for asset, size, in_percent in parse_pairs(shocks, "--price_shock"):
        change = _by_asset({asset: size}, assets, "--price_shock")
        shocked += change * (np.abs(today) / 100 if in_percent else 1)
    return shocked


def _restart(
    prices: np.ndarray, origin: np.ndarray, start: np.ndarray, factor: float, is_log: np.ndarray
) -> np.ndarray:
    """Applies the moves from `origin` to `prices`, times a factor, to `start`."""
    ratios = np.divide(prices, origin, out=np.ones_like(prices), where=is_log)
    return np.where(is_log, start * ratios**factor, start + factor * (prices - origin))


def _replay(prices: Prices, text: str, held: np.ndarray, is_log: np.ndarray) -> dict[str, object]:
    first, last = (parse_date("replay", part) for part in text.partition(":")[::2])
    period = prices.between(first, last)
    if first < prices.dates[0] or last > prices.dates[-1] or len(period) < 2:
        raise UserError(
            f"--replay={text} needs two or more rows inside the data, which runs from "
            f"{prices.dates[0]:%Y-%m-%d} to {prices.dates[-1]:%Y-%m-%d}."
        )
    # A period in which a price reached zero can be replayed by its differences only.
    is_log = is_log & (np.array(period.return_kinds()) == "log")
    kinds = np.where(is_log, "log", "difference").tolist()
    path = period.windows([0], past=1, future=len(period) - 1, kinds=kinds)[0]
    today = prices.levels.to_numpy()[-1]
    losses = (today - _restart(path, path[0], today, 1.0, is_log)) @ held
    return {
        "scenario": f"replay {text}",
        "horizon": len(period) - 1,
        "mean_loss": losses[-1],
        "worst_loss": losses.max(),
    }
