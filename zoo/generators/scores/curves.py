"""Out-of-sample scores of whole curves: of each contract, and of the spreads between them."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from zoo.cards import GeneratorCard
from zoo.generators.sampling import draw_from_each, request_at
from zoo.generators.scores import forecast
from zoo.generators.scores.rolling import FAN_LEVELS, fan_rows, periods
from zoo.market.curves import Curves
from zoo.model import Model

# Each kind of position, and how many months apart its two contracts deliver.
KINDS = {"outrights": 0, "adjacent spreads": 1, "six-month spreads": 6}
_CONTRACTS, _FANS, _STYLISED_PATHS = 12, 3, 10_000


class Cases(NamedTuple):
    """What is forecast from some rows: the first contracts that still trade `steps` rows later.

    Attributes:
        ranks: Theirs on each of `rows`, `[rows, assets, contracts]`.
        prices: `[rows, steps + 1, assets, contracts]`.
    """

    rows: np.ndarray
    ranks: np.ndarray
    prices: np.ndarray
    is_log: np.ndarray

    @classmethod
    def of(cls, curves: Curves, rows: np.ndarray, steps: int, months: int, kinds: Any) -> Self:
        """Leaves out the rows on which one has no quote or, with log returns, is not positive."""
        is_log, first = np.array(kinds) == "log", curves.front[rows + steps] - curves.front[rows]
        ranks = first[..., None] + np.arange(np.clip(months - first.max(), 0, _CONTRACTS))
        strips = curves.strips(rows, past=1, future=steps, months=months).prices
        prices = np.take_along_axis(strips, ranks[:, None], 3)
        quoted = np.isfinite(prices[:, [0, 1, -1]]).all(axis=(1, 2))
        count = np.cumprod(quoted.mean(axis=0) >= 0.5).sum()
        prices, ranks = prices[..., :count], ranks[..., :count]
        kept = quoted[:, :count].all(1) & ~((prices <= 0) & is_log[:, None]).any(axis=(1, 2, 3))
        return cls(rows[kept], ranks[kept], prices[kept], is_log)

    @property
    def kinds(self) -> dict[str, int]:
        return {kind: apart for kind, apart in KINDS.items() if apart < self.ranks.shape[2]}

    @property
    def unit(self) -> np.ndarray:
        """One per cent of each day's mean price, `[rows, assets, 1]`."""
        return np.abs(self.prices[:, 0]).mean(axis=2, keepdims=True) / 100

    def score(self, pieces: Iterable[tuple[slice, np.ndarray]]) -> dict[str, np.ndarray]:
        """Returns each score as `[rows, assets x kinds]`, averaged over the kind's positions.

        `crps_percent` is in `unit`. So that spreads count too, `crps` is that over the column's
        mean absolute outcome.

        Args:
            pieces: Rows, and their changes in price by the first and the last step:
                `[rows, 2, assets, contracts, paths]`.
        """
        real = ((self.prices[:, [1, -1]] - self.prices[:, :1]) / self.unit[:, None])[..., None]
        scores = [
            _scores((drawn / self.unit[rows, None, ..., None]).astype("f"), real[rows], self.kinds)
            for rows, drawn in pieces
        ]
        joined = {name: np.concatenate([one[name] for one in scores]) for name in scores[0]}
        sizes = np.maximum(joined.pop("outcome").mean(axis=0), 1e-9)
        is_spread = np.tile([*self.kinds.values()], self.ranks.shape[1]) > 0
        spreads = joined["coverage"][:, is_spread]
        return {"crps": joined["crps_percent"] / sizes, **joined, "spread_coverage": spreads}


def score_curves(
    model: Model,
    curves: Curves,
    origins: np.ndarray,
    *,
    num_paths: int,
    steps: int | None = None,
    months: int = 0,
    seed: int = 0,
) -> dict[str, Any] | None:
    """Forecasts from each origin, as `score_origins` does for rolled series.

    Returns:
        Also `columns`, the asset and kind of each column of `by_origin`, and the `volatility` of
        each scored contract.
    """
    card = GeneratorCard.of(model.card)
    curves, steps = curves.select(card.assets), steps or card.horizon
    if len(origins) < 2:
        return None
    cases = Cases.of(curves, origins, steps, months or card.months, card.returns)
    if len(cases.rows) < 2 or not cases.kinds:
        return None
    kept, ends = [], []
    request = request_at(card, curves, cases.rows)
    columns = cases.ranks + card.months * np.arange(len(card.assets))[:, None]

    def pieces() -> Iterable[tuple[slice, np.ndarray]]:
        sizes = {"num_paths": num_paths, "num_steps": steps, "seed": seed}
        for rows, paths in draw_from_each(model, request, **sizes):
            own = np.stack([one[..., some] for one, some in zip(paths, columns[rows], strict=True)])
            kept.append(own[:, : max(1, _STYLISED_PATHS // len(cases.rows))].copy())
            ends.append(np.quantile(own[:, :, -1], FAN_LEVELS, axis=1).swapaxes(0, 1))
            yield rows, np.moveaxis(own[:, :, [1, -1]] - own[:, :, :1], 1, -1)

    by_origin = cases.score(pieces())
    generated = np.diff(np.concatenate(kept), axis=2) / cases.unit[:, None, None]
    real = np.nan_to_num(np.diff(cases.prices, axis=1)) / cases.unit[:, None]
    return {
        "steps": steps,
        "paths": num_paths,
        "origins": curves.dates[cases.rows],
        "overlap": int(np.ceil(steps / np.median(np.diff(cases.rows)))),
        "refused": len(origins) - len(cases.rows),
        "columns": [(asset, kind) for asset in card.assets for kind in cases.kinds],
        "by_origin": by_origin,
        "periods": periods(
            curves.rolled(1), card.returns, cases.rows, *map(_front, (generated, real))
        ),
        "volatility": {
            "real": np.sqrt(np.square(real).mean(axis=(0, 1))),
            "generated": np.sqrt(np.square(generated).mean(axis=(0, 1, 2))),
        },
        "fans": [
            {
                "dates": curves.dates[cases.rows[row] + np.array([0, steps])],
                "delivery": curves.front[cases.rows[row], :, None] + cases.ranks[row],
                "real": cases.prices[row, [0, -1]],
                "quantiles": np.concatenate(ends)[row],
            }
            for row in fan_rows(cases.rows, max(steps, np.ptp(cases.rows) // _FANS))[:_FANS][::-1]
        ],
    }


def _front(moves: np.ndarray) -> np.ndarray:
    """Keeps each asset's first contract and first spread, as the last axis."""
    both = np.concatenate([moves[..., :1], np.diff(moves[..., :2])], axis=-1)
    return both.reshape(*moves.shape[:-2], -1)


def _scores(drawn: np.ndarray, real: np.ndarray, kinds: dict[str, int]) -> dict[str, np.ndarray]:
    results = []
    for apart in kinds.values():
        samples, outcome = (
            each[..., :-apart, :] - each[..., apart:, :] if apart else each
            for each in (drawn, real)
        )
        ordered, outcome = np.sort(samples), outcome[..., 0]
        # As a share of the price, and less its sampling error.
        drift = ordered[:, 1].mean(-1) ** 2 - ordered[:, 1].var(-1, ddof=1) / ordered.shape[-1]
        scores = {
            "crps_percent": forecast.crps(ordered[:, 1], outcome[:, 1]),
            **forecast.misses(ordered, outcome),
            "squared_drift": drift / 100**2,
            "outcome": np.abs(outcome[:, 1]),
        }
        results.append({name: values.mean(axis=2) for name, values in scores.items()})
    return {
        name: np.stack([one[name] for one in results], axis=2).reshape(len(real), -1)
        for name in results[0]
    }
