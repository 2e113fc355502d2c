"""Implied volatilities from option settlements, for any strike and expiry."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from zoo.pricing.implied import implied_volatility

YEAR, MONTH = 365, 30
LISTED = "settlements"
OTHER_EXPIRIES, OTHER_MONTHS = "settlements of other expiries", "settlements of other months"
_CHAIN = ["date", "asset", "month", "expiry"]
# A tick is a round number, and no more than this share of the forward.
_ROUND, _LARGEST_TICK = (1.0, 2.5, 5.0), 0.005
# Nearer to expiry than this, an implied volatility is mostly that of one event.
_FEWEST_DAYS = 7


class Smile(NamedTuple):
    """The volatility of one expiry, by distance from the money."""

    days: float
    at: Callable[[np.ndarray], np.ndarray]


@dataclasses.dataclass(frozen=True)
class Surface:
    """One day's smiles, by asset and delivery month, each in order of expiry.

    Volatilities are fractions a year or, if not lognormal, price units a year.

    Attributes:
        counts: The quotes that were used, and those that were dropped, by reason.
    """

    smiles: dict[tuple[str, int], list[Smile]]
    counts: dict[str, int]
    is_lognormal: bool

    @classmethod
    def of(cls, quotes: pd.DataFrame, rate: float = 0.0, is_lognormal: bool = True) -> Self:
        """Takes one day's rows of `read_settlements`."""
        quotes = _screened(quotes)
        used = _with_volatilities(quotes[quotes.why == ""], rate, is_lognormal)
        quotes.loc[used.index[~(used.volatility > 0)], "why"] = "outside their bounds"
        smiles: dict[tuple[str, int], list[Smile]] = {}
        chains = used[used.volatility > 0].groupby(["asset", "month", "days"])
        for (asset, month, days), chain in chains:
            distance = _distance(chain.strike, chain.forward, is_lognormal)
            variances = np.square(chain.volatility).groupby(distance).mean()
            smiles.setdefault((asset, month), []).append(Smile(days, _interpolated(variances)))
        uses = ("dropped " + quotes.why).mask(quotes.why == "", "used")
        return cls(smiles, uses.value_counts().to_dict(), is_lognormal)

    def volatility(
        self, asset: str, month: int, *, forward: np.ndarray, strike: np.ndarray, days: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the volatilities of options on one contract, and where each comes from.

        A month with no quotes takes from those on both sides of it, or else gets NaN.
        """
        distance = _distance(strike, forward, self.is_lognormal)
        if smiles := self.smiles.get((asset, month)):
            is_listed = np.isin(days, [smile.days for smile in smiles])
            sources = np.where(is_listed, LISTED, OTHER_EXPIRIES)
            return np.sqrt(_variance(smiles, distance, days)), sources
        months = np.array([other for name, other in self.smiles if name == asset])
        sources = np.full(len(days), OTHER_MONTHS)
        if not ((months < month).any() and (months > month).any()):
            return np.full(len(days), np.nan), sources
        sides = months[months < month].max(), months[months > month].min()
        near, far = (_variance(self.smiles[asset, side], distance, days) for side in sides)
        return np.sqrt(near + (far - near) * (month - sides[0]) / (sides[1] - sides[0])), sources


def at_the_money(quotes: pd.DataFrame, rate: float = 0.0) -> pd.DataFrame:
    """Returns the volatility for a month ahead, with a row a date and a column an asset."""
    quotes = _screened(quotes)
    quotes = quotes[(quotes.why == "") & (quotes.days >= _FEWEST_DAYS)]
    nearest = (quotes.strike - quotes.forward).abs().groupby([quotes[key] for key in _CHAIN])
    chains = _with_volatilities(quotes[nearest.rank(method="first") <= 2], rate, True)
    variances = (
        np.square(chains.volatility).groupby([chains.date, chains.asset, chains.days]).mean()
    )
    variances = variances[variances > 0]

    def in_a_month(by_days: pd.Series) -> float:
        days = by_days.index.get_level_values("days").to_numpy()
        within = np.clip(MONTH, days[0], days[-1])
        return np.sqrt(np.interp(within, days, by_days * days) / within)

    if variances.empty:
        return pd.DataFrame(index=pd.DatetimeIndex([]))
    return variances.groupby(level=["date", "asset"]).agg(in_a_month).unstack()


def _screened(quotes: pd.DataFrame) -> pd.DataFrame:
    """Adds the `days` to expiry, and `why` a quote says nothing of the volatility, or ""."""
    days = (quotes.expiry - quotes.date).dt.days
    is_out = quotes.sign * (quotes.strike - quotes.forward) >= 0
    # A file of calls alone has nothing else to say about low strikes.
    side = [*(quotes[key] for key in _CHAIN), np.sign(quotes.strike - quotes.forward)]
    has_better = ~is_out & is_out.groupby(side).transform("any")
    price = quotes.price.where(quotes.price > 0)
    is_least = price == price.groupby([quotes.date, quotes.asset]).transform("min")
    is_round = (price / 10 ** np.floor(np.log10(price))).round(9).isin(_ROUND)
    is_tick = is_least & is_round & (price < _LARGEST_TICK * quotes.forward.abs())
    reasons = {
        "with no forward": quotes.forward.isna(),
        "at or past expiry": days <= 0,
        "in the money": has_better,
        "at the minimum tick": is_tick | price.isna(),
    }
    return quotes.assign(days=days, why=np.select(list(reasons.values()), list(reasons), ""))


def _with_volatilities(quotes: pd.DataFrame, rate: float, is_lognormal: bool) -> pd.DataFrame:
    terms = {name: quotes[name].to_numpy() for name in ("sign", "forward", "strike")}
    terms["is_american"] = quotes.is_american.to_numpy() > 0
    years, prices = quotes.days.to_numpy() / YEAR, quotes.price.to_numpy()
    implied = implied_volatility(prices, **terms, years=years, rate=rate, is_lognormal=is_lognormal)
    return quotes.assign(volatility=implied)


def _distance(strike: np.ndarray, forward: np.ndarray, is_lognormal: bool) -> np.ndarray:
    return np.log(strike / forward) if is_lognormal else strike - forward


def _interpolated(variances: pd.Series) -> Callable[[np.ndarray], np.ndarray]:
    """A cubic through the quotes that never overshoots them, and is level beyond the last."""
    from scipy.interpolate import PchipInterpolator

    if len(variances) == 1:
        return lambda distance: np.full(np.shape(distance), variances.iloc[0])
    nodes = variances.index.to_numpy()
    curve = PchipInterpolator(nodes, variances.to_numpy())
    return lambda distance: curve(np.clip(distance, nodes[0], nodes[-1]))


def _variance(smiles: list[Smile], distance: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Is linear in total variance between expiries, and level beyond them."""
    listed = [smile.days for smile in smiles]
    within = np.clip(days, listed[0], listed[-1])
    shares = (np.interp(within, listed, one) for one in np.eye(len(listed)))
    totals = (share * s.days * s.at(distance) for share, s in zip(shares, smiles, strict=True))
    return sum(totals) / within
