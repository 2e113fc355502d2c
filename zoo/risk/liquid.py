"""Hedges a whole book with a few liquid contracts, at the least variance over its scenarios."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from zoo.errors import UserError
from zoo.instruments import Book
from zoo.instruments.contracts import Contracts, MarketData
from zoo.market.curves import Curves, contract_name
from zoo.market.delivery import parse_contract
from zoo.tables import names


def with_instruments(book: Book, data: MarketData, written: Sequence[str]) -> Book:
    """Adds to a book's contracts those that it may trade and does not hold."""
    wanted = instrument_names(written, data)
    if len(set(wanted)) < len(wanted):
        raise UserError("`instruments` names a contract twice. Give each once.")
    held = book.contracts.names(data)
    new = [name for name in wanted if name not in held]
    added = Contracts.named(data, new, "instruments")
    # A new month has the currency and the lots of its commodity's others.
    alike = {asset: place for place, asset in enumerate(book.contracts.assets)}
    if (book.fx != 1).any() and (strangers := set(added.assets) - alike.keys()):
        raise UserError(
            f"The book has several currencies and no {names.listed(sorted(strangers))}, whose "
            "currency is therefore unknown. Add a row of it, with a quantity of 0."
        )
    places = [*range(len(held)), *(alike.get(asset, -1) for asset in added.assets)]
    contracts = Contracts(
        *map(np.append, dataclasses.astuple(book.contracts), (added.assets, added.ranks))
    )
    fx, lot_sizes = (np.append(each, 1.0)[places] for each in (book.fx, book.lot_sizes))
    return dataclasses.replace(book, contracts=contracts, fx=fx, lot_sizes=lot_sizes)


def instrument_names(written: Sequence[str], data: MarketData) -> list[str]:
    return [_name(text, data) for text in written]


def least_variance(pnl: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Returns the amounts that offset most of `pnl`, if one of each has `gains`, `[paths, k]`.

    >>> least_variance(np.array([2.0, -2.0, 0.0]), np.array([[1.0], [-1.0], [0.0]])).round(6)
    array([-2.])
    """
    return np.linalg.lstsq(gains - gains.mean(0), pnl.mean() - pnl)[0]


def in_whole_lots(pnl: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Rounds one contract at a time, the one with the largest lots first, and refits the rest.

    Neighbouring months move almost as one, so rounding each alone would add up their errors.
    """
    lots, order = np.zeros(gains.shape[1]), np.argsort(-gains.std(0))
    for done, place in enumerate(order):
        lots[place] = least_variance(pnl + gains @ lots, gains[:, order[done:]])[0].round()
    return lots + 0.0


def _name(text: str, data: MarketData) -> str:
    """Spells an asset, or a contract such as NGH21, as the data does."""
    contract = parse_contract(text) if isinstance(data, Curves) else None
    asset = text if contract is None else contract.asset or data.assets[0] * (len(data.assets) == 1)
    if (place := names.find(asset, data.assets)) is None:
        return text
    asset = data.assets[place]
    return asset if contract is None else contract_name(asset, contract.delivery(data.dates[-1]))
