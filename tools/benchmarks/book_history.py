"""Books on real prices: held-out settlements, breaches of the VaR, and P&L explained."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from zoo.instruments import read_book, read_implied_vol, read_settlements
from zoo.market import Curves, read_curves
from zoo.pricing.surface import YEAR, Surface
from zoo.pricing.vanilla import european
from zoo.risk import Assessment, BookConfig
from zoo.risk.backtest import Backtest
from zoo.risk.explain import PARTS

# Each file of options, its curves, and its tick.
CHAINS = {"henry_hub_2020": ("henry_hub", 0.001), "wti_2012": ("wti", 0.01)}
ONE_DAY = BookConfig(horizon=(1,))


def held_out(folder: Path) -> Iterator[dict[str, object]]:
    """Fits to every second strike of each chain, and prices the calls and puts of the others."""
    for name, (market, tick) in CHAINS.items():
        curves = read_curves(folder / "curves" / f"{market}.csv")
        quotes = read_settlements(folder / "options" / f"{name}.csv", curves)
        chain = ["date", "month", "expiry"]
        is_kept = quotes.groupby(chain).strike.rank(method="dense") % 2 == 1
        surfaces = {date: Surface.of(day) for date, day in quotes[is_kept].groupby("date")}
        tested, errors = quotes[~is_kept & (quotes.price > 10 * tick)], []
        for (date, month, expiry), some in tested.groupby(chain):
            terms = {key: some[key].to_numpy() for key in ("forward", "strike")}
            days = np.full(len(some), (expiry - date).days)
            volatility, _ = surfaces[date].volatility(curves.assets[0], month, **terms, days=days)
            price = european(
                some.sign, some.forward, some.strike, volatility * np.sqrt(days / YEAR)
            )
            errors.append(100 * (price / some.price - 1).abs())
        error = pd.concat(errors)
        is_out = tested.sign * (tested.strike - tested.forward) >= 0
        yield {
            "chains": name,
            "held out": len(error),
            "unpriced": int(error.isna().sum()),
            "median, %": error.median(),
            "95th percentile, %": error.quantile(0.95),
            "median out of the money, %": error[is_out].median(),
        }


def breaches(folder: Path, market: str, first: str, last: str) -> Iterator[dict[str, object]]:
    curves = read_curves(folder / "curves" / f"{market}.csv")
    (asset,), known = curves.assets, curves.between(None, last)
    # The next day is a weekday, so that each day of the test runs time down by one day.
    midweek = known.dates[(known.dates.day_of_week == 1) & (known.dates.day < 15)][-1]
    known = curves.between(None, midweek)
    front, price, expiry = _front(known), known.prices[-1, 0, 1], midweek + pd.Timedelta(days=21)
    straddle = {
        "delivery": str(front + 1),
        "type": ["call", "put"],
        "strike": price,
        "expiry": expiry,
    }
    books = {
        "front month, long": {"delivery": [str(front)], "quantity": 1},
        "front month, short": {"delivery": [str(front)], "quantity": -1},
        "adjacent spread": {"delivery": [str(front), str(front + 1)], "quantity": [1, -1]},
        "short straddle": {**straddle, "quantity": -1},
    }

    def test(terms: dict, date: pd.Timestamp, *period: object, **sources: pd.DataFrame) -> Backtest:
        book = read_book(pd.DataFrame(terms), curves, date=date)
        return Assessment(book, curves, ONE_DAY, **sources).backtest(*period)

    results = {name: test(terms, midweek, first, last) for name, terms in books.items()}
    if asset in pd.read_csv(folder / "implied_vol.csv", nrows=0):
        implied = read_implied_vol(folder / "implied_vol.csv", [asset])
        results["short straddle, implied moving"] = test(
            books["short straddle"], midweek, first, last, implied_vol=implied
        )
    # Seasons are months of the year, not distances from delivery, so the book is new at each roll.
    period, parts = curves.between(first, last), []
    for _, dates in period.dates.to_series().groupby(period.front[:, 0]):
        terms = _seasons(_front(curves.between(None, dates.iloc[0])))
        parts.append(test(terms, dates.iloc[0], dates.iloc[0], dates.iloc[-1]))
    days = pd.concat([part.days for part in parts], ignore_index=True)
    results["winter against summer"] = Backtest(days, sum(part.skipped for part in parts))
    for name, result in results.items():
        scores = result.summary()
        yield {
            "market": market,
            "book": name,
            **{key: scores[key] for key in ("days", "breaches")},
            "rate, %": 100 * float(scores["rate"]),
            **{key: scores[key] for key in ("kupiec_p", "christoffersen_p")},
        }


def _front(curves: Curves) -> pd.Period:
    return pd.Period(ordinal=curves.front[-1, 0], freq="M")


def _seasons(front: pd.Period) -> dict[str, list]:
    """Long November to March and short April to October, in equal volumes: the next two whole."""
    starts = [front + ahead for ahead in range(1, 13) if (front + ahead).month in (4, 11)]
    is_winter = [start.month == 11 for start in starts]
    return {
        "delivery": [
            f"{s}:{s + (4 if winter else 6)}" for s, winter in zip(starts, is_winter, strict=True)
        ],
        "quantity": [7 if winter else -5 for winter in is_winter],
    }


def explained(folder: Path, market: str, last: str, days: int = 250) -> Iterator[dict[str, object]]:
    """Trades twelve options on each 21st day and holds them to expiry."""
    curves = read_curves(folder / "curves" / f"{market}.csv").between(None, last)
    curves = curves.between(curves.dates[-days - 800], None)
    implied, random = (
        read_implied_vol(folder / "implied_vol.csv", curves.assets),
        np.random.default_rng(0),
    )
    dates, trades = curves.dates[-days - 1 :], []
    for date in dates[::21]:
        known = curves.between(None, date)
        for rank in random.integers(1, 9, 12):
            month = _front(known) + rank
            trades.append(
                {
                    "trade_date": date,
                    "delivery": str(month),
                    "type": random.choice(["call", "put"]),
                    "strike": known.prices[-1, 0, rank] * random.uniform(0.85, 1.15),
                    "expiry": curves.expiries.iloc[:, 0][month] - pd.offsets.BDay(3),
                    "quantity": random.choice([-1, 1]) * random.integers(1, 10),
                }
            )
    table, totals, gap = pd.DataFrame(trades), [], 0.0
    before = None
    for date in dates:
        result = Assessment(read_book(table, curves, date=date), curves, implied_vol=implied)
        value, parts = result.values.set_index("id").value, result.explain.set_index("id")
        if before is not None:
            change = value - before.reindex(value.index).fillna(0)
            gap = max(gap, (parts[list(PARTS)].sum(axis=1) - change).abs().max())
            totals.append(parts.sum())
        before = value
    daily = pd.DataFrame(totals)
    # A new option has no price here, so its whole value would pass for P&L that is explained.
    moved = daily.change - daily.new_trades
    yield {
        "market": market,
        "to": last,
        "unexplained, %": 100 * daily.unexplained.abs().sum() / moved.abs().sum(),
        "delta hedged, %": 100 * daily.unexplained.abs().sum() / (moved - daily.price).abs().sum(),
        "largest gap to the change in value": gap,
    }
