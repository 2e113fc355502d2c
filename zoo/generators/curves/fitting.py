"""Fits the curve layer to a history, and finds the factors of each of its days."""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np

from zoo.errors import UserError
from zoo.generators.curves.layer import HISTORY_LENGTH, MONTH, RIDGE, CurveLayer
from zoo.generators.curves.strips import REACH, Profile, Strip
from zoo.generators.filtering.market import LARGEST_SHOCK, Market
from zoo.generators.matrices import second_moment
from zoo.market.curves import Curves
from zoo.market.flat_stretches import unquoted
from zoo.market.prices import Prices

# Rows with too little past to tell the volatility of their moves.
WARM_UP = 22
# Days to expiry at which one band of a profile ends and the next begins.
_BANDS = np.array([2, 5, 10, 21, 42, 63, 105, 168, 252, 378, 504, 756])
# Quotes at which a band or a month is trusted half-way. A month has one contract a year, and so
# far fewer independent figures than quotes.
_BAND_TRUST, _MONTH_TRUST = 3.0, 1000.0
# A few spreads that ran wild near expiry would pass for the rule, so that profile is flattened.
_SPREAD_STEEPNESS = 0.7
_PIECE_VALUES = 2**18

# Takes each day's `Market` and the moves that followed, `[days, n]`, and forecasts their sizes.
Learn = Callable[[Market, np.ndarray], np.ndarray]


def check_length(data: Curves | Prices, months: int) -> None:
    """Correlations need a day for each contract."""
    needed = WARM_UP + max(len(data.assets) * months, 30)
    if len(data) < needed:
        raise UserError(
            f"There are {len(data)} dates to learn from, and {len(data.assets) * months} "
            f"contracts need {needed}. Give a longer history, or fewer contracts."
        )


def fit_layer(
    data: Curves | Prices,
    is_log: np.ndarray,
    months: int,
    learn: Learn = lambda market, _: market.forecast(),
) -> tuple[CurveLayer, np.ndarray]:
    """Returns the layer, and uncorrelated factors of variance 1: `[rows - WARM_UP, n]`."""
    check_length(data, months)
    layer, random = _with_profiles(data, is_log, months), np.random.default_rng(0)
    *state, following, known = np.concatenate(list(_replay(layer, data, months)), axis=1)
    plain = Market(*state).forecast()
    shocks = _filled(following / plain, known > 0, random)
    limit = LARGEST_SHOCK * np.sqrt(np.mean(np.square(shocks), axis=0))
    moves = (shocks.clip(-limit, limit) * plain).reshape(len(shocks), -1)
    shocks = moves / learn(Market(*(values.reshape(moves.shape) for values in state)), moves)
    # A trace of noise, for a spread that never moves.
    shocks = shocks - shocks.mean(axis=0) + 1e-4 * random.standard_normal(shocks.shape)
    size = shocks.std(axis=0)
    correlation = second_moment(shocks / size)
    root = np.linalg.cholesky(correlation + RIDGE * np.eye(len(size)))
    # The level matters most, and near spreads more than far ones.
    importance = 1 / (1 + np.arange(len(size)) % months)
    rotation = np.linalg.svd(importance[:, None] * root).Vh.T
    factors = np.linalg.solve(root @ rotation, (shocks / size).T).T
    fitted = {"size": size, "correlation": correlation, "rotation": rotation}
    layer = dataclasses.replace(layer, **{k: v.astype(np.float32) for k, v in fitted.items()})
    return layer, (factors / factors.std(axis=0)).astype(np.float32)


def daily_moves(
    data: Curves | Prices, is_log: np.ndarray, months: int
) -> tuple[Strip, np.ndarray, np.ndarray]:
    """Returns each day's strip, its moves `[days, assets, contracts]`, and which are real."""
    pairs = Strip.of(data, np.arange(1, len(data)), past=2, months=months)
    moves, quoted = (values[:, 0] for values in pairs.moves(is_log, np))
    real = (quoted > 0) & ~unquoted((quoted > 0) & (moves == 0))
    return pairs, moves * real, real


def _with_profiles(data: Curves | Prices, is_log: np.ndarray, months: int) -> CurveLayer:
    pairs, moves, quoted = daily_moves(data, is_log, months)
    outright = _profile(moves, quoted, pairs.days_left, pairs.month)
    parts, known = CurveLayer(outright, outright, is_log).parts(pairs)
    near = pairs.days_left[..., :-1], pairs.month[..., :-1]
    spreads = parts[:, 0, :, 1:] * outright.at(*near, np)
    spread = _profile(spreads, known[:, 0, :, 1:] > 0, *near, _SPREAD_STEEPNESS)
    return CurveLayer(outright, spread, is_log)


def _replay(layer: CurveLayer, data: Curves | Prices, months: int) -> Iterator[np.ndarray]:
    """Yields what was known before each day, its parts' moves, and which are real."""
    rows = np.arange(WARM_UP, len(data))
    count = 1 + len(rows) * HISTORY_LENGTH * len(data.assets) * months // _PIECE_VALUES
    for piece in np.array_split(rows, min(count, len(rows))):
        parts, known = layer.parts(Strip.of(data, piece, past=HISTORY_LENGTH + 1, months=months))
        market = layer.remember(parts[:, :-1], known[:, :-1]).lifted(np)
        yield np.stack([*market, parts[:, -1], known[:, -1]])


def _filled(shocks: np.ndarray, known: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Gives a part with no quote another day's shock, and one never quoted a nearer part's."""
    for asset in range(shocks.shape[1]):
        pool = np.zeros(1)
        for shock, has in zip(shocks[:, asset].T, known[:, asset].T, strict=True):
            pool = shock[has] if has.sum() > WARM_UP else pool
            shock[~has] = random.choice(pool, (~has).sum())
    return shocks


def _profile(
    moves: np.ndarray, real: np.ndarray, days: np.ndarray, month: np.ndarray, steepness: float = 1
) -> Profile:
    """Takes `[dates, assets, contracts]`."""
    period = np.broadcast_to(np.arange(len(moves))[:, None, None] // MONTH, moves.shape)
    columns = np.abs(moves, dtype=float), period, days.clip(max=REACH - 1), month
    fitted = [
        _factors(*(values[:, asset][real[:, asset]] for values in columns), steepness=steepness)
        for asset in range(moves.shape[1])
    ]
    return Profile(*(np.array(tables, np.float32) for tables in zip(*fitted, strict=True)))


def _factors(*columns: np.ndarray, steepness: float) -> tuple[np.ndarray, np.ndarray]:
    """Fits the size of a move as a product of factors for its period, days left and month.

    The first keeps one crisis from passing for a season.
    """
    sizes, period, days, month = columns
    if not sizes.any():
        return np.full(REACH, 1e-6), np.ones(12)

    def mean(values: np.ndarray, groups: np.ndarray, trust: float) -> np.ndarray:
        totals, counts = (np.bincount(groups, each, len(_BANDS) + 1) for each in (values, None))
        return (totals + trust * values.mean()) / (counts + trust)

    band = _BANDS.searchsorted(days, side="right")
    by_band = by_month = np.ones(len(_BANDS) + 1)
    for _ in range(5):
        by_period = mean(sizes / by_band[band] / by_month[month], period, _BAND_TRUST)
        relative = sizes / by_period[period]
        by_band = mean(relative / by_month[month], band, _BAND_TRUST)
        by_month = mean(relative / by_band[band], month, _MONTH_TRUST)
    seen = np.unique(band)
    middles, logs = mean(np.log1p(days), band, 1e-9)[seen], steepness * np.log(by_band[seen])
    by_days = np.exp(np.interp(np.log1p(np.arange(REACH)), middles, logs))
    return by_days * np.mean(sizes / by_days[days] / by_month[month]), by_month[:12]
