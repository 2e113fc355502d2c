"""All that is asked of a book on one date, as tables."""

import dataclasses
import functools

import numpy as np
import pandas as pd

from zoo.errors import UserError
from zoo.generators.risk import Measured, measure
from zoo.generators.scenarios import Scenarios, from_generator
from zoo.generators.stresses import parse_table
from zoo.instruments import Book, Greeks
from zoo.instruments.contracts import MarketData, up_to
from zoo.instruments.reading import month_names
from zoo.market.curves import Curves
from zoo.market.misprints import check_misprints
from zoo.model import Model
from zoo.risk.backtest import Backtest, backtest
from zoo.risk.config import BookConfig
from zoo.risk.deep import DeepHedges, deep_hedges
from zoo.risk.explain import PARTS, day_before, explain
from zoo.risk.history import History
from zoo.risk.liquid import in_whole_lots, instrument_names, with_instruments
from zoo.risk.marks import Marks
from zoo.risk.revaluation import ImpliedMoves, Revaluation
from zoo.risk.volatilities import Volatilities
from zoo.stats.risk import value_at_risk

SHARES = ["var_contribution", "shortfall_contribution"]
_TOTALS = ["value", "delta", "gamma", "vega", "theta"]


@dataclasses.dataclass(frozen=True, eq=False)
class Assessment:
    """A book from `read_book`, on its date. Each table is worked out when it is first asked for.

    Figures are signed totals for the position, in money. Delta is in units of the commodity, vega
    is for one point of volatility and theta for one calendar day.

    Attributes:
        data: Prices or curves. Those after the book's date are used by `backtest` alone.
        settlements: From `read_settlements`.
        implied_vol: From `read_implied_vol`.
        generator: Gives the scenarios, in place of filtered history.
        previous: The book of the date before, for the volatilities that it gave its options.
        hedger: Adds its `deep_value` and `deep_delta` for the options that it covers.
    """

    book: Book
    data: MarketData
    config: BookConfig = dataclasses.field(default_factory=BookConfig)
    _: dataclasses.KW_ONLY
    settlements: pd.DataFrame | None = None
    implied_vol: pd.DataFrame | None = None
    generator: Model | None = None
    previous: Book | None = None
    hedger: Model | None = None

    def __post_init__(self) -> None:
        if self.config.instruments:
            known = up_to(self.data, self.book.date)
            wider = with_instruments(self.book, known, self.config.instruments)
            object.__setattr__(self, "book", wider)

    @functools.cached_property
    def values(self) -> pd.DataFrame:
        """The value and Greeks of each trade. A spread's delta and gamma are its first leg's."""
        by_row = self._lines.groupby(self.book.lines.row)
        means = by_row[["strike", "forward", "volatility"]].mean()
        # A strip's months may have their volatilities from several places.
        sources = self._lines.assign(row=self.book.lines.row)[
            ["row", "volatility_source"]
        ].drop_duplicates()
        sources = (
            (sources.volatility_source + "; ").groupby(sources.row).sum().str.removesuffix("; ")
        )
        figures = [by_row[["expiry", "formula"]].first(), means, sources, by_row[_TOTALS].sum()]
        if self.deep:
            # A strip has the hedger's figures only if all its months do.
            why_not = self._lines.deep_note.replace("", None).groupby(self.book.lines.row).first()
            deep = by_row[["deep_value", "deep_delta"]].sum().where(why_not.isna(), axis=0)
            figures += [deep, why_not.fillna("")]
        terms, labels = self.book.trades.iloc[:, :5], self.book.trades.iloc[:, 5:]
        table = pd.concat([terms, *figures], axis=1)
        return table.join(
            labels.rename(columns={name: f"{name} (book)" for name in [*table, *SHARES]})
        )

    @functools.cached_property
    def rows(self) -> pd.DataFrame:
        """`values`, with each trade's contribution to the `headline` VaR and shortfall."""
        table, shares = self.values.copy(), self.months[SHARES].groupby(self.book.lines.row).sum()
        for name in reversed(SHARES):
            table.insert(table.columns.get_loc("theta") + 1, name, shares[name])
        return table

    @functools.cached_property
    def months(self) -> pd.DataFrame:
        """The same for each month of each trade."""
        return self._lines.assign(**dict(zip(SHARES, self._contributions.sum(-1), strict=True)))

    @functools.cached_property
    def buckets(self) -> pd.DataFrame:
        """Each contract's Greeks and contributions, and the whole lots to trade.

        They flatten its delta or, with `instruments`, leave the least variance in the whole book.
        """
        book, greeks = self.book, self._greeks
        by_leg = (greeks.delta, greeks.gamma, greeks.vega, *self._contributions)
        delta, gamma, vega, *shares = (
            np.bincount(book.lines.legs.ravel(), one.ravel(), len(book.contracts)) for one in by_leg
        )
        sizes = book.lot_sizes.copy()
        for name, size in parse_table(self.config.lot_size, "lot_size").items():
            sizes[book.contracts.matching(name, self.known, "lot_size")] = size
        lots, deep = np.round(-delta / sizes) + 0.0, {}
        if self.config.instruments:
            wanted = instrument_names(self.config.instruments, self.known)
            liquid = np.isin(book.contracts.names(self.known), wanted)
            pnl, lots = self._measured.profits[self.headline[0]], 0 * sizes
            lots[liquid] = in_whole_lots(pnl, (self._gains * sizes)[:, liquid])
        if self.deep:
            mixed = np.where(np.isnan(self.deep.delta), greeks.delta, self.deep.delta)
            deep["deep_delta"] = np.bincount(book.lines.legs.ravel(), mixed.ravel(), len(delta))
        columns = {
            "asset": book.contracts.assets,
            "delivery": self._deliveries,
            "forward": self.marks.prices,
            **{"delta": delta, **deep, "gamma": gamma, "vega": vega},
            **dict(zip(SHARES, shares, strict=True)),
            "lot_size": sizes,
            "trade_lots": lots.astype(int),
            "delta_left": delta + lots * sizes,
        }
        return pd.DataFrame(columns)

    @property
    def risk(self) -> pd.DataFrame:
        """VaR and expected shortfall under each scenario, laid out as by `measure_risk`."""
        return self._measured.table

    @property
    def headline(self) -> tuple[int, float]:
        """The horizon and confidence that contributions are for: the shortest, and the highest."""
        return min(self.config.horizon), max(self.config.confidence)

    @property
    def hedged_var(self) -> float:
        """The `headline` VaR after the trades in `buckets`."""
        return float(value_at_risk(self._hedged_profits, self.headline[1])) + 0.0

    @property
    def deviations(self) -> tuple[float, float]:
        """Of the profit over the `headline` horizon, before and after those trades."""
        return float(self._measured.profits[self.headline[0]].std()), float(
            self._hedged_profits.std()
        )

    @functools.cached_property
    def hedged_risk(self) -> pd.DataFrame:
        """`risk`, after the trades in `buckets`."""

        def profit(paths: np.ndarray, steps: np.ndarray, factor: float) -> np.ndarray:
            gains = (paths[:, -1] - self.marks.prices) @ (self._trades * self.book.fx)
            return self.revaluation.profit(paths, steps, factor) + gains

        return measure(profit, self.samples, self.book.contracts, self.known, self.config).table

    @functools.cached_property
    def deep(self) -> DeepHedges | None:
        return deep_hedges(self.hedger, self.marks, self.volatilities) if self.hedger else None

    @functools.cached_property
    def explain(self) -> pd.DataFrame:
        """Each trade's change in value from the date before, less any premium paid, and why."""
        if len(self.known) < 2:
            return pd.DataFrame(columns=["id", "change", *PARTS])
        parts = explain(self.marks, self.marks_before).groupby(self.book.lines.row).sum()
        return self.book.trades[["id"]].join(parts)

    def backtest(self, first: pd.Timestamp | str, last: pd.Timestamp | str) -> Backtest:
        """Tests the 1-day 99% VaR of a book of this shape on each date from `first` to `last`."""
        every = Volatilities(self.data, self.config.rate, self.settlements, self.implied_vol)
        return backtest(self.book, every, first, last, self.generator)

    @functools.cached_property
    def known(self) -> MarketData:
        """The data up to the book's date."""
        known = up_to(self.data, self.book.date)
        if self.generator is None:
            check_misprints(
                known.select(list(dict.fromkeys(self.book.contracts.assets)) or known.assets)
            )
        return known

    @functools.cached_property
    def volatilities(self) -> Volatilities:
        quotes, date = self.settlements, self.book.date
        if quotes is not None and not (quotes.date == date).any():
            raise UserError(
                f"`options` has no settlement on {date:%Y-%m-%d}. Add them, or choose a `date`."
            )
        quotes = None if quotes is None else quotes[quotes.date <= date]
        return Volatilities(self.known, self.config.rate, quotes, self.implied_vol)

    @functools.cached_property
    def marks(self) -> Marks:
        prices = self.book.contracts.follow(self.known)[0]
        return self.volatilities.mark(self.book, len(self.known) - 1, prices)

    @functools.cached_property
    def marks_before(self) -> Marks:
        if self.previous and self.previous.date != self.known.dates[-2]:
            raise UserError(f"`previous` must be read for {self.known.dates[-2]:%Y-%m-%d}.")
        return day_before(self.marks, self.known, self.volatilities, self.previous)

    @functools.cached_property
    def revaluation(self) -> Revaluation:
        return Revaluation(self.marks, ImpliedMoves(self.volatilities), len(self.known) - 1)

    @functools.cached_property
    def samples(self) -> dict[int, Scenarios]:
        """The scenarios of each horizon."""
        config, contracts, lines, row = (
            self.config,
            self.book.contracts,
            self.book.lines,
            len(self.known) - 1,
        )
        longest, is_option = max(config.horizon), lines.right != 0
        first_fixing = (lines.steps - lines.fixings + lines.fixed)[lines.fixings > 0].min(
            initial=longest
        )
        days = [
            *config.horizon,
            *lines.steps[is_option].clip(1, longest),
            *range(first_fixing + 1, longest),
        ]
        steps, drawing = (
            np.unique(days),
            {"num_paths": config.paths_for(is_option.sum()), "seed": config.seed},
        )
        if self.generator:
            drawn = from_generator(self.generator, self.known, contracts, steps.tolist(), **drawing)
        elif not len(contracts):
            drawn = Scenarios(steps, np.zeros((1, len(steps), 0)), np.zeros(0, bool))
        else:
            history = History.fit(self.known, contracts, row, max(config.confidence))
            drawn = history.scenarios(contracts, row, steps, **drawing)
            tomorrow = history.scenarios(contracts, row, np.ones(1, int), **drawing)
            return {one: tomorrow if one == 1 else drawn.upto(one) for one in config.horizon}
        return {horizon: drawn.upto(horizon) for horizon in config.horizon}

    @functools.cached_property
    def _measured(self) -> Measured:
        return measure(
            self.revaluation.profit, self.samples, self.book.contracts, self.known, self.config
        )

    @functools.cached_property
    def _gains(self) -> np.ndarray:
        """Money made on a unit of each contract, in each scenario of the `headline` horizon."""
        prices = self.samples[self.headline[0]].prices(self.marks.prices)[:, -1]
        return (prices - self.marks.prices) * self.book.fx

    @property
    def _trades(self) -> np.ndarray:
        return (self.buckets.trade_lots * self.buckets.lot_size).to_numpy()

    @property
    def _hedged_profits(self) -> np.ndarray:
        return self._measured.profits[self.headline[0]] + self._gains @ self._trades

    @functools.cached_property
    def _greeks(self) -> Greeks:
        return self.marks.greeks()

    @functools.cached_property
    def _contributions(self) -> np.ndarray:
        horizon, level = self.headline
        sample, pnl = self.samples[horizon], self._measured.profits[horizon]
        paths = sample.prices(self.marks.prices)
        return self.revaluation.contributions(paths, sample.steps, pnl, level, self._greeks.delta)

    @functools.cached_property
    def _deliveries(self) -> np.ndarray:
        contracts, is_curve = self.book.contracts, isinstance(self.known, Curves)
        return month_names(contracts.months(self.known) if is_curve else np.nan * contracts.ranks)

    @functools.cached_property
    def _lines(self) -> pd.DataFrame:
        marks, greeks, lines = self.marks, self._greeks, self.book.lines
        is_option, formulas = lines.right != 0, np.full(len(lines.row), "", object)
        for at, instrument, is_lognormal in marks.blocks:
            formulas[at] = instrument.formula(is_lognormal)
        table = self.book.trades.iloc[lines.row, :5].reset_index(drop=True)
        return table.assign(
            delivery=self._deliveries[lines.legs[:, 0]],
            expiry=np.where(is_option, lines.expiry, np.datetime64("NaT")),
            formula=formulas,
            strike=lines.strike,
            forward=np.sum(lines.units * marks.prices[lines.legs], 1),
            volatility=np.where(is_option, marks.volatility[:, 0], np.nan),
            volatility_source=marks.source,
            value=greeks.value,
            delta=greeks.delta[:, 0],
            gamma=greeks.gamma[:, 0],
            vega=greeks.vega.sum(1),
            theta=greeks.theta,
            **(self.deep.columns() if self.deep else {}),
        )
