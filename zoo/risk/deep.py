"""A deep hedger's value and delta for the lines of a book that it covers."""

from typing import NamedTuple

import numpy as np

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.contract import Contract
from zoo.hedging.deliveries import split_leg
from zoo.hedging.requests import ask, band_of, todays_request
from zoo.instruments.contracts import MarketData
from zoo.instruments.options import PAYOFFS
from zoo.market.checks import check_data
from zoo.market.curves import Curves
from zoo.model import Model
from zoo.pricing.surface import YEAR
from zoo.risk.marks import Marks
from zoo.risk.volatilities import HISTORY, Volatilities


class DeepHedges(NamedTuple):
    """Totals for the position, signed as the Greeks are, and NaN where a line is not covered.

    Attributes:
        delta: `[lines, legs]`. Under costs it is the middle of the hedger's band.
        why_not: Empty for a line that is covered.
    """

    value: np.ndarray
    delta: np.ndarray
    why_not: np.ndarray

    def columns(self) -> dict[str, np.ndarray]:
        return {"deep_value": self.value, "deep_delta": self.delta[:, 0], "deep_note": self.why_not}


def deep_hedges(hedger: Model, marks: Marks, volatilities: Volatilities) -> DeepHedges:
    """Asks about each line that is the hedger's option, on the last date of the data."""
    card, contract, data = (
        HedgerCard.of(hedger.card),
        Contract.from_card(hedger.card),
        volatilities.data,
    )
    check_data(card, data)
    if contract.instruments != contract.underlying:
        raise UserError(
            f"This hedger trades {', '.join(contract.instruments)}, so it has no delta for the "
            "book's own contracts. Hedge by proxy with `instruments`."
        )
    book, lines, width = marks.book, marks.book.lines, len(contract.underlying)
    months = _months(marks, data)[lines.legs[:, :width]]
    months -= [split_leg(name)[1] if card.months else 0 for name in contract.underlying]
    why_not = _why_not(card, contract, marks, data, months)
    value, delta = np.full(len(why_not), np.nan), np.full(lines.units.shape, np.nan)
    for month in np.unique(months[why_not == "", 0]):
        at = np.flatnonzero((why_not == "") & (months[:, 0] == month))
        request = todays_request(
            card,
            data,
            strike=lines.strike[at],
            days_left=lines.steps[at],
            average=np.nan_to_num(lines.average[at]),
            implied_vol=_implied(marks, volatilities)[at] if card.takes_implied_vol else None,
            delivery=str(np.datetime64(int(month), "M")) if card.months else None,
        )
        request["is_other"] = lines.right[at] != contract.option().right
        discount = np.exp(-marks.rate * lines.days[at] / YEAR)
        value[at] = ask(hedger, **request)["premium"] * discount * book.sizes[at]
        hedge = np.mean(band_of(hedger, request), 0) * (discount * lines.quantity[at])[:, None]
        delta[at] = np.pad(hedge, [(0, 0), (0, lines.units.shape[-1] - width)])
    return DeepHedges(value, delta, why_not)


def _why_not(
    card: HedgerCard, contract: Contract, marks: Marks, data: MarketData, months: np.ndarray
) -> np.ndarray:
    book, lines, width = marks.book, marks.book.lines, len(contract.underlying)
    legs, kind = lines.legs[:, :width], PAYOFFS[card.payoff]
    # At a zero rate, an American option on a future is worth the European one.
    kinds = [
        (one is kind or (issubclass(one, kind) and not (marks.rate or one.averages)), count)
        for one, count in book.kinds
    ]
    is_kind = np.array([fits and count == width for fits, count in kinds], bool)[lines.kind]
    is_own = (
        (book.contracts.assets[legs] == contract.commodities).all(1)
        & np.isclose(lines.units[:, :width], contract.weights).all(1)
        & (book.fx[legs] == book.fx[legs[:, :1]]).all(1)
        & (months == months[:, :1]).all(1)
        & ((lines.fixings == contract.averaging_days) | (not kind.averages))
    )
    last_step = np.inf
    if isinstance(data, Curves):
        left = data.strips([len(data) - 1], past=1).days_left[0]
        last_step = left[book.contracts.columns(data), book.contracts.ranks][legs].min(1)
    reasons = {
        "no option": lines.right == 0,
        "another kind of option": ~is_kind,
        "another underlying": ~is_own,
        "another right": (lines.right != contract.option().right) & (not card.other_right),
        "expires today": lines.steps < 1,
        f"over {card.horizon} steps to expiry": lines.steps > card.horizon,
        "outlives its future": lines.steps > last_step,
        "a price is not above zero": ~contract.are_priced(marks.prices[legs]),
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _months(marks: Marks, data: MarketData) -> np.ndarray:
    contracts = marks.book.contracts
    return contracts.months(data) if isinstance(data, Curves) else contracts.ranks


def _implied(marks: Marks, volatilities: Volatilities) -> np.ndarray:
    """A line's quoted volatility, or else its asset's latest. With neither, prices alone count."""
    columns = marks.book.contracts.columns(volatilities.data)[marks.book.lines.legs[:, 0]]
    is_quoted = marks.is_lognormal & ~np.char.startswith(marks.source.astype(str), HISTORY)
    return np.nan_to_num(
        np.where(is_quoted, marks.volatility[:, 0], volatilities.latest_implied[-1, columns])
    )
