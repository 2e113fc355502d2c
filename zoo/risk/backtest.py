"""The VaR of a book of one shape on each past day, against what happened next."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.generators.scenarios import from_generator
from zoo.instruments import Book
from zoo.instruments.contracts import Contracts, MarketData
from zoo.market.checks import check_data
from zoo.model import Model
from zoo.risk.history import History
from zoo.risk.revaluation import ImpliedMoves, Revaluation
from zoo.risk.volatilities import Volatilities
from zoo.stats.breaches import christoffersen, kupiec, traffic_light
from zoo.stats.risk import value_at_risk

LEVEL, BASEL_DAYS = 0.99, 250
# Filtered history takes in new days this often. Volatilities are each day's own.
_REFIT_ROWS = 63
_GENERATOR_PATHS = 2000
_TOMORROW = np.ones(1, int)

# Takes rows and each one's contracts, and yields the next day's prices, `[paths, 1, contracts]`.
Tomorrows = Callable[[Sequence[int], Sequence[Contracts]], Iterator[np.ndarray]]


@dataclasses.dataclass(frozen=True)
class Backtest:
    """Has a row in `days` for each `date`: its 1-day 99% `var`, and the `pnl` to the next date.

    Attributes:
        skipped: Dates on which one of the book's months had no price, or none the next day.
    """

    days: pd.DataFrame
    skipped: int

    def summary(self) -> dict[str, float | str]:
        breached, recent = self.days.breach, self.days.breach[-BASEL_DAYS:]
        count = int(breached.sum())
        (coverage, coverage_p), (clusters, clusters_p) = (
            kupiec(count, len(breached), 1 - LEVEL),
            christoffersen(breached.tolist()),
        )
        return {
            "days": len(breached),
            "breaches": count,
            "rate": count / len(breached),
            "kupiec": coverage,
            "kupiec_p": coverage_p,
            "christoffersen": clusters,
            "christoffersen_p": clusters_p,
            "basel_days": len(recent),
            "basel_breaches": int(recent.sum()),
            "basel": traffic_light(int(recent.sum()), len(recent), 1 - LEVEL),
        }


def backtest(
    book: Book,
    volatilities: Volatilities,
    first: pd.Timestamp | str,
    last: pd.Timestamp | str,
    generator: Model | None = None,
) -> Backtest:
    """Gives each day the book's months to delivery, moneyness and times to expiry."""
    data, implied = volatilities.data, ImpliedMoves(volatilities)
    today = book.contracts.follow(data, data.dates.get_loc(book.date))[0]
    wanted = np.arange(len(data) - 1)[data.dates[:-1].slice_indexer(first, last)]
    days = {row: day for row in wanted if (day := _same_shape(book, today, data, row))}
    if not (days and len(book.contracts)):
        raise UserError(
            "No date of `backtest` has positions, and prices for them on it and on the next. The "
            f"data runs from {data.dates[0]:%Y-%m-%d} to {data.dates[-1]:%Y-%m-%d}."
        )
    rows, results = list(days), []
    tomorrows = _drawn(generator, data) if generator else _filtered(data, book.contracts)
    for row, paths in zip(
        rows, tomorrows(rows, [days[row][0].contracts for row in rows]), strict=True
    ):
        held, (prices, next_prices) = days[row]
        revaluation = Revaluation(volatilities.mark(held, row, prices, smiles=False), implied, row)
        moved = np.diff(np.log(volatilities.latest_implied[row : row + 2]), axis=0)
        shifts = np.nan_to_num(moved[:, held.contracts.columns(data)])
        var = float(value_at_risk(revaluation.profit(paths, _TOMORROW), LEVEL))
        pnl = revaluation.total(next_prices[None, None], _TOMORROW, 1.0, shifts).item()
        results.append((data.dates[row], var + 0.0, pnl, -pnl > var))
    return Backtest(
        pd.DataFrame(results, columns=["date", "var", "pnl", "breach"]), len(wanted) - len(rows)
    )


def _same_shape(
    book: Book, today: np.ndarray, data: MarketData, row: int
) -> tuple[Book, np.ndarray] | None:
    """Returns the book for a past row, and its contracts' prices on that row and the next."""
    lines, contracts = book.lines, book.contracts
    # On its last day the front month has no tomorrow, so all months move on by one.
    rolls = contracts.months(data, row + 1) - contracts.months(data, row)
    contracts = dataclasses.replace(contracts, ranks=contracts.ranks + rolls)
    prices = contracts.follow(data, row, future=1)
    if np.isnan(prices).any():
        return None
    now, then = today[lines.legs], prices[0][lines.legs]
    is_positive = (now[:, 0] > 0) & (then[:, 0] > 0)
    ratio = np.divide(then[:, 0], now[:, 0], out=np.ones(len(now)), where=is_positive)
    level, past_level = (np.sum(lines.units * legs, 1) for legs in (now, then))
    unknown = {
        name: np.nan * getattr(lines, name) for name in ("volatility", "normal_vol", "correlation")
    }
    held = book.with_lines(
        strike=past_level + (lines.strike - level) * ratio,
        average=past_level + (lines.average - level) * ratio,
        **unknown,
    )
    return dataclasses.replace(held, contracts=contracts), prices


def _filtered(data: MarketData, contracts: Contracts) -> Tomorrows:
    def tomorrows(rows: Sequence[int], places: Sequence[Contracts]) -> Iterator[np.ndarray]:
        for first in range(0, len(rows), _REFIT_ROWS):
            some = slice(first, first + _REFIT_ROWS)
            history = History.fit(data, contracts, rows[first], LEVEL)
            yield from history.tomorrows(rows[some], places[some])

    return tomorrows


def _drawn(generator: Model, data: MarketData) -> Tomorrows:
    def tomorrows(rows: Sequence[int], places: Sequence[Contracts]) -> Iterator[np.ndarray]:
        check_data(generator.card, data)
        for row, own in zip(rows, places, strict=True):
            known = dataclasses.replace(data.between(None, data.dates[row]), accept_data=True)
            drawn = from_generator(
                generator, known, own, [1], num_paths=_GENERATOR_PATHS, seed=int(row)
            )
            yield drawn.prices(own.follow(known)[0])

    return tomorrows
