"""Out-of-sample scores: forecasts from many dates, each against what followed it."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard
from zoo.generators.sampling import draw_from_each, return_kinds
from zoo.generators.scores import forecast
from zoo.generators.scores.stylised import gaps_in_facts, stylised_facts
from zoo.market.curves import Curves
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.stats.bootstrap import block_interval

FAN_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_FANS = 8
_SAMPLE_PATHS = 8
_STYLISED_PATHS = 10_000
_RECENT_ROWS = 20


def origins_after(
    prices: Prices | Curves, last_seen: pd.Timestamp, *, steps: int, most: int
) -> np.ndarray:
    """Returns evenly spaced rows whose next `steps` rows all lie after `last_seen`."""
    rows = np.arange(prices.dates.searchsorted(last_seen, side="right") - 1, len(prices) - steps)
    return rows[:: max(1, -(-len(rows) // most))]


class Yardstick:
    """Puts assets on one scale: the log return, or the move over the mean absolute price.

    The second serves an asset that the model moves by differences, or that reaches zero.
    """

    def __init__(self, prices: Prices, kinds: Sequence[str]) -> None:
        self._is_log = (np.array(kinds) == "log") & (np.array(prices.return_kinds()) == "log")
        self._typical = prices.levels.abs().mean().to_numpy(np.float32)

    def __call__(self, paths: np.ndarray) -> np.ndarray:
        """Maps prices `[..., steps + 1, assets]` to total moves `[..., steps, assets]`."""
        values = paths / self._typical
        values[..., self._is_log] = np.log(values[..., self._is_log])
        return values[..., 1:, :] - values[..., :1, :]

    def squared_drift(self, paths: np.ndarray) -> np.ndarray:
        """Of the last mean price of `[origins, paths, dates, assets]`, less its sampling error."""
        today = paths[:, :, 0]
        change = (paths[:, :, -1] - today) / np.where(self._is_log, today, self._typical)
        return change.mean(axis=1) ** 2 - change.var(axis=1, ddof=1) / paths.shape[1]


def score_origins(
    model: Model,
    prices: Prices,
    origins: np.ndarray,
    *,
    num_paths: int,
    steps: int | None = None,
    seed: int = 0,
) -> dict[str, Any] | None:
    """Forecasts from each origin. Returns nothing if fewer than two can be forecast from.

    Returns:
        `by_origin`, the scores of each date; `real` and `generated`, the stylised facts;
        `periods`, for the checks; and `fans`. `refused` counts origins whose history a model of
        log returns cannot take.
    """
    card = GeneratorCard.of(model.card)
    prices, length = prices.select(card.assets), card.history_length
    kinds, steps = return_kinds(card, prices), steps or card.horizon
    origins = origins[origins >= length - 1]
    windows = prices.windows(origins, past=length, future=steps, kinds=kinds)
    first = length - 1 if card.mends_history else 0
    usable = (windows[:, first:length, np.array(kinds) == "log"] > 0).all(axis=(1, 2))
    origins, windows = origins[usable], windows[usable]
    if len(origins) < 2:
        return None
    measure = Yardstick(prices, kinds)
    real, shown = measure(windows[:, length - 1 :]), fan_rows(origins, steps)
    scores, kept, fans = [], [], []
    for rows, paths in draw_from_each(
        model, {"history": windows[:, :length]}, num_paths=num_paths, num_steps=steps, seed=seed
    ):
        totals = measure(paths)
        scores.append(_scores(np.ascontiguousarray(np.moveaxis(totals, 1, -1)), real[rows]))
        scores[-1]["squared_drift"] = measure.squared_drift(paths)
        kept.append(
            np.diff(totals[:, : max(1, _STYLISED_PATHS // len(origins))], axis=2, prepend=0)
        )
        fans += [
            _fan(prices.dates[origins[row] :][: steps + 1], windows[row, length - 1 :], drawn)
            for row, drawn in enumerate(paths, rows.start)
            if row in shown
        ]
    daily, generated = np.diff(real, axis=1, prepend=0), np.concatenate(kept)
    return {
        "steps": steps,
        "paths": num_paths,
        "origins": prices.dates[origins],
        "overlap": int(np.ceil(steps / np.median(np.diff(origins)))),
        "refused": int((~usable).sum()),
        "pairs": list(combinations(prices.assets, 2)),
        "by_origin": {name: np.concatenate([s[name] for s in scores]) for name in scores[0]},
        "real": stylised_facts(daily),
        "generated": stylised_facts(generated.reshape(-1, *daily.shape[1:])),
        "periods": periods(prices, kinds, origins, generated, daily),
        "fans": fans,
    }


def summarise(scored: Mapping[str, Any]) -> dict[str, float]:
    """Averages each score over origins and assets."""
    arrays = {name: np.array(values, dtype=float) for name, values in scored["by_origin"].items()}
    return {name: float(values.mean()) for name, values in arrays.items() if values.size}


def crps_gap(test: Mapping[str, Any], rival: Mapping[str, Any]) -> tuple[float, np.ndarray]:
    """Returns by how many per cent a CRPS exceeds a rival's, with the paired interval."""
    pair = np.column_stack([np.mean(one["by_origin"]["crps"], axis=1) for one in (test, rival)])

    def gap(rows: np.ndarray) -> float:
        return 100 * (rows[:, 0].mean() / rows[:, 1].mean() - 1)

    return gap(pair), block_interval(gap, pair, block=2 * test["overlap"])


def _scores(samples: np.ndarray, real: np.ndarray) -> dict[str, np.ndarray]:
    """Takes total moves `[origins, steps, assets, paths]` and `[origins, steps, assets]`."""
    ordered, last, outcome = np.sort(samples), samples[:, -1], real[:, -1]
    first, second = np.triu_indices(real.shape[2], k=1)
    spreads = np.sort(last[:, first] - last[:, second])
    # Half-way as well as the end, so that one asset alone has a pair.
    dates = [(real.shape[1] - 1) // 2, -1]
    joint = samples[:, dates].reshape(len(real), -1, samples.shape[-1])
    return {
        "crps": forecast.crps(ordered, real).mean(axis=1),
        "energy": forecast.energy_score(last, outcome),
        "variogram": forecast.variogram_score(joint, real[:, dates].reshape(len(real), -1)),
        **forecast.misses(ordered, real),
        "spread_coverage": forecast.covered(spreads, outcome[:, first] - outcome[:, second]),
    }


def periods(
    prices: Prices,
    kinds: Sequence[str],
    origins: np.ndarray,
    generated: np.ndarray,
    real: np.ndarray,
) -> dict[str, dict[str, Any]]:
    """Describes all origins, and the quarter of them whose last month was the most volatile.

    Chosen by what came after, those would be dates that even a right model misses.

    Args:
        generated: Daily moves, `[origins, paths, steps, series]`.
        real: `[origins, steps, series]`.
    """
    moves = Yardstick(prices, kinds)(np.stack([prices.previous, prices.levels], axis=1))[:, 0]
    recent = pd.DataFrame(np.abs(moves)).rolling(_RECENT_ROWS, min_periods=1).mean().iloc[origins]
    order = np.argsort((recent / recent.mean()).mean(axis=1).to_numpy(), kind="stable")
    chosen = {"all": order, "wildest quarter": order[-max(1, len(origins) // 4) :]}
    days = origins[:, None] + np.arange(real.shape[1])
    return {
        name: {"rows": np.sort(rows), "days": len(np.unique(days[rows]))}
        | gaps_in_facts(generated[rows], real[rows])
        for name, rows in chosen.items()
    }


def fan_rows(origins: np.ndarray, steps: int) -> list[int]:
    """Picks the latest origins whose windows do not overlap."""
    rows = [len(origins) - 1]
    for row in reversed(range(len(origins))):
        if origins[rows[-1]] - origins[row] >= steps:
            rows.append(row)
    return rows[:_FANS]


def _fan(dates: pd.DatetimeIndex, real: np.ndarray, paths: np.ndarray) -> dict[str, Any]:
    quantiles = np.quantile(paths, FAN_LEVELS, axis=0)
    return {
        "dates": dates,
        "real": real,
        "quantiles": quantiles,
        "samples": paths[:_SAMPLE_PATHS].copy(),
    }
