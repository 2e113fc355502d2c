"""Gives each option its volatility: the book's own, or else the settlements', or else history's."""

import dataclasses
import functools
import itertools

import numpy as np
import pandas as pd

from zoo.instruments import AmericanOption, Book
from zoo.instruments.contracts import Contracts, MarketData, daily_pairs
from zoo.pricing import surface
from zoo.pricing.surface import MONTH, Surface, at_the_money
from zoo.risk.forecast import Forecast
from zoo.risk.marks import Marks, damping

OWN, HISTORY, SCALED = "book", "history", "history, scaled to the implied"
# From the best to the worst. A spread is known by the worst of its legs.
SOURCES = ("", OWN, surface.LISTED, surface.OTHER_EXPIRIES, surface.OTHER_MONTHS, SCALED, HISTORY)
# Rows for which an implied volatility stands, when the next is missing.
_STALE_ROWS = 5


@dataclasses.dataclass(frozen=True, eq=False)
class Volatilities:
    """What a market knows of volatility. Each question is about one row, and uses no later one.

    Attributes:
        settlements: From `read_settlements`.
        implied_vol: From `read_implied_vol`.
    """

    data: MarketData
    rate: float = 0.0
    settlements: pd.DataFrame | None = None
    implied_vol: pd.DataFrame | None = None

    @functools.cached_property
    def implied(self) -> np.ndarray:
        """At the money for a month, `[dates, assets]`, with NaN where it is unknown."""
        table = pd.DataFrame(np.nan, self.data.dates, self.data.assets)
        if self.settlements is not None:
            table.update(at_the_money(self.settlements, self.rate))
        if self.implied_vol is not None:
            # One asset's series comes from one file, or a change of file would pass for a move.
            given = self.implied_vol.reindex(self.data.dates).filter(self.data.assets)
            table[given.columns] = given
        return table.to_numpy()

    def surface(
        self, row: int, is_lognormal: bool = True, is_american: bool = False
    ) -> Surface | None:
        """Quotes that do not say how they are exercised count as `is_american` says."""
        if self.settlements is None:
            return None
        quotes = self.settlements[self.settlements.date == self.data.dates[row]]
        quotes = quotes.fillna({"is_american": float(is_american)})
        return Surface.of(quotes, self.rate, is_lognormal) if len(quotes) else None

    def mark(self, book: Book, row: int, prices: np.ndarray, *, smiles: bool = True) -> Marks:
        """Marks a book whose contracts have these places on a row, and these prices."""
        lines, is_leg = book.lines, book.lines.units != 0
        forwards, has_normal = prices[lines.legs], ~np.isnan(lines.normal_vol)
        is_leg &= (lines.right != 0)[:, None]
        is_lognormal = _is_lognormal(book, forwards) & ~has_normal
        scale = np.where(forwards == 0, 1.0, np.abs(forwards))
        volatility = np.where(is_leg & ~has_normal[:, None], lines.volatility, 0.0)
        volatility[has_normal, 0] = (lines.normal_vol / np.abs(lines.units * scale)[:, 0])[
            has_normal
        ]
        sources = SOURCES.index(OWN) * is_leg.astype(int)
        is_american = np.array([kind is AmericanOption for kind, _ in book.kinds], bool)[lines.kind]
        for model, style in itertools.product((True, False), repeat=2) if smiles else ():
            wanted = (
                np.isnan(volatility) & ((is_lognormal == model) & (is_american == style))[:, None]
            )
            if wanted.any() and (quoted := self.surface(row, model, style)):
                self._read(quoted, book, row, prices, wanted, volatility, sources)
                volatility[wanted] /= 1.0 if model else scale[wanted]

        correlation = np.where(np.eye(3), 1.0, np.nan_to_num(lines.correlation)[:, None, None])
        uncorrelated = is_leg[:, 1] & np.isnan(lines.correlation) & ~has_normal
        if (wanted := np.isnan(volatility)).any() or uncorrelated.any():
            forecast, ratios = self._forecast(book.contracts, row)
            places, days = lines.legs[wanted], lines.days[wanted.nonzero()[0]]
            is_log, is_scaled = forecast.is_log[places], ~np.isnan(ratios[places])
            ahead = forecast.volatility(places, days) * np.nan_to_num(
                ratios[places], nan=1
            ) ** damping(days)
            volatility[wanted] = ahead / np.where(is_log, 1.0, scale[wanted])
            sources[wanted] = np.where(is_scaled, SOURCES.index(SCALED), SOURCES.index(HISTORY))
            is_lognormal[wanted.nonzero()[0][~is_log]] = False
            correlation[uncorrelated] = forecast.correlations(lines.legs[uncorrelated])
        source = np.array(SOURCES)[sources.max(1)]
        return Marks(book, prices, volatility, correlation, is_lognormal, scale, source, self.rate)

    def _read(
        self,
        quoted: Surface,
        book: Book,
        row: int,
        prices: np.ndarray,
        wanted: np.ndarray,
        volatility: np.ndarray,
        sources: np.ndarray,
    ) -> None:
        """Fills in the wanted legs. Those of a spread are read at the money."""
        lines, contracts = book.lines, book.contracts
        months = contracts.months(self.data, row)
        for place in np.unique(lines.legs[wanted]):
            at = (wanted & (lines.legs == place)).nonzero()
            strike = np.where(lines.units[at[0], 1] != 0, prices[place], lines.strike[at[0]])
            volatility[at], names = quoted.volatility(
                contracts.assets[place],
                months[place],
                forward=prices[place],
                strike=strike,
                days=lines.days[at[0]],
            )
            sources[at] = pd.Index(SOURCES).get_indexer(names)

    @functools.cached_property
    def _pairs(self) -> np.ndarray:
        return daily_pairs(self.data)

    @functools.cached_property
    def latest_implied(self) -> np.ndarray:
        return pd.DataFrame(self.implied).ffill(limit=_STALE_ROWS).to_numpy()

    def _forecast(self, contracts: Contracts, row: int) -> tuple[Forecast, np.ndarray]:
        """Also returns, by contract, its asset's implied volatility over the forecast of that."""
        # An option with a month to run is on the second contract, more often than not.
        second = np.full(len(contracts), min(1, self._pairs.shape[3] - 1))
        both = Contracts(np.tile(contracts.assets, 2), np.concatenate([contracts.ranks, second]))
        forecast = Forecast.of(both, self.data, self._pairs, row)
        ratios = self.latest_implied[row, contracts.columns(self.data)]
        ratios[~forecast.is_log[: len(contracts)]] = np.nan
        known = np.flatnonzero(~np.isnan(ratios))
        ratios[known] /= forecast.volatility(len(contracts) + known, np.full(len(known), MONTH))
        return forecast, ratios


def _is_lognormal(book: Book, forwards: np.ndarray) -> np.ndarray:
    """Bachelier takes what is not positive, calendar spreads and three legs."""
    lines, (_, assets) = book.lines, np.unique(book.contracts.assets, return_inverse=True)
    has_second, has_third = lines.units[:, 1:].T != 0
    is_across = (assets[lines.legs[:, 0]] != assets[lines.legs[:, 1]]) & ~has_third
    return (forwards > 0).all(1) & np.where(has_second, is_across, lines.strike > 0)
