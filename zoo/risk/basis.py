"""What an assessment's figures rest on, in sentences."""

import numpy as np
import pandas as pd

from zoo.cards import GeneratorCard
from zoo.risk.assessment import Assessment
from zoo.risk.revaluation import FEWEST_CHANGES
from zoo.risk.volatilities import HISTORY, OWN
from zoo.tables.names import count, listed


def of_values(result: Assessment) -> list[str]:
    book, lines = result.book, result.book.lines
    notes = [f"Amounts are in {book.currency or 'the money of the prices'}."]
    rates = dict(zip(book.contracts.assets, book.fx, strict=True))
    if converted := [f"{asset} {rate:g}" for asset, rate in rates.items() if rate != 1]:
        notes.append(f"Exchange rates are fixed in every figure: {', '.join(converted)}.")
    for why, out in book.left_out.groupby("why"):
        names = (out.id + " " + out.delivery).str.strip().unique().tolist()
        notes.append(f"Left out ({why}): {listed(names)}.")
    if not lines.right.any():
        return notes
    sources = pd.Series(result.marks.source[lines.right != 0]).replace(OWN, "the book")
    counts = "; ".join(f"{number:,} from {name}" for name, number in sources.value_counts().items())
    notes.append(
        f"Options are discounted at {100 * result.config.rate:g}% a year, and futures not."
    )
    notes.append(f"Volatilities, counting each month of a strip: {counts}.")
    if sources.str.startswith(HISTORY).any():
        notes.append("A volatility from history is a forecast, not a market quote.")
    is_spread = (lines.units[:, 1] != 0) & np.isnan(lines.normal_vol)
    if spreads := np.sum(is_spread & np.isnan(lines.correlation)):
        notes.append(f"The correlation comes from history for {count(spreads, 'spread option')}.")
    if quoted := result.volatilities.surface(len(result.known) - 1):
        counts = ", ".join(f"{number:,} {why}" for why, number in quoted.counts.items())
        notes.append(f"Of the day's settlements: {counts}.")
    if result.settlements is not None and (others := result.settlements.attrs.get("other_assets")):
        notes.append(f"The settlements of {listed(others)} are not used: no prices have that name.")
    return notes


def of_risk(result: Assessment) -> list[str]:
    if not len(result.book.contracts):
        return []
    sizes = " and ".join(
        f"{len(sample.moves):,} for {count(horizon, 'day')}"
        for horizon, sample in result.samples.items()
    )
    origin = "past days' joint moves, rescaled to today's volatilities"
    if result.generator:
        card = GeneratorCard.of(result.generator.card)
        origin = (
            f"paths of the generator {card.name or card.generator!r}, centred on today's prices"
        )
    notes = [f"Scenarios are {origin}: {sizes}."]
    if result.generator and (card.train_end or "") > f"{result.book.date:%Y-%m-%d}":
        notes.insert(0, f"The generator trained up to {card.train_end}, so it knows later dates.")
    if result.marks.blocks:
        book = result.book
        held = set(book.contracts.assets[book.lines.legs[book.lines.right != 0]].flat)
        moving = sorted(result.revaluation.moving(max(result.config.horizon)))
        notes[-1] += " Every option is priced again in each, with its time run down."
        if moving:
            notes.append(
                f"The implied volatilities of {listed(moving)} move as they have in the past."
            )
        if fixed := sorted(held.difference(moving)):
            notes.append(
                f"VaR holds the volatilities of {listed(fixed)} fixed, for want of "
                f"{FEWEST_CHANGES} past changes in their implied volatility."
            )
    return notes


def of_explain(result: Assessment) -> list[str]:
    if len(result.known) < 2:
        return []
    lines, date = result.book.lines, result.known.dates[-2]
    notes = []
    if result.previous is None and (result.marks.source == OWN).any():
        notes.append(
            "The book's own volatilities count as unchanged from the day before, since that day's "
            "book was not given."
        )
    if unpriced := len(np.unique(lines.row[np.isnan(lines.premium) & (lines.right == 0)])):
        notes.append(f"Struck at today's price, for want of one: {count(unpriced, 'forward')}.")
    is_new = lines.traded > np.datetime64(date, "D")
    if unpriced := len(np.unique(lines.row[is_new & np.isnan(lines.premium) & (lines.right != 0)])):
        notes.append(
            f"With no price for {count(unpriced, 'new option')}, P&L counts the whole value."
        )
    unquoted = np.isnan(result.book.contracts.follow(result.known, past=2)[0])
    if names := np.array(result.book.contracts.names(result.known))[unquoted].tolist():
        notes.append(f"With no price on {date:%Y-%m-%d}, {listed(names)} counts as unchanged.")
    return notes
