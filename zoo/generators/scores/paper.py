"""The generator paper's in-sample scores, with a measure of memorising to read beside them."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min

from zoo.cards import GeneratorCard
from zoo.generators.sampling import draw_from_each, return_kinds
from zoo.generators.windows import overlapping, prices_from, training_moves
from zoo.market.prices import Prices
from zoo.model import Model

MARGINAL_CELLS = ("p05", "avg", "p95", "qvar")
_MEMORISING_SAMPLE = 2000
_MOST_HISTORIES = 2500


def quadratic_variation(paths: np.ndarray) -> np.ndarray:
    """Sums the squared daily moves of `[paths, dates, assets]`, and averages over paths."""
    return np.square(np.diff(paths, axis=1)).sum(axis=1).mean(axis=0)


def paper_cells(generated: np.ndarray, real: np.ndarray) -> dict[str, Any]:
    """Compares two sets of windows `[paths, dates, assets]` that start at 1. Lower is better.

    Returns:
        For each asset, the mean over dates of the squared gap in the 5% quantile, the mean and
        the 95% quantile, and the squared gap in quadratic variation. `corr` is the mean over dates
        and entries of the squared gap between covariance matrices.
    """

    def statistics(paths: np.ndarray) -> dict[str, np.ndarray]:
        low, high = np.quantile(paths, [0.05, 0.95], axis=0)
        centred = (paths - paths.mean(axis=0)).transpose(1, 0, 2)
        covariances = centred.transpose(0, 2, 1) @ centred / (len(paths) - 1)
        qvar = quadratic_variation(paths)[None]
        return {
            "p05": low,
            "avg": paths.mean(0),
            "p95": high,
            "qvar": qvar,
            "corr": covariances.ravel(),
        }

    ours, theirs = statistics(generated), statistics(real)
    return {name: np.square(ours[name] - theirs[name]).mean(axis=0) for name in ours}


def cells_won(cells: dict[str, Any], rival: dict[str, Any]) -> int:
    return sum(int(np.sum(np.less(cells[name], rival[name]))) for name in (*MARGINAL_CELLS, "corr"))


def novelty(generated: np.ndarray, real: np.ndarray) -> float:
    """Returns how far generated windows lie from the training ones: 0 for copies, near 1 if new.

    It is the median distance from a generated window's daily moves to the nearest training
    window's, over that from a training window to the nearest one that does not overlap it.
    """
    generated, real = np.diff(generated[:_MEMORISING_SAMPLE], axis=1), np.diff(real, axis=1)
    steps, scale = real.shape[1], np.sqrt(np.square(real).mean(axis=(0, 1)))
    generated, real = ((moves / scale).reshape(len(moves), -1) for moves in (generated, real))
    _, to_real = pairwise_distances_argmin_min(generated, real)
    rows = np.arange(len(real))[:: 1 + len(real) // _MEMORISING_SAMPLE]
    between = pairwise_distances(real[rows], real)
    between[np.abs(rows[:, None] - np.arange(len(real))) < steps] = np.inf
    return float(np.median(to_real) / np.median(between.min(axis=1)))


def score_in_sample(
    model: Model, training: Prices, *, num_paths: int = 10_000, seed: int = 0
) -> dict[str, Any]:
    """Scores paths from the training windows' own histories against those windows.

    Windows are divided by their first price. For an asset whose moves are differences that could
    be zero, so its moves are divided by its mean absolute price.
    """
    card = GeneratorCard.of(model.card)
    training = training.select(card.assets)
    kinds, horizon, length = return_kinds(card, training), card.horizon, card.history_length
    is_log, typical = np.array(kinds) == "log", training.levels.abs().mean().to_numpy()
    moves = training_moves(training, kinds, card.jump_filter)
    real = prices_from(overlapping(moves / np.where(is_log, 1, typical), horizon), 1.0, kinds)

    pasts = overlapping(moves, length - 1 + horizon)[:, : length - 1]
    picked = np.linspace(0, len(pasts) - 1, min(len(pasts), _MOST_HISTORIES)).astype(int)
    histories = prices_from(pasts[picked], typical, kinds)
    each = -(-num_paths // len(picked))
    pieces = draw_from_each(
        model, {"history": histories}, num_paths=each, num_steps=horizon, seed=seed
    )
    paths = np.concatenate([piece for _, piece in pieces]).astype(float)
    # Paths first, so that any leading part of the sample covers all histories.
    paths = paths.transpose(1, 0, 2, 3).reshape(-1, horizon + 1, len(kinds))
    generated = 1 + (paths - paths[:, :1]) / np.where(is_log, paths[:, :1], typical)
    return {
        "windows": len(real),
        "cells": paper_cells(generated, real),
        "qvar_ratio": quadratic_variation(generated) / quadratic_variation(real),
        "novelty": novelty(generated, real),
    }
