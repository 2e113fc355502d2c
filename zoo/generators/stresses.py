"""Prices under a stress: shocked at once, or on the way through a period that happens again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.instruments.contracts import Contracts, MarketData
from zoo.market.split import parse_date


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


def parse_amounts(pairs: Sequence[str], name: str) -> list[tuple[str, float]]:
    parsed = parse_pairs(pairs, name)
    if any(in_percent for *_, in_percent in parsed):
        raise UserError(f"`{name}` takes plain numbers, not percentages.")
    return [(key, number) for key, number, _ in parsed]


def parse_table(pairs: Sequence[str], name: str) -> dict[str, float]:
    amounts = parse_amounts(pairs, name)
    if len(dict(amounts)) < len(set(amounts)):
        raise UserError(f"`{name}` gives one name two values. Keep one.")
    return dict(amounts)


def parse_period(text: str, name: str) -> tuple[pd.Timestamp, pd.Timestamp]:
    first, mark, last = text.partition(":")
    if not mark:
        raise UserError(f"`{name}` is {text!r}. Write FIRST:LAST, as 2020-02-21:2020-04-21.")
    return parse_date(name, first), parse_date(name, last)


def shocked(contracts: Contracts, data: MarketData, shocks: Sequence[str]) -> np.ndarray:
    """Returns today's prices after shocks to single contracts, or to all months of an asset."""
    today = contracts.follow(data)[0]
    prices = today.copy()
    for name, size, in_percent in parse_pairs(shocks, "price_shock"):
        is_hit = contracts.matching(name, data, "price_shock")
        prices += is_hit * size * (np.abs(today) / 100 if in_percent else 1)
    return prices


def replayed(contracts: Contracts, data: MarketData, text: str, by_ratio: np.ndarray) -> np.ndarray:
    """Returns today's prices, and those after each day of a period: `[days + 1, contracts]`.

    A contract moves as the one that was as far from delivery did.
    """
    first, last = parse_period(text, "replay")
    if first < data.dates[0] or last > data.dates[-1] or len(data.between(first, last)) < 2:
        raise UserError(
            f"`replay={text}` needs two or more rows inside the data, which runs from "
            f"{data.dates[0]:%Y-%m-%d} to {data.dates[-1]:%Y-%m-%d}."
        )
    period, names = contracts.rolled(data.between(first, last)), contracts.names(data)
    unquoted = (period.levels + period.previous).isna().to_numpy()
    for row, column in np.argwhere(unquoted)[:1]:
        raise UserError(
            f"No contract as far from delivery as {names[column]!r} has a move on "
            f"{period.dates[row]:%Y-%m-%d}. Give `replay` another period."
        )
    for column in np.flatnonzero(by_ratio & (period.levels.iloc[0] <= 0))[:1]:
        raise UserError(
            f"{names[column]!r} is not above zero on {period.dates[0]:%Y-%m-%d}, so its moves "
            "from there are no ratios. Start `replay` on another day, or add "
            "`replay_returns=difference`."
        )
    kinds, today = np.where(by_ratio, "log", "difference").tolist(), contracts.follow(data)[0]
    path = period.windows([0], past=1, future=len(period) - 1, kinds=kinds)[0]
    return today + (path - path[0]) * np.divide(today, path[0], np.ones(len(today)), where=by_ratio)
