"""Trains each generator on a simulated market, and measures how far it is from the known law."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression

from zoo.generators import GENERATORS, fit_generator, model_class
from zoo.generators.config import DeepConfig, GeneratorConfig
from zoo.generators.scores.stylised import autocorrelation
from zoo.generators.windows import overlapping, prices_from
from zoo.market import Prices
from zoo.model import Model
from zoo.training.monitor import Monitor

Gaps = dict[str, float]


def market(moves: np.ndarray, kind: str = "difference") -> Prices:
    """Returns the prices, from 100, that make these moves."""
    levels = prices_from(moves[None], np.array(100.0), [kind] * moves.shape[1])[0]
    dates = pd.date_range("1900-01-01", periods=len(levels))
    names = [f"asset{index}" for index in range(moves.shape[1])]
    return Prices.from_levels(pd.DataFrame(levels, dates, names), simulated=True)


def fit(config: GeneratorConfig, moves: np.ndarray, seed: int, kind: str = "difference") -> Model:
    return fit_generator(
        dataclasses.replace(config, returns=(kind,)), market(moves, kind), seed=seed
    )


def correlated(days: int, assets: int, correlation: float, seed: int) -> np.ndarray:
    covariance = correlation + (1 - correlation) * np.eye(assets)
    return np.random.default_rng(seed).multivariate_normal(np.zeros(assets), covariance, days)


def autoregression(days: int, phi: Sequence[float], correlation: float, seed: int) -> np.ndarray:
    noise = correlated(days + 200, len(phi), correlation, seed)
    series = [lfilter([1], [1, -p], column) for p, column in zip(phi, noise.T, strict=True)]
    return np.transpose(series)[200:]


def garch_process(days: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns GARCH(1,1) moves with alpha 0.1 and beta 0.85, and each one's volatility."""
    shocks, variance = np.random.default_rng(seed).standard_normal(days), np.ones(days)
    for day in range(1, days):
        variance[day] = 0.05 + (0.1 * shocks[day - 1] ** 2 + 0.85) * variance[day - 1]
    return (np.sqrt(variance) * shocks)[:, None], np.sqrt(variance)


def drawn_moves(model: Model, pasts: np.ndarray, paths: int, steps: int) -> np.ndarray:
    """Returns moves `[pasts, paths, steps, assets]` that follow the moves in `pasts`."""
    kinds = model.card["returns"]
    history = prices_from(pasts, np.array(100.0), kinds)
    drawn = model.serve(history=history, num_paths=paths, num_steps=steps, seed=0)["paths"]
    return np.diff(np.log(drawn) if kinds[0] == "log" else drawn, axis=2)


def black_scholes(config: GeneratorConfig, seed: int) -> Gaps:
    """Two assets with daily volatilities of 1% and 3%, and a correlation of 0.6."""
    volatility = np.array([0.01, 0.03])
    model = fit(config, correlated(20_000, 2, 0.6, seed) * volatility, seed, "log")
    moves = drawn_moves(model, np.empty((1, 0, 2)), 10_000, config.horizon).reshape(-1, 2)
    return {
        "volatility, relative": np.abs(moves.std(axis=0) / volatility - 1).max(),
        "correlation": abs(np.corrcoef(moves.T)[0, 1] - 0.6),
    }


def ornstein_uhlenbeck(config: GeneratorConfig, seed: int) -> Gaps:
    """Windows that start at their mean, and lose 0.1 of their distance from it each day."""
    noise = np.random.default_rng(seed).standard_normal((5000, config.horizon, 1))
    windows = np.diff(lfilter([1], [1, -0.9], noise, axis=1), axis=1, prepend=0)
    model: Any = model_class(config.generator)(
        config.to_dict(), assets=["asset"], returns=["difference"], rows=len(windows), seed=seed
    )
    model.scale.assign([1.0])
    model.learn_windows(windows.astype(np.float32), Monitor())
    moves = drawn_moves(model, np.empty((1, 0, 1)), 10_000, config.horizon)[0]
    levels, moves = (moves.cumsum(axis=1) - moves).ravel(), moves.ravel()
    slope = np.polyfit(levels, moves, 1)[0]
    return {
        "reversion": abs(slope + 0.1),
        "volatility, relative": abs(np.std(moves - slope * levels) - 1),
    }


def garch(config: GeneratorConfig, seed: int) -> Gaps:
    """Tomorrow's volatility under a GARCH(1,1), on dates after training."""
    moves, volatility = garch_process(12_000, seed)
    model = fit(config, moves[:10_000], seed)
    days, length = np.arange(10_000, 12_000, 10), model.card["history_length"] - 1
    pasts = np.stack([moves[day - length : day] for day in days])
    forecast = drawn_moves(model, pasts, 4000, 1).std(axis=1).ravel()
    return {"next volatility, relative": np.abs(forecast / volatility[days] - 1).mean()}


def _autoregressive(phi: np.ndarray) -> Callable[[GeneratorConfig, int], Gaps]:
    def law(config: GeneratorConfig, seed: int) -> Gaps:
        model = fit(config, autoregression(20_000, list(phi), 0.5, seed), seed)
        moves = drawn_moves(model, np.empty((1, 0, len(phi))), 5000, config.horizon)[0]
        gaps = np.abs(autocorrelation(moves, 3) - phi ** np.arange(1, 4)[:, None])
        noise = (moves[:, 1:] - phi * moves[:, :-1]).reshape(-1, len(phi))
        pairs = np.corrcoef(noise.T)[np.triu_indices(len(phi), k=1)]
        return {
            "autocorrelation, lags 1-3": gaps.mean(),
            "noise correlation": np.abs(pairs - 0.5).mean(),
        }

    return law


def _vector_autoregression(assets: int) -> Callable[[GeneratorConfig, int], Gaps]:
    def law(config: GeneratorConfig, seed: int) -> Gaps:
        real = autoregression(40_000, [0.8] * assets, 0.8, seed)
        model = fit(config, real, seed)
        pasts, following = np.split(overlapping(real, 4), [3], axis=1)
        moves = drawn_moves(model, pasts, 1, 30)[:, 0]
        inputs, outcomes = pasts.reshape(len(pasts), -1), following[:, 0]
        scores = [
            LinearRegression().fit(inputs, y).score(inputs, outcomes)
            for y in (moves[:, 0], outcomes)
        ]
        return {
            "lag-1 autocorrelation": np.abs(autocorrelation(moves, 1) - 0.8).mean(),
            "R2 on real data": abs(scores[0] - scores[1]),
        }

    return law


LAWS: dict[str, tuple[str, Callable[[GeneratorConfig, int], Gaps]]] = {
    "gbm: Black-Scholes": ("gbm", black_scholes),
    "garch: GARCH(1,1)": ("garch", garch),
    "neural_garch: GARCH(1,1)": ("neural_garch", garch),
    "cegen: Black-Scholes": ("cegen", black_scholes),
    "cegen: Ornstein-Uhlenbeck": ("cegen", ornstein_uhlenbeck),
    "siggan: VAR(1), 1 asset": ("siggan", _vector_autoregression(1)),
    "siggan: VAR(1), 3 assets": ("siggan", _vector_autoregression(3)),
    "cotgan: AR(1), 10 assets": ("cotgan", _autoregressive(np.linspace(0.1, 0.9, 10))),
    "tsgan: AR(1), 3 assets": ("tsgan", _autoregressive(np.array([0.1, 0.5, 0.8]))),
}


def recover(law: str, seed: int, **settings: Any) -> Gaps:
    """Returns absolute errors. Nothing corrects the paths, so the networks must find the law."""
    generator, measure = LAWS[law]
    if issubclass(GENERATORS[generator], DeepConfig):
        settings |= {"recolour": False, "volatility_filter": False}
    return measure(GENERATORS[generator](drift=True, **settings), seed)
