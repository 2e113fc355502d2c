"""Today's hedge for a book of options: netted, in lots, and with the risk that is left."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.requests import ask, in_lots, todays_request
from zoo.market.cells import Source
from zoo.market.hints import Hints
from zoo.market.prices import Prices
from zoo.market.records import read_records
from zoo.market.split import parse_date
from zoo.model import Model
from zoo.stats.risk import expected_shortfall, value_at_risk

MAX_OPTIONS = 10_000
SCENARIO_DAYS = 250
# A position beyond any band, from which a hedger trades to that band's edge.
_FAR_POSITION = 1e9
# Columns in which a book may say what kind of option a row is.
_KIND_COLUMNS = ("payoff", "type", "option type", "kind", "call put", "put call")
_OPTIONAL = ("average", "underlying", *_KIND_COLUMNS)


@dataclasses.dataclass(frozen=True)
class BookHedge:
    """Amounts are in the money and units of the prices.

    Attributes:
        options: Each row's `days_left`, and its `premium` and hedge per option sold.
        trades: For each instrument, the units `held`, the `exact` net hedge, the `target` after
            rounding, and the `trade` that leads to it, with its `cost`.
        risk: Of tomorrow's profit and loss, if one of the last year's daily moves came again and
            the hedger priced the book anew: with no hedge, as held, exact and at the target.
    """

    date: pd.Timestamp
    options: pd.DataFrame
    trades: pd.DataFrame
    risk: pd.DataFrame

    @property
    def premium(self) -> float:
        """What to charge for the whole book today."""
        return float(self.options["premium"] @ self.options["quantity"])


def read_book(
    source: Source,
    card: Mapping[str, Any],
    prices: Prices,
    *,
    holidays: Sequence[str] = (),
    hints: Hints | None = None,
) -> pd.DataFrame:
    """Reads options for a hedger, and counts their steps to expiry from the last price.

    Args:
        source: A file or a DataFrame with `strike`, `expiry` and `quantity`, which is positive
            for options sold. An `average` column replaces the mean of the fixings in `prices`.
        holidays: ISO dates with no price. Nor has a day of the week that `prices` lacks.
    """
    book = read_records(
        source,
        text=["underlying", *_KIND_COLUMNS],
        numbers=["strike", "quantity", "average"],
        dates=["expiry"],
        optional=_OPTIONAL,
        hints=hints,
        role="book",
    )
    if len(book) > MAX_OPTIONS:
        raise UserError(f"The book has over {MAX_OPTIONS:,} rows. Add up rows with the same terms.")
    _require_same_terms(book, Contract.from_card(card))
    today, weekdays = prices.dates[-1], prices.dates[-SCENARIO_DAYS:].day_of_week
    # A stray weekend row does not make a seven-day market.
    counts = np.bincount(weekdays, minlength=7)
    week = (np.arange(7) < 5) | (counts > counts.max() / 2)
    days_left = np.busday_count(
        np.datetime64(today, "D") + 1,
        book["expiry"].to_numpy("datetime64[D]") + 1,
        weekmask=week,
        holidays=[parse_date("holidays", day).date() for day in holidays],
    )
    if (outside := (days_left < 1) | (days_left > card["horizon"])).any():
        row, days = book.index[outside][0], days_left[outside][0]
        remedy = "Remove it" if days < 1 else "Train with a longer --horizon"
        raise UserError(
            f"Row {row} of the book expires on {book['expiry'][row]:%Y-%m-%d}, "
            f"{days} steps after the last price, of {today:%Y-%m-%d}; the model serves "
            f"1 to {card['horizon']}. {remedy}, or give the right day's prices in --data."
        )
    return book.filter(["strike", "expiry", "quantity", "average"]).assign(days_left=days_left)


def _require_same_terms(book: pd.DataFrame, contract: Contract) -> None:
    """Refuses to hedge a put as a call, or an option on power as one on gas."""
    side = "put" if contract.payoff == "put" else "call"
    accepted = dict.fromkeys(_KIND_COLUMNS, (contract.payoff, side, side[0]))
    if len(contract.underlying) == 1:
        accepted["underlying"] = (contract.underlying[0].casefold(),) * 3
    for column in book.columns.intersection(list(accepted)):
        cells = book[column].dropna()
        if len(others := cells[~cells.str.casefold().isin(accepted[column])]):
            raise UserError(
                f"Row {others.index[0]} of the book has the {column} {others.iloc[0][:40]!r}, but "
                f"the model's payoff is {contract.payoff}, on {', '.join(contract.underlying)}. "
                "Give each model its own book."
            )


def hedge_book(
    hedger: Model,
    prices: Prices,
    book: pd.DataFrame,
    *,
    position: Sequence[float] = (),
    lot_size: Sequence[float] = (),
) -> BookHedge:
    """Hedges a book from `read_book` on the last date of `prices`.

    Under costs the options' no-trade bands add up, and `position`, the units held for the whole
    book, moves only as far as the edge of their sum. A bought option is minus a sold one.
    """
    contract = Contract.from_card(hedger.card)
    prices, names = prices.select(contract.assets), contract.instruments
    held = contract.position(position)
    lots = per_instrument("lot_size", lot_size, names)
    request = todays_request(
        hedger.card, prices, strike=book["strike"], days_left=book["days_left"]
    )
    if "average" in request and "average" in book:
        request["average"] = np.where(book["average"].isna(), request["average"], book["average"])
    reply, quantity = ask(hedger, **request), book["quantity"].to_numpy()

    def netted(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the least and the most that the book holds, given two bounds for each option."""
        live = quantity != 0
        bounds = np.broadcast_to([one, other], (2, *reply["hedge"].shape))[:, live]
        least, most = np.sort(bounds * quantity[live, None], 0).sum(1)
        return least, most

    edges = [
        ask(hedger, **{**request, "position": request["position"] + far})["hedge"]
        for far in (-_FAR_POSITION, _FAR_POSITION)
    ]
    exact = np.clip(held, *netted(*edges)) if contract.has_costs else quantity @ reply["hedge"]
    target = in_lots(exact, lots, *netted(*(limit[None] for limit in contract.limits)))
    today = prices.levels[list(names)].iloc[-1].to_numpy()
    trades = {
        "instrument": names,
        "price": today,
        "held": held,
        "exact": exact,
        "target": target,
        "trade": target - held,
        **({"target_lots": np.round(target / lots).astype(int)} if lots else {}),
        "cost": np.abs((target - held) * today) * contract.cost_rate,
    }
    hedges = {f"hedge_{name}": column for name, column in zip(names, reply["hedge"].T, strict=True)}
    options = book.assign(premium=reply["premium"], **hedges)
    if "average" in request:
        is_fixing = book["days_left"] < contract.averaging_days
        options["average"] = pd.Series(request["average"], book.index, float).where(is_fixing)
    positions = {"no hedge": 0 * held, "held": held, "exact": exact, "target": target}
    risk = _one_day_risk(hedger, prices, request, quantity, reply["premium"], positions)
    return BookHedge(prices.dates[-1], options, pd.DataFrame(trades), risk)


def _one_day_risk(
    hedger: Model,
    prices: Prices,
    request: dict[str, np.ndarray],
    quantity: np.ndarray,
    premium: np.ndarray,
    positions: dict[str, np.ndarray],
) -> pd.DataFrame:
    contract = Contract.from_card(hedger.card)
    past = prices.history(min(len(prices), SCENARIO_DAYS + 1), contract.returns)[0]
    usable = ((past[1:] > 0) & (past[:-1] > 0))[:, contract.is_log].all(1)
    before, today = past[:-1][usable], past[-1]
    changes = (past[1:][usable] - before) * np.divide(
        today, before, out=np.ones_like(before), where=contract.is_log
    )
    if not len(changes):
        return pd.DataFrame()
    values = [_value_tomorrow(hedger, contract, request, today + change) for change in changes]
    gains = changes[:, contract.traded] @ np.transpose(list(positions.values()))
    pnl, level = gains - ((values - premium) @ quantity)[:, None], hedger.card["cvar_level"]
    columns = {
        "position": list(positions),
        "deviation": pnl.std(0),
        "var": value_at_risk(pnl, level),
        "cvar": expected_shortfall(pnl, level),
    }
    return pd.DataFrame(columns)


def _value_tomorrow(
    hedger: Model, contract: Contract, request: dict[str, np.ndarray], prices: np.ndarray
) -> np.ndarray:
    days_left = request["days_left"] - 1
    fixings = np.maximum(contract.averaging_days - days_left, 1)
    average = (request.get("average", 0) * (fixings - 1) + prices @ contract.legs) / fixings
    history = np.vstack([request["history"][0, 1:], prices], dtype=np.float32)
    changed = {
        "history": np.broadcast_to(history, request["history"].shape),
        "days_left": np.maximum(days_left, 1),
        "average": average,
    }
    payoff = np.maximum(contract.sign * (average - request["strike"]), 0)
    return np.where(days_left > 0, ask(hedger, **{**request, **changed})["premium"], payoff)
