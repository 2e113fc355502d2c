"""Today's hedge for a book of options: netted, in lots, and with the risk that is left."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.history import stray_moves
from zoo.hedging.implied import implied_on
from zoo.hedging.ledger import in_lots
from zoo.hedging.requests import FAR_POSITION, ask, band_of, todays_request
from zoo.instruments.trades import Trades, read_trades
from zoo.market.prices import Prices
from zoo.market.split import parse_date
from zoo.model import Model
from zoo.stats.calendar import trading_week
from zoo.stats.risk import expected_shortfall, value_at_risk
from zoo.tables.files import Source
from zoo.tables.hints import Hints

MAX_OPTIONS = 10_000
SCENARIO_DAYS = 250
_COLUMNS = ("id", "strike", "expiry", "sold", "days_left", "average", "right", "implied_vol")
_RESULTS = ("premium", "date", "simulated", "why")


@dataclasses.dataclass(frozen=True)
class BookHedge:
    """Amounts are in the money and units of the prices.

    Attributes:
        options: Each row's `days_left`, and its `premium` and hedge per option sold.
        trades: For each instrument, the units `held`, the `exact` net hedge, the `target` after
            rounding, and the `trade` that leads to it, with its `cost`.
        risk: Of tomorrow's profit and loss, if one of the last 250 daily moves came again and
            the hedger priced the book anew: with no hedge, as held, exact and at the target.
        left_out: The rows that do not count on this date, and `why`.
    """

    date: pd.Timestamp
    options: pd.DataFrame
    trades: pd.DataFrame
    risk: pd.DataFrame
    left_out: pd.DataFrame

    @property
    def premium(self) -> float:
        """What to charge for the whole book today."""
        return float(self.options["premium"] @ self.options["sold"])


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
        source: A file or a DataFrame with `strike`, `expiry` and the options `sold` or `bought`.
            An `average` column replaces the mean of the fixings in `prices`, and an
            `implied_vol` column goes to a hedger that takes it.
        holidays: ISO dates with no price. Nor has a day of the week that `prices` lacks.

    Returns:
        A row for each option, with `sold` negative if it was bought. `why` says why a row does
        not count today, and is empty if it does.
    """
    trades = read_trades(source, hints=hints, needs_side=True)
    if len(trades.terms) > MAX_OPTIONS:
        raise UserError(f"The book has over {MAX_OPTIONS:,} rows. Add up rows with the same terms.")
    card, contract = HedgerCard.of(card), Contract.from_card(card)
    if card.months:
        raise UserError("This hedger is for delivery months. Hedge such a book with tools.book.")
    _require_own_options(trades, card, contract)
    today = prices.dates[-1]
    options = contract.option(expiry=trades.terms["expiry"].to_numpy())
    closed = [parse_date("holidays", day).date() for day in holidays]
    days_left = options.steps_left(today, np.busdaycalendar(trading_week(prices.dates), closed))
    why = pd.Series("", trades.terms.index).mask(days_left < 1, "expired")
    why = why.mask(trades.traded_after(today), "not yet traded")
    trades.refuse(
        (days_left > card.horizon) & (why == ""),
        "expiry",
        f"That is over {card.horizon} steps after the last price, of {today:%Y-%m-%d}. Train "
        "with a longer `horizon`, or give today's prices.",
    )
    if (why != "").all():
        raise UserError(
            f"Every option in {trades.label} has expired or is not yet traded on "
            f"{today:%Y-%m-%d}, the date of the last price. Give that day's book."
        )
    book = trades.terms.assign(sold=-trades.terms["quantity"] + 0.0, days_left=days_left)
    if "right" in book:
        book["right"] = book["right"].fillna(contract.option().right.name.lower())
    taken = [*_COLUMNS, *_RESULTS, *(f"hedge_{name}" for name in card.instruments)]
    labels = trades.labels.rename(columns={name: f"{name} (book)" for name in taken})
    return book.filter(_COLUMNS).join(labels).assign(why=why)


def _require_own_options(trades: Trades, card: HedgerCard, contract: Contract) -> None:
    """Refuses to hedge an average as a plain option, or an option on power as one on gas."""
    rights = [contract.option().right.name.lower(), *filter(None, [card.other_right])]
    kinds = rights if contract.payoff in rights else [contract.payoff]
    remedy = (
        f"The model hedges a European {' or '.join(kinds)} on {'-'.join(contract.underlying)!r}. "
        "Give it those alone."
    )
    legs = r" ?(?:[-/:,_ ]|vs\.?) ?".join(map(re.escape, contract.underlying))
    accepted = {
        "asset": f"(?i){legs}",
        "type": "|".join(["option", *kinds]),
        "right": "|".join(rights),
        "exercise": "european",
    }
    for field, pattern in accepted.items():
        cells = trades.get(field).dropna().astype(str)
        trades.refuse(~cells.str.fullmatch(pattern), field, remedy)
    trades.require("strike", "expiry", *{"asset"} & trades.headings.keys())
    if "right" in trades.headings:
        unsaid = trades.get("type").isna() & trades.get("right").isna()
        trades.refuse(unsaid, "right", "Say whether it is a call or a put.")
    # What was paid changes no hedge, and one underlying has one currency.
    honoured = [*accepted, "strike", "expiry", "price", "currency"]
    trades.allow(
        honoured
        + ["average"] * contract.option().averages
        + ["implied_vol"] * card.takes_implied_vol,
        "The model cannot take that into account. Remove the column.",
    )


def hedge_book(
    hedger: Model,
    prices: Prices,
    book: pd.DataFrame,
    *,
    position: Sequence[float] = (),
    lot_size: Sequence[float] = (),
    implied_vol: pd.DataFrame | None = None,
) -> BookHedge:
    """Hedges a book from `read_book` on the last date of `prices`.

    Under costs the options' no-trade bands add up, and `position`, the units held for the whole
    book, moves only as far as the edge of their sum. A bought option is minus a sold one.
    Rows with no implied volatility of their own take today's from the history `implied_vol`.
    """
    if "sold" not in book:
        raise UserError("The book has no column 'sold'. Pass it through read_book.")
    contract = Contract.from_card(hedger.card)
    counts = book.get("why", pd.Series("", book.index)) == ""
    book, left_out = book[counts].drop(columns="why", errors="ignore"), book[~counts]
    names = contract.instruments
    held = contract.position(position)
    lots = per_instrument("lot_size", lot_size, names)
    terms = {name: book[name] for name in ("strike", "days_left")}
    if implied_vol is not None or "implied_vol" in book:
        terms["implied_vol"] = _implied(contract, prices, book, implied_vol)
        book = book.assign(implied_vol=terms["implied_vol"])
    request = todays_request(hedger.card, prices, **terms)
    own = contract.option().right.name.lower()
    request["is_other"] = (book.get("right", pd.Series(own, book.index)) != own).to_numpy()
    if "average" in request and "average" in book:
        request["average"] = np.where(book["average"].isna(), request["average"], book["average"])
    prices, sold = prices.select(contract.assets), book["sold"].to_numpy(float)
    premium = ask(hedger, **request)["premium"]
    shares = _shares_of(held, sold, hedger, request)
    hedge = ask(hedger, **{**request, "position": shares})["hedge"]
    exact = np.where((hedge == shares).all(0) & sold.any(), held, sold @ hedge)
    bounds = (
        np.array(contract.limits)[:, None]
        * np.where(request["is_other"], -sold, sold)[sold != 0, None]
    )
    target = in_lots(exact, lots, *np.sort(bounds, 0).sum(1))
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
    hedges = {f"hedge_{name}": column for name, column in zip(names, hedge.T, strict=True)}
    options = book.assign(premium=premium, **hedges)
    if "average" in request:
        is_fixing = book["days_left"] < contract.averaging_days
        options["average"] = pd.Series(request["average"], book.index, float).where(is_fixing)
    positions = {"no hedge": 0 * held, "held": held, "exact": exact, "target": target}
    risk = _one_day_risk(hedger, prices, request, sold, premium, positions)
    return BookHedge(prices.dates[-1], options, pd.DataFrame(trades), risk, left_out)


def _implied(
    contract: Contract, prices: Prices, book: pd.DataFrame, history: pd.DataFrame | None
) -> pd.Series:
    quotes, today = book.get("implied_vol", pd.Series(np.nan, book.index)), prices.dates[-1:]
    if history is not None:
        quotes = quotes.fillna(implied_on(history, contract.commodities[0], today)[0] or np.nan)
    if quotes.hasnans:
        raise UserError(
            f"An option has no implied volatility on {today[0]:%Y-%m-%d}. Give it in the book, or "
            "as a recent row of `implied_vol`."
        )
    return quotes


def _shares_of(
    held: np.ndarray, sold: np.ndarray, hedger: Model, request: dict[str, np.ndarray]
) -> np.ndarray:
    """Shares the book's position out, per option sold, so that each stands alike in its band."""
    one, other = band_of(hedger, request)
    middles, widths = (one + other) / 2, np.sign(sold)[:, None] * (np.abs(one - other) + 1e-6)
    beyond = (held - sold @ middles) / (sold @ widths if sold.any() else 1)
    return (middles + beyond * widths).clip(-FAR_POSITION, FAR_POSITION).astype(np.float32)


def _one_day_risk(
    hedger: Model,
    prices: Prices,
    request: dict[str, np.ndarray],
    sold: np.ndarray,
    premium: np.ndarray,
    positions: dict[str, np.ndarray],
) -> pd.DataFrame:
    contract = Contract.from_card(hedger.card)
    past = prices.history(min(len(prices), SCENARIO_DAYS + 1), contract.returns)[0]
    usable = ~stray_moves(past[None], contract.is_log)[0][:, contract.is_log].any(1)
    before, today = past[:-1][usable], past[-1]
    changes = (past[1:][usable] - before) * np.divide(
        today, before, out=np.ones_like(before), where=contract.is_log
    )
    if not len(changes):
        return pd.DataFrame()
    values = [_value_tomorrow(hedger, contract, request, today + change) for change in changes]
    gains = changes[:, contract.traded] @ np.transpose(list(positions.values()))
    pnl, level = gains - ((values - premium) @ sold)[:, None], HedgerCard.of(hedger.card).cvar_level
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
    days_left, option = request["days_left"] - 1, contract.option(request["strike"])
    average = option.settlements(prices[None, None], days_left, request.get("average"))[:, 0]
    average = np.broadcast_to(average, days_left.shape)
    history = np.vstack([request["history"][0, 1:], prices], dtype=np.float32)
    changed = {
        "history": np.broadcast_to(history, request["history"].shape),
        "days_left": np.maximum(days_left, 1),
        "average": average,
    }
    premium = ask(hedger, **{**request, **changed})["premium"]
    other = dataclasses.replace(option, right=-option.right)
    paid = np.where(request["is_other"], other.settle(average), option.settle(average))
    return np.where(days_left > 0, premium, paid)
