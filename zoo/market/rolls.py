"""When a series moves to the next contract, and what that contract cost the day before."""

import csv
import io
from collections.abc import Mapping

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.market.calendars import EXCHANGES, expiries
from zoo.market.notes import move_sizes
from zoo.tables.names import count, on_dates

_MONTHS_A_PERIOD = {"monthly": 1, "quarterly": 3, "yearly": 12}
RULES = (*EXCHANGES, *_MONTHS_A_PERIOD, "none")
# Chance alone reaches this much evidence of rolls, on any row, in under one series in 5,000.
_EVIDENCE = 11
# Markets also move more at the turn of a month, so there a mild excess needs far more evidence.
_MILD_EXCESS, _EVIDENCE_AT_THE_TURN = 2.4, 24
# A rule is suggested if its roll days hold this share of what made that row stand out.
_EXPLAINED = 0.8
# Nearby contracts, such as a front and a second month, cannot last this many rows without a roll.
_ROWS_OF_A_CURVE = 70


def parse_rules(rules: str | Mapping[str, str]) -> dict[str, str]:
    """Returns each named asset's rule, and under "" that of all others.

    >>> parse_rules("monthly, coal=yearly")
    {'': 'monthly', 'coal': 'yearly'}
    """
    if isinstance(rules, str):
        items = next(csv.reader([" ".join(rules.split())], skipinitialspace=True))
        pairs = [
            (asset.strip(), rule.strip()) for asset, _, rule in (i.rpartition("=") for i in items)
        ]
        if len(rules := dict(pairs)) < len(pairs):
            raise UserError("`rolls` gives an asset two rules. Write each as ASSET=RULE, once.")
    if unknown := [rule for rule in rules.values() if rule not in RULES]:
        raise UserError(f"`rolls` has the rule {unknown[0]!r}; use one of {', '.join(RULES)}.")
    return dict(rules)


def spell_rules(rules: Mapping[str, str]) -> str:
    """Undoes `parse_rules`."""
    text = io.StringIO()
    csv.writer(text).writerow(f"{asset}={rule}" if asset else rule for asset, rule in rules.items())
    return text.getvalue().strip()


def calendar_rolls(days: pd.DatetimeIndex, rule: str) -> pd.Series:
    """Says which rows are the first of a new contract under one of `RULES`."""
    if rule in EXCHANGES:
        first, last = days.to_numpy("M8[M]")[[0, -1]]
        contracts = expiries(rule, np.arange(first, last + 4)).searchsorted(days.to_numpy("M8[D]"))
    elif rule == "none":
        contracts = np.zeros(len(days))
    else:
        contracts = (days.year * 12 + days.month - 1) // _MONTHS_A_PERIOD[rule]
    return pd.Series(np.diff(contracts, prepend=contracts[0]) != 0, days)


def find_rolls(
    name: str, quotes: pd.DataFrame, rule: str, notes: list[str]
) -> tuple[pd.Series, pd.Series]:
    """Returns which rows start a contract, and each row's contract's close on the row above.

    That close is NaN on the first row and at a roll where the file does not give it.
    """
    above = quotes.close.shift()
    by_contract = rule != "none" and "contract" in quotes and quotes.contract.nunique() > 1
    if by_contract:
        rolls = _contract_rolls(name, quotes.contract)
        origin = "its contract column" + (f", which overrides {rule}" if rule else "")
    else:
        rolls, origin = calendar_rolls(quotes.index, rule or "none"), f"the rule {rule}"
    measures, odd = {}, quotes.index[:0]
    if "previous_close" in quotes:
        stated = quotes.previous_close
        differs = (stated - above).abs() > 1e-6 * above.abs()
        if len(odd := quotes.index[differs & ~rolls]):
            notes.append(
                f"{name!r}: the previous close differs from the row above, with no roll, "
                f"{on_dates(odd)}; used the row above."
            )
        # Without contracts, it may only repeat the row above, which would make the gap a profit.
        measures["the previous close"] = stated if by_contract else stated.where(differs)
    if "second" in quotes:
        measures["the next contract's column"] = quotes.second.shift()
    previous, told = above.mask(rolls), []
    for source, closes in measures.items():
        if (measured := rolls & previous.isna() & closes.notna()).any():
            previous = previous.mask(measured, closes)
            told.append(f"{measured.sum():,} measured from {source}")
    if unknown := (rolls & previous.isna()).sum():
        told.append(f"{unknown:,} with the move across the roll left out")
    if rolls.any():
        notes.append(f"{name!r}: {count(rolls.sum(), 'roll')} by {origin}; {', '.join(told)}.")
    elif rule == "none" and "contract" in quotes and quotes.contract.nunique() > 1:
        notes.append(f"{name!r}: the rule none overrides the contract column; gaps count as moves.")
    if rule != "none" and not by_contract:
        _refuse_roll_jumps(name, quotes, (quotes.close - above).mask(rolls), rule, odd)
    return rolls, previous


def _refuse_roll_jumps(
    name: str, quotes: pd.DataFrame, moves: pd.Series, rule: str, requoted: pd.Index
) -> None:
    if found := roll_jumps(moves):
        rows, fitting = found
        finding = f"jumps as at a roll {rows}" + (f", which {rule} does not explain" * bool(rule))
    elif not rule and "second" in quotes and len(quotes) >= _ROWS_OF_A_CURVE:
        finding, fitting = "is one of several nearby contracts, so it rolls", "RULE"
    # One may be a missing row, and most rows that the column is of another kind of close.
    elif not rule and 1 < len(requoted) < len(quotes) / 5:
        finding, fitting = f"has another contract's previous close {on_dates(requoted)}", "RULE"
    else:
        return
    remedy = (
        f"Say when it rolls, as with `rolls={fitting}`," if fitting else "Add a contract column,"
    )
    raise UserError(
        f"{name!r} {finding}, and a change of contract is not a move. {remedy} or accept the "
        f"jumps with `rolls=none`. The rules are {', '.join(RULES)}; assets that roll "
        "differently take ASSET=RULE."
    )


def roll_jumps(moves: pd.Series) -> tuple[str, str] | None:
    """Finds a row of the month, quarter or year whose moves are too large for chance.

    This is Fisher's method on the ranks of the moves, so fat tails raise no alarm.

    Returns:
        Words for that row, and the rule that rolls on it, or "".
    """
    sizes = move_sizes(moves).abs()
    surprise = -np.log(sizes.where(sizes > 0).rank(ascending=False, pct=True).to_numpy())
    months, rows = (moves.index.year * 12 + moves.index.month - 1).to_numpy(), np.arange(len(moves))
    known, found = ~np.isnan(surprise), []
    for rule, length in _MONTHS_A_PERIOD.items():
        periods = months // length
        for side in ("left", "right"):
            places = np.abs(rows - periods.searchsorted(periods, side)) - (side == "right")
            counts = np.bincount(places[known], minlength=12)[:12]
            sums = np.bincount(places[known], surprise[known], minlength=12)[:12]
            excess = np.maximum(sums / np.maximum(counts, 1), 1)
            # Chernoff's bound on minus the log of the chance of such a sum.
            for place, evidence in enumerate(counts * (excess - 1 - np.log(excess))):
                is_mild_turn = place == 0 and excess[place] < _MILD_EXCESS
                if evidence > (_EVIDENCE_AT_THE_TURN if is_mild_turn else _EVIDENCE):
                    found.append((evidence, rule, side, place, sums[place] - counts[place]))
    if not found:
        return None
    _, rule, side, place, total = max(found)
    fits = {
        other: np.nansum(surprise[calendar_rolls(moves.index, other)] - 1)
        for other in ([rule] if (side, place) == ("left", 0) else EXCHANGES)
    }
    best = max(fits, key=fits.__getitem__)
    end = "start" if side == "left" else "end"
    words = f"on row {place + 1} from the {end} of each {rule.removesuffix('ly')}"
    return words, best if fits[best] > _EXPLAINED * total else ""


def _contract_rolls(name: str, contracts: pd.Series) -> pd.Series:
    known = contracts.ffill()
    rolls = (known != known.shift()) & known.shift().notna()
    if len(rolls) > 20 and rolls.mean() > 0.5:
        raise UserError(
            f"The contract of {name!r} changes on most rows, which leaves no moves within one. "
            "Keep one contract a day, or ignore the column with `rolls=none`."
        )
    return rolls


def previous_on(days: pd.DatetimeIndex, close: pd.Series, previous: pd.Series) -> pd.Series:
    """Restates `previous` for a subset of the dates, across the rolls of the rows between.

    The move into each kept row is then the asset's own moves since the last kept row, chained:
    by ratio, or by difference where a price is not positive.
    """
    kept = close.loc[days].to_numpy()
    result = np.concatenate([kept[:1], kept[:-1]])
    above = close.shift()
    rolls = (previous != above) & (close.index > days[0]) & (close.index <= days[-1])
    rows = days.searchsorted(close.index[rolls])
    for row, old, new in zip(rows, above[rolls], previous[rolls], strict=True):
        price = result[row]
        result[row] = new * (price / old) if min(price, old, new) > 0 else new + (price - old)
    return pd.Series(result, days)
