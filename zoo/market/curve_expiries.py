"""Which month each quote of one commodity delivers in, and when that contract expires."""

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market import calendars
from zoo.market.curves import contract_name
from zoo.market.notes import STALE_ROWS
from zoo.stats.calendar import trading_week
from zoo.tables.names import count

CALENDARS = (*calendars.EXCHANGES, "monthly")
_ASK = f"name its calendar, as in `rolls=nymex_ng` ({', '.join(CALENDARS)})"
# Days from an expiry to the start of delivery. A swap on the month's average ends after it.
_LEAD = -45, 100
# Holidays move an expiry, and a final settlement follows it, by no more than this.
_SLACK_DAYS = 7
# The rule of live contracts is that of these many that ended last.
_RECENT = 24
# A contract that ends these many rows early was dropped from the file, under any calendar.
_ROWS_A_MONTH = 23
# A sign of a roll that is beyond question, given the moves of this many ranks.
_CLEAR, _RANKS = 0.6, 4
# Weaker signs count by their mean over this many rolls, beyond this many standard errors.
_ROLLS, _ERRORS = 8, 3


def with_deliveries(name: str, quotes: pd.DataFrame, rule: str, accept: bool) -> pd.DataFrame:
    """Gives their months to the quotes that have a rank or an expiry alone."""
    if not quotes.delivery.hasnans:
        return quotes
    if not rule:
        kind = "by rank" if quotes["rank"].count() else "with expiries but no delivery months"
        raise UserError(f"{name!r} is given {kind}. Add a delivery column, or {_ASK}.")
    if (quotes["rank"] == 0).any():
        raise UserError(
            f"{name!r} has a rank 0, which may be the front month or the one in delivery. Number "
            "the front month 1, and remove any before it."
        )
    if quotes["rank"].count() and not accept:
        _check_rolls(name, quotes, rule)
    # A stated expiry may be some days off the calendar's.
    about = quotes.expiry - pd.Timedelta(days=_SLACK_DAYS)
    fronts = _fronts(rule, _days(pd.concat([quotes.date, about.dropna()])))
    by_rank = quotes.date.map(fronts) + quotes["rank"] - 1
    return quotes.assign(delivery=quotes.delivery.fillna(by_rank).fillna(about.map(fronts)))


def _check_rolls(name: str, quotes: pd.DataFrame, rule: str) -> None:
    """Refuses a calendar under which the moves of some days hold the calendar spreads."""
    signs, width = _signs_of_rolls(quotes)
    steps = {other: _fronts(other, signs.index).diff() for other in CALENDARS}
    on_rolls = pd.DataFrame({other: signs[step == 1] for other, step in steps.items()}, dtype=float)
    fit, error = on_rolls.mean().fillna(-1), on_rolls.sem().where(on_rolls.count() >= _ROLLS)
    best = fit.idxmax()
    is_poor = fit[rule] < -_ERRORS * error[rule]
    is_beaten = fit[best] - fit[rule] > _ERRORS * np.hypot(error[best], error[rule])
    # One roll on the wrong day is enough, where both it and the right day are clear.
    clear = signs.where(width >= _RANKS)
    missed = (clear > _CLEAR) & (steps[rule] == 0)
    is_near = missed.rolling(_ROWS_A_MONTH, center=True, min_periods=1).max() > 0
    wrong = (clear < -_CLEAR) & (steps[rule] == 1) & is_near
    if is_poor or is_beaten or wrong.any():
        day = wrong.idxmax() if wrong.any() else on_rolls[rule].idxmin()
        fits = fit[best] > max(0, fit[rule])
        remedy = f"Try `rolls={best}`" if fits else "Give delivery months in place of ranks"
        raise UserError(
            f"The ranks of {name!r} do not roll by the calendar {rule}: the moves on its roll "
            f"days, such as {day:%Y-%m-%d}, look like the calendar spreads. {remedy}."
        )


def _signs_of_rolls(quotes: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Scores each day from -1, if the ranks stayed, to 1, if they rolled, and counts its moves.

    Contracts move much alike, so the right pairing of two days' ranks gives the smoother moves.
    """
    ranked = quotes.pivot_table("price", "date", "rank", "last")
    ranked = ranked.reindex(columns=np.arange(1, ranked.columns.max() + 1))
    pairings = ranked.diff(), ranked - ranked.shift().shift(-1, axis=1)
    known = pairings[0].notna() & pairings[1].notna()
    stayed, rolled = (
        moves.diff(axis=1).abs().sum(axis=1) + moves.abs().mean(axis=1) / 10
        for moves in (pairing.where(known) for pairing in pairings)
    )
    return (stayed - rolled) / (stayed + rolled), known.sum(axis=1)


def _fronts(rule: str, days: pd.DatetimeIndex) -> pd.Series:
    """Returns the first month to expire on or after each of some days, which are in order."""
    first, last = days.to_numpy("M8[M]")[[0, -1]].astype(int)
    expiries = _expiries(rule, np.arange(first, last + 4), days)
    return pd.Series(first + expiries.searchsorted(days.to_numpy("M8[D]")), days)


def with_expiries(name: str, quotes: pd.DataFrame, rule: str, notes: list[str]) -> pd.DataFrame:
    """Gives each quote its expiry, and drops those after it.

    `quotes` are sorted by month and date, and `run` counts the equal prices straight before each.
    """
    contracts, days = quotes.groupby("delivery"), _days(quotes.date)
    expiry, other = contracts.expiry.min(), contracts.expiry.max()
    if (conflicts := expiry < other).any():
        month = conflicts.idxmax()
        raise UserError(
            f"{_contract(name, month)} has two expiries, {expiry[month]:%Y-%m-%d} and "
            f"{other[month]:%Y-%m-%d}. Correct one, or remove the column."
        )
    moved = quotes.date[quotes.run == 0].groupby(quotes.delivery).max()
    if not expiry.hasnans:
        origin = "its expiry column" + (f", which overrides {rule}" if rule else "")
    else:
        repeats = contracts.run.last()
        due = repeats[_starts(repeats.index) <= days[-1]]
        is_filled = (due > 0).mean() > 0.5 and due.sum() > 2
        ends = moved.where(is_filled | (repeats >= STALE_ROWS), contracts.date.max())
        if rule:
            origin = f"the calendar {rule}"
            expiry = expiry.fillna(_by_calendar(name, ends, rule, days))
        else:
            origin = "each ended contract's last row, and the same rule for the others"
            expiry = expiry.fillna(_by_last_rows(name, ends, expiry.dropna(), days))
    _check_expiries(name, expiry, moved)
    notes.append(f"{name!r}: {count(len(expiry), 'contract')}, with expiries from {origin}.")
    quotes = quotes.assign(expiry=expiry[quotes.delivery].to_numpy())
    if (late := quotes.date > quotes.expiry).any():
        notes.append(f"{name!r}: dropped {count(late.sum(), 'price')} from after expiry.")
    return quotes[~late]


def _ended(ends: pd.Series, today: pd.Timestamp) -> pd.Series:
    """Keeps the last dates that are expiries, and not those of far months that end early."""
    lead = (_starts(ends.index) - ends).dt.days
    lead = lead[(ends < today) & ~(ends <= ends.shift()) & lead.between(*_LEAD)]
    usual = lead.rolling(5, center=True, min_periods=1).median()
    return ends[lead.index[(lead - usual).abs() <= _SLACK_DAYS]]


def _by_calendar(name: str, ends: pd.Series, rule: str, days: pd.DatetimeIndex) -> pd.Series:
    expiry = pd.Series(_expiries(rule, ends.index.to_numpy(), days), ends.index, "M8[us]")
    ended = _ended(ends, days[-1])
    early = days.searchsorted(expiry[ended.index], "right") - days.searchsorted(ended, "right")
    wrong = ended[(early != 0) & (early < _ROWS_A_MONTH)]
    if len(wrong) > max(1, len(ended) / 2):
        month = wrong.index[-1]
        raise UserError(
            f"{name!r} does not expire by the calendar {rule}: {_contract(name, month)} ends on "
            f"{wrong[month]:%Y-%m-%d}, not {expiry[month]:%Y-%m-%d}. Take each contract's last row "
            "with `rolls=none`, or name another calendar."
        )
    return expiry


def _by_last_rows(
    name: str, ends: pd.Series, stated: pd.Series, days: pd.DatetimeIndex
) -> pd.Series:
    """Finds the rule that ended contracts follow best: an exchange's, or a fixed day."""
    ended = _ended(ends, days[-1])
    if (known := stated.combine_first(ended).tail(_RECENT)).empty:
        raise UserError(
            f"No contract of {name!r} is seen to expire, so the expiries are unknown. Add an "
            f"expiry column, or {_ASK}."
        )
    months, week = ends.index.to_numpy(), trading_week(days)
    last, own = known.to_numpy("M8[D]"), known.index.to_numpy().astype("M8[M]")
    lead = np.quantile(np.busday_count(own.astype("M8[D]"), last, week), 0.5, method="higher")
    day = (last - last.astype("M8[M]")).max()
    in_month = months.astype("M8[M]") - (own - last.astype("M8[M]"))[-1]
    rules = [
        *(_expiries(rule, months, days) for rule in CALENDARS),
        np.busday_offset(months.astype("M8[M]"), lead, "forward", week),
        np.busday_offset(in_month + day, 0, "backward", week),
    ]
    fits = [np.sum(rule[months.searchsorted(known.index)] == last) for rule in rules]
    expiry = pd.Series(rules[np.argmax(fits)], ends.index, "M8[us]")
    # By a rule that has always held, a contract is live although today's price is missing.
    is_live = (expiry >= days[-1]) & (max(fits) >= len(known) - 1 > 2)
    is_later = (ends - expiry).dt.days.between(1, _SLACK_DAYS)
    return ends.where((ends.index.isin(ended.index) & ~is_live) | is_later, expiry)


def _check_expiries(name: str, expiry: pd.Series, moved: pd.Series) -> None:
    lead = (_starts(expiry.index) - expiry).dt.days
    if (odd := ~lead.between(*_LEAD) | (expiry < expiry.shift())).any():
        month = odd.idxmax()
        raise UserError(
            f"{_contract(name, month)} expires on {expiry[month]:%Y-%m-%d}, far from its delivery "
            "or before the month before it. Correct the delivery or the expiry."
        )
    if (late := (moved - expiry).dt.days > _SLACK_DAYS).any():
        month = late.idxmax()
        raise UserError(
            f"{_contract(name, month)} has a new price on {moved[month]:%Y-%m-%d}, long after its "
            f"expiry on {expiry[month]:%Y-%m-%d}. Remove such prices, or correct its delivery, "
            "its expiry or the calendar."
        )


def _expiries(rule: str, months: np.ndarray, days: pd.DatetimeIndex) -> np.ndarray:
    if rule == "monthly":
        return np.busday_offset(months.astype("M8[M]"), -1, "forward", trading_week(days))
    return calendars.expiries(rule, months)


def _days(dates: pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(dates.unique()).sort_values()


def _starts(months: pd.Index) -> pd.Series:
    return pd.Series(months.to_numpy().astype("M8[M]").astype("M8[us]"), months)


def _contract(name: str, month: int) -> str:
    return repr(contract_name(name, month))
