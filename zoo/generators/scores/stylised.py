"""The facts about daily moves that a desk checks by eye: tails, memory and correlation."""

import numpy as np

_LOWER_TAIL = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25)
TAIL_LEVELS = (*_LOWER_TAIL, 0.5, *(1 - level for level in reversed(_LOWER_TAIL)))
MAX_LAG = 10


def autocorrelation(windows: np.ndarray, max_lag: int) -> np.ndarray:
    """Pools `[windows, steps, assets]` about their common mean, and returns `[lags, assets]`."""
    centred = windows - windows.mean(axis=(0, 1))
    lags = range(1, min(max_lag, windows.shape[1] - 1) + 1)
    products = [(centred[:, lag:] * centred[:, :-lag]).mean(axis=(0, 1)) for lag in lags]
    return np.array(products) / np.square(centred).mean(axis=(0, 1))


def stylised_facts(moves: np.ndarray) -> dict[str, np.ndarray]:
    """Describes windows of daily moves, `[windows, steps, assets]`."""
    daily, total = moves.reshape(-1, moves.shape[2]), moves.sum(axis=1)
    centred = daily - daily.mean(axis=0)
    # An asset with no quote in a short test period has no correlations; they are left blank.
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "volatility": daily.std(axis=0),
            "kurtosis": np.square(np.square(centred)).mean(axis=0) / daily.var(axis=0) ** 2,
            "tails": np.quantile(daily, TAIL_LEVELS, axis=0),
            "autocorrelation": autocorrelation(moves, MAX_LAG),
            "squared_autocorrelation": autocorrelation(np.square(moves), MAX_LAG),
            "daily_correlation": np.atleast_2d(np.corrcoef(daily.T)),
            "horizon_correlation": np.atleast_2d(np.corrcoef(total.T)),
        }


def gaps_in_facts(generated: np.ndarray, real: np.ndarray) -> dict[str, float]:
    """Compares the tails and correlations of daily moves, `[..., assets]`."""
    both = [moves.reshape(-1, moves.shape[-1]) for moves in (generated, real)]
    # An asset with no quote has neither, and one asset alone has no pair.
    moving = both[1].std(axis=0) > 0
    if not moving.any():
        return {"tail_ratio": np.nan, "correlation_gap": np.nan}
    ours, theirs = (moves[:, moving] / both[1][:, moving].std(axis=0) for moves in both)
    gap = np.abs(np.corrcoef(ours.T) - np.corrcoef(theirs.T)).max()
    return {
        "tail_ratio": np.quantile(np.abs(ours), 0.99) / np.quantile(np.abs(theirs), 0.99),
        "correlation_gap": gap if moving.sum() > 1 else np.nan,
    }
