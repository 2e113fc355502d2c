"""Value at risk and expected shortfall of forward positions, in cash, with stress scenarios."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import Start, draw, return_kinds, start_of
from zoo.limits import MAX_REPLY_VALUES, MAX_STEPS
from zoo.market.prices import Prices
from zoo.market.split import parse_date
from zoo.model import Model
from zoo.stats.risk import expected_shortfall, value_at_risk

_MIN_TAIL_PATHS = 10
# Standard deviations from a normal law's 1% quantile to its 99% one.
_NORMAL_1_TO_99 = 4.653
# Beyond this, no sample that can be drawn finds the mean of a lognormal price.
_WIDEST_LOG_DEVIATION = 3.0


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
        cumulative=True,
    )
    volatility_shock: tuple[float, ...] = setting(
        (),
        "A stress for each factor: all simulated moves are that many times larger.",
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
        if self.num_paths * (1 - max(self.confidence)) < _MIN_TAIL_PATHS - 1e-6:
            raise UserError(
                f"`num_paths={self.num_paths}` leaves fewer than {_MIN_TAIL_PATHS} paths beyond "
                f"a confidence of {max(self.confidence)}. Draw more."
            )


def measure_risk(
    model: Model, prices: Prices, positions: Mapping[str, float], config: RiskConfig | None = None
) -> pd.DataFrame:
    """Returns a row for each scenario, horizon and confidence. Losses are positive.

    Args:
        positions: Cash gained for each unit that an asset's price rises, by asset. That is the
            quantity held, times any exchange rate.

    A forward has no drift, so whatever the model's, each asset's mean at each horizon is set to
    the price that its scenario starts from. Every simulated scenario uses the same draws, and
    counts from today's unshocked prices. A replay has one outcome, so it gives `mean_loss` at its
    end and `worst_loss` along the way.
    """
    config, assets = config or RiskConfig(), GeneratorCard.of(model.card).assets
    start, held = start_of(model.card, prices), _by_asset(positions, assets, "positions")
    prices, is_log = (
        prices.select(assets),
        np.array(return_kinds(GeneratorCard.of(model.card), prices)) == "log",
    )
    today = start.request["history"][0, -1].astype(float)
    scenarios = {"base": (today, 1.0)}
    if config.price_shock:
        shocked = _shock(today, config.price_shock, assets)
        if (shocked[is_log] <= 0).any():
            raise UserError("`price_shock` takes an asset with log returns to zero or below.")
        scenarios[f"prices {' '.join(config.price_shock)}"] = (shocked, 1.0)
    scenarios |= {f"volatility x{factor:g}": (today, factor) for factor in config.volatility_shock}
    by_ratio = is_log & (held != 0) & (config.replay_returns != "difference")
    replays = [_replay(prices, text, held, by_ratio) for text in config.replay]

    exposed = np.flatnonzero(held)
    ends = _draw_ends(model, start, exposed, config)
    rows: dict[str, list[dict[str, object]]] = {name: [] for name in scenarios}
    for horizon, of_assets in zip(config.horizon, ends, strict=True):
        moves = [
            _Moves.to(end, prices.levels.iloc[:, asset], is_log[asset])
            for asset, end in zip(exposed, of_assets, strict=True)
        ]
        for name, (start, factor) in scenarios.items():
            pnl = np.zeros(config.num_paths)
            for asset, move in zip(exposed, moves, strict=True):
                pnl += held[asset] * (move.centred_on(start[asset], factor) - today[asset])
            rows[name] += [
                {
                    "scenario": name,
                    "horizon": horizon,
                    "confidence": level,
                    "var": float(value_at_risk(pnl, level)) + 0.0,
                    "expected_shortfall": float(expected_shortfall(pnl, level)) + 0.0,
                    "mean_loss": (today - start) @ held + 0.0,
                }
                for level in config.confidence
            ]
    return pd.DataFrame([*itertools.chain(*rows.values()), *replays])


def _draw_ends(model: Model, start: Start, assets: np.ndarray, config: RiskConfig) -> np.ndarray:
    """Returns the prices at each horizon: `[horizons, assets, paths]`."""
    if config.num_paths * len(config.horizon) * len(assets) > MAX_REPLY_VALUES:
        raise UserError(
            f"`num_paths` times the horizons and the assets held is above {MAX_REPLY_VALUES:,}. "
            "Ask for fewer."
        )
    sampling = SampleConfig(
        num_paths=config.num_paths, num_steps=max(config.horizon), seed=config.seed
    )
    pieces = [paths[:, config.horizon][..., assets] for paths in draw(model, start, sampling)]
    return np.concatenate(pieces).transpose(1, 2, 0)


@dataclasses.dataclass(frozen=True)
class _Moves:
    """One asset's moves to one horizon, less their median, and the spread of all but the tails."""

    values: np.ndarray
    deviation: float
    is_log: bool

    @classmethod
    def to(cls, ends: np.ndarray, levels: pd.Series, is_log: bool) -> Self:
        ends = np.nan_to_num(ends.astype(float), nan=np.inf)
        values = np.log(np.maximum(ends, 1e-300)) if is_log else ends
        low, median, high = np.quantile(values, [0.01, 0.5, 0.99], method="nearest")
        deviation = (high - low) / _NORMAL_1_TO_99
        widest = _WIDEST_LOG_DEVIATION if is_log else 1000 * levels.abs().max()
        is_lost = is_log and abs(median - np.log(levels.iloc[-1])) > 4 * widest
        if deviation > widest or is_lost or median > np.finfo(np.float32).max:
            raise UserError(
                f"The model's paths of {levels.name!r} blow up, so they measure no risk. Train it "
                "again, or ask for a shorter `horizon`."
            )
        return cls(values - median, deviation, is_log)

    def centred_on(self, start: float, factor: float) -> np.ndarray:
        """Returns prices whose mean is `start`, after moves that are `factor` times larger.

        A few paths that blow up would set the mean, and centring would then sink all the others.
        So one beyond ten times the median, and beyond four deviations, counts as the furthest
        of the others.
        """
        reach = max(np.log(10), 4 * self.deviation) if self.is_log else 50 * self.deviation
        sane = self.values[np.abs(self.values) <= (reach or np.inf)]
        moves = factor * self.values.clip(sane.min(), sane.max())
        if not self.is_log:
            return start + moves - moves.mean()
        ratios = np.exp(moves - moves.max())
        return start * ratios / ratios.mean()


def parse_pairs(pairs: Sequence[str], name: str) -> list[tuple[str, float, bool]]:
    """Reads `ASSET=NUMBER` or `ASSET=NUMBER%` as the asset, the number and whether it is in %."""
    parsed = []
    for pair in pairs:
        asset, _, text = (part.strip() for part in pair.rpartition("="))
        number = pd.to_numeric(text.removesuffix("%"), errors="coerce")
        if not asset or not np.isfinite(number):
            raise UserError(f"`{name}` holds {pair!r}. Write NAME=NUMBER, with no thousands marks.")
        parsed.append((asset, float(number), text.endswith("%")))
    return parsed


def _by_asset(values: Mapping[str, float], assets: Sequence[str], name: str) -> np.ndarray:
    if unknown := [asset for asset in values if asset not in assets]:
        raise UserError(
            f"`{name}` names {', '.join(map(repr, unknown))}, but the model knows "
            f"{', '.join(map(repr, assets))}. Use those names."
        )
    if not np.isfinite(list(values.values())).all():
        raise UserError(f"`{name}` must hold finite numbers.")
    return np.array([values.get(asset, 0.0) for asset in assets], dtype=float)


def _shock(today: np.ndarray, shocks: Sequence[str], assets: Sequence[str]) -> np.ndarray:
    shocked = today.copy()
    for asset, size, in_percent in parse_pairs(shocks, "price_shock"):
        change = _by_asset({asset: size}, assets, "price_shock")
        shocked += change * (np.abs(today) / 100 if in_percent else 1)
    return shocked


def _replay(prices: Prices, text: str, held: np.ndarray, by_ratio: np.ndarray) -> dict[str, object]:
    first, last = (parse_date("replay", part) for part in text.partition(":")[::2])
    period = prices.between(first, last)
    if first < prices.dates[0] or last > prices.dates[-1] or len(period) < 2:
        raise UserError(
            f"`replay={text}` needs two or more rows inside the data, which runs from "
            f"{prices.dates[0]:%Y-%m-%d} to {prices.dates[-1]:%Y-%m-%d}."
        )
    if (no_base := by_ratio & (period.levels.iloc[0] <= 0)).any():
        raise UserError(
            f"{no_base.idxmax()!r} is not above zero on {period.dates[0]:%Y-%m-%d}, so its moves "
            "from there are no ratios. Start `replay` on another day, or add "
            "`replay_returns=difference`."
        )
    kinds = np.where(by_ratio, "log", "difference").tolist()
    path = period.windows([0], past=1, future=len(period) - 1, kinds=kinds)[0]
    scale = np.divide(prices.levels.to_numpy()[-1], path[0], np.ones(len(held)), where=by_ratio)
    losses = (path[0] - path) * scale @ held
    return {
        "scenario": f"replay {text}",
        "horizon": len(period) - 1,
        "mean_loss": losses[-1],
        "worst_loss": losses.max(),
    }
