"""Why each line's value changed from the day before."""

import dataclasses

import numpy as np
import pandas as pd

from zoo.instruments import Book
from zoo.instruments.contracts import MarketData
from zoo.risk.marks import Marks
from zoo.risk.volatilities import Volatilities

PARTS = ("price", "gamma", "volatility", "time", "new_trades", "unexplained")


def day_before(
    today: Marks, data: MarketData, volatilities: Volatilities, previous: Book | None = None
) -> Marks:
    """Marks the lines of today's book on the date before.

    A volatility whose source has nothing for that date stays at today's: a change of source is
    no move of the market. So does a price that was not quoted.
    """
    book, lines, date = today.book, today.book.lines, data.dates[-2]
    prices = book.contracts.follow(data, past=2)[0]
    prices, fixed = np.where(np.isnan(prices), today.prices, prices), (lines.fixed - 1).clip(0)
    total = lines.average * lines.fixed - today.prices[lines.legs[:, 0]]
    earlier = book.with_lines(
        days=lines.days + (book.date - date).days,
        steps=lines.steps + 1,
        fixed=fixed,
        average=total / np.maximum(fixed, 1) * (fixed > 0),
        **({} if previous is None else _own_volatilities(book, previous, data)),
    )
    # Any weekday between the two dates was a holiday.
    closed = [*book.calendar.holidays, *pd.date_range(date, book.date)[1:-1].date]
    earlier = dataclasses.replace(
        earlier,
        date=date,
        contracts=book.contracts.earlier(data),
        calendar=np.busdaycalendar(book.calendar.weekmask, closed),
    )
    marks = volatilities.mark(earlier, len(data) - 2, prices)
    return marks.with_volatilities(today, marks.source != today.source)


def explain(today: Marks, before: Marks) -> pd.DataFrame:
    """Returns each line's change and its parts.

    Each part is what one cause does alone, from the day before. `price` is delta times the move,
    and `gamma` the rest of what the move does. What causes do only together is `unexplained`.
    """
    book, lines = today.book, today.book.lines
    moves = ((today.prices - before.prices) * book.fx)[lines.legs]
    price = np.sum(before.greeks().delta * moves, 1)
    parts = pd.DataFrame(
        {
            "change": today.value - before.value,
            "price": price,
            "gamma": before.values(today.prices[None, None])[0] - before.value - price,
            "volatility": before.with_volatilities(today, lines.right != 0).value - before.value,
            "time": before.values(before.prices[None, None], np.ones(1, int))[0] - before.value,
            "new_trades": 0.0,
        }
    )
    parts.loc[lines.right == 0, ["change", "price", "gamma"]] = np.c_[price, price, 0 * price][
        lines.right == 0
    ]
    is_new = lines.traded > np.datetime64(before.book.date, "D")
    gain = (today.value - np.nan_to_num(lines.premium) * book.sizes)[is_new]
    parts.loc[is_new] = 0.0
    parts.loc[is_new, "change"] = parts.loc[is_new, "new_trades"] = gain
    return parts.assign(unexplained=parts.change - parts[list(PARTS[:-1])].sum(axis=1)) + 0.0


def _own_volatilities(book: Book, previous: Book, data: MarketData) -> dict[str, np.ndarray]:
    """Returns the marks that the day before's book gave to options of the same terms."""

    def terms(one: Book) -> pd.MultiIndex:
        names = np.array(one.contracts.names(data.between(None, one.date)), object)[one.lines.legs]
        kinds = np.array([kind.__name__ for kind, _ in one.kinds], object)[one.lines.kind]
        columns = [*names.T, kinds, one.lines.right, one.lines.strike, one.lines.expiry]
        return pd.MultiIndex.from_arrays(columns)

    known = terms(previous)
    first = np.flatnonzero(~known.duplicated())
    found, marks = known[first].get_indexer(terms(book)), {}
    for name in ("volatility", "normal_vol", "correlation"):
        own = getattr(book.lines, name)
        marks[name] = own.copy()
        marks[name][found >= 0] = getattr(previous.lines, name)[first[found[found >= 0]]]
        marks[name] = np.where(np.isnan(own) | np.isnan(marks[name]), own, marks[name])
    return marks
