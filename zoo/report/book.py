"""A book's page: five figures, a short answer to each question, then the evidence."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from zoo.cards import GeneratorCard
from zoo.report.figures import COLOURS, panels
from zoo.report.html import fill
from zoo.report.parts import Plot, Section, Table, format_cell
from zoo.risk import Assessment, basis
from zoo.risk.backtest import Backtest
from zoo.risk.explain import PARTS
from zoo.tables.names import count

ROWS_SHOWN, NAMED, MOST_PANELS = 12, 3, 6
_HEADINGS = {
    "var": "VaR",
    "var_contribution": "Share of VaR",
    "shortfall_contribution": "Share of shortfall",
    "volatility_source": "Volatility from",
    "trade_lots": "Lots to trade",
}


class Page(NamedTuple):
    """What the page shows. `notes` say what the figures rest on."""

    name: str
    date: str
    simulated: bool
    figures: dict[str, str]
    sections: list[Section]
    notes: list[str]
    data_notes: tuple[str, ...]

    def html(self) -> str:
        return fill("book.html", **self._asdict())


def page_of(name: str, result: Assessment, tested: Backtest | None = None) -> Page:
    sections = [Section("What is held?", "Nothing on this date.", [_left_out(result)])]
    if len(result.values):
        deep = [_deep(result)] if result.deep else []
        sections = [_moved(result), _risk(result), _hedges(result), *deep, _held(result)]
    return Page(
        name=name,
        date=f"{result.book.date:%Y-%m-%d}",
        simulated=result.known.simulated,
        figures=_figures(result, tested),
        sections=sections + ([_backtest(result, tested)] if tested else []),
        notes=[*basis.of_values(result), *basis.of_risk(result), *basis.of_explain(result)],
        data_notes=result.known.notes,
    )


def _figures(result: Assessment, tested: Backtest | None) -> dict[str, str]:
    headline, unit = _headline(result), f", {result.book.currency}" * bool(result.book.currency)
    shown = {
        f"Value{unit}": _money(result.values.value.sum()),
        "P&L on the day": _money(result.explain.change.sum(), "+"),
        f"VaR, {_at(result)}": _money(headline["var"]),
        "Expected shortfall": _money(headline["expected_shortfall"]),
        "VaR once hedged": _money(result.hedged_var),
    }
    return shown | ({"Basel light": str(tested.summary()["basel"]).capitalize()} if tested else {})


def _moved(result: Assessment) -> Section:
    title, parts = (
        "What moved?",
        result.explain[list(PARTS)].sum().rename(lambda x: x.replace("_", " ")),
    )
    if result.explain.empty:
        return Section(title, "The data has no earlier date.", [])
    ranked = parts[parts.abs().sort_values(ascending=False).index]
    causes = [
        f"{name} {_money(amount, '+')}" for name, amount in ranked.items() if abs(amount) > 5e-3
    ]
    answer = f"Since {result.known.dates[-2]:%Y-%m-%d}: {', '.join(causes) or 'nothing'}."
    figure, (panel,) = panels(height=2.0)
    _bars(panel, parts.index.tolist(), parts.to_numpy())
    caption = "The day's P&L: what each cause did alone. Unexplained is what they did together."
    table = _largest(result.explain, "change")
    return Section(
        title,
        answer,
        [Plot("explain", caption, figure), _table("The trades that moved most.", table)],
    )


def _risk(result: Assessment) -> Section:
    headline, risk, buckets = _headline(result), result.risk, result.buckets
    answer = f"VaR over {_at(result)} is {_money(headline['var'])}."
    if headline["var"] > 0:
        month, trade = (
            table.loc[table.var_contribution.idxmax()] for table in (buckets, result.rows)
        )
        answer += (
            f" The month that adds most is {_contract(month)}, with "
            f"{_money(month.var_contribution)}, and the trade is {trade.id}, with "
            f"{_money(trade.var_contribution)}."
        )
    if len(stressed := risk[risk.scenario != "base"]):
        losses = stressed.filter(["var", "worst_loss"]).max(axis=1)
        worst = risk.loc[losses.idxmax()]
        answer += (
            f" The worst stress is {worst.scenario}, with {_money(losses.max())} over "
            f"{count(worst.horizon, 'day')}."
        )
    terms = [
        "id",
        "asset",
        "delivery",
        "type",
        "quantity",
        "var_contribution",
        "shortfall_contribution",
    ]
    shown = risk.assign(confidence=risk.confidence.map("{:.4g}".format, na_action="ignore"))
    tables = [
        _table("Losses from today's value. The horizon is in trading days.", shown),
        _table(
            f"The trades with the largest shares of the VaR over {_at(result)}. All trades' shares "
            "add up to it, and a negative one offsets others.",
            _largest(result.rows[terms], "var_contribution"),
        ),
    ]
    return Section("What could be lost?", answer, [*tables])


def _hedges(result: Assessment) -> Section:
    buckets = result.buckets
    trades = buckets[buckets.trade_lots != 0]
    largest = _largest(
        trades.assign(money=trades.delta * trades.forward * result.book.fx[trades.index]), "money"
    )
    orders = [
        f"{'buy' if one.trade_lots > 0 else 'sell'} "
        f"{count(abs(one.trade_lots), 'lot' if one.lot_size != 1 else 'unit')} of {_contract(one)}"
        for _, one in largest[:NAMED].iterrows()
    ]
    more = f", and {len(trades) - NAMED:,} smaller trades" * (len(trades) > NAMED)
    answer = (
        f"To flatten the delta, {', '.join(orders)}{more}."
        if orders
        else "It is flat to the nearest lot."
    )
    if result.config.instruments:
        before, after = result.deviations
        answer = (
            f"With the instruments named, {', '.join(orders) or 'trade nothing'}{more}. The "
            f"deviation of P&L then goes from {_money(before)} to {_money(after)}, and the VaR to "
            f"{_money(result.hedged_var)}, on the scenarios that chose the trades."
        )
    assets = buckets.asset.unique()[:MOST_PANELS]
    figure, axes = panels(len(assets), height=2.4)
    for panel, asset in zip(axes, assets, strict=True):
        own = buckets[buckets.asset == asset]
        _bars(panel, own.delivery.tolist(), own.delta.to_numpy())
        panel.set(title=asset[:40])
        panel.set_xticks(panel.get_xticks()[:: len(own) // 12 + 1])
        panel.tick_params("x", rotation=45, labelsize=8)
    caption = (
        "Delta is in units of the commodity, gamma in those for a move of 1 in its price, and vega "
        "is for one point of volatility."
    )
    plot = Plot("delta", "Delta by delivery month, in units of the commodity.", figure)
    return Section(
        "What to hedge?",
        answer,
        [plot, _table(caption, buckets.drop(columns="shortfall_contribution"))],
    )


def _deep(result: Assessment) -> Section:
    options = result.months[result.months.type != "forward"]
    covered, notes = options[options.deep_note == ""], options.deep_note.value_counts()
    answer = f"It covers {len(covered):,} of {count(len(options), 'option')}, month by month."
    if len(covered):
        answer += (
            f" It values them at {_money(covered.deep_value.sum())}, a cost of hedging, against "
            f"{_money(covered.value.sum())} by formula."
        )
    if reasons := [f"{number:,} ({why})" for why, number in notes.items() if why]:
        answer += f" The formula's delta stands for the others: {', '.join(reasons)}."
    terms = [
        "id",
        "asset",
        "delivery",
        "type",
        "quantity",
        "strike",
        "value",
        "deep_value",
        "delta",
        "deep_delta",
    ]
    shown = _largest(
        covered[terms].assign(difference=covered.deep_delta - covered.delta), "difference"
    )
    tables: list[Table | Plot] = [_table("Where the two deltas differ most.", shown)]
    return Section("What does the deep hedger hold?", answer, tables * bool(len(covered)))


def _held(result: Assessment) -> Section:
    values = result.values
    answer = (
        f"{count(len(values), 'trade')}, of which {(values.type != 'forward').sum():,} in options. "
        f"A point of volatility is worth {_money(values.vega.sum(), '+')}, and a day "
        f"{_money(values.theta.sum(), '+')}."
    )
    parts: list[Table | Plot] = []
    if len(left_out := result.book.left_out):
        answer += f" Left out, in whole or in part: {count(left_out.id.nunique(), 'trade')}."
        parts.append(_left_out(result))
    terms = ["id", "asset", "delivery", "type", "quantity", "strike", "forward", "volatility"]
    shown = _largest(
        values[[*terms, "volatility_source", "value", "delta", "vega", "theta"]], "value"
    )
    shown["volatility"] = shown.volatility.map("{:.1%}".format, na_action="ignore")
    caption = "The largest values; rows.csv has all. A strip's quantity is for each month."
    return Section("What is held?", answer, [_table(caption, shown), *parts])


def _backtest(result: Assessment, tested: Backtest) -> Section:
    days, scores = tested.days, tested.summary()
    answer = (
        f"From {days.date.iloc[0]:%Y-%m-%d} to {days.date.iloc[-1]:%Y-%m-%d}, the 1-day 99% VaR of "
        f"a book of this shape was breached on {scores['breaches']} of {scores['days']:,} days "
        f"({scores['rate']:.2%}). Kupiec's p-value is {scores['kupiec_p']:.2g} and "
        f"Christoffersen's {scores['christoffersen_p']:.2g}; below 0.05, the count or the "
        f"clustering of breaches is unlikely by chance. The Basel light is {scores['basel']}, with "
        f"{scores['basel_breaches']} in the last {scores['basel_days']} days."
    )
    if tested.skipped:
        answer += f" Left out for want of a price: {count(tested.skipped, 'date')}."
    seen = GeneratorCard.of(result.generator.card).train_end if result.generator else None
    if seen and (inside := int((days.date < seen).sum())):
        answer += f" The generator trained on {count(inside, 'day')} of these, which flatters it."
    figure, (panel,) = panels()
    panel.vlines(days.date, 0, days.pnl, color=COLOURS[7], linewidth=0.8, label="P&L")
    panel.plot(days.date, -days["var"], linewidth=1, label="VaR")
    panel.plot(days.date[days.breach], days.pnl[days.breach], "o", markersize=4, label="Breach")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    caption = (
        "Each day has today's months to delivery, moneyness and times to expiry, and only what was "
        "known then. Volatilities move in the P&L only where there is a history of implied ones."
    )
    return Section("Has the VaR held?", answer, [Plot("backtest", caption, figure)])


def _left_out(result: Assessment) -> Table:
    return _table(
        "Not counted on this date. left_out.csv has them all.", result.book.left_out[:ROWS_SHOWN]
    )


def _headline(result: Assessment) -> pd.Series:
    risk, (horizon, level) = result.risk, result.headline
    return risk[(risk.horizon == horizon) & (risk.confidence == level)].iloc[0]


def _at(result: Assessment) -> str:
    horizon, level = result.headline
    return f"{count(horizon, 'day')} at {100 * level:g}%"


def _contract(bucket: pd.Series) -> str:
    return f"{bucket.asset} {bucket.delivery}".strip()


def _money(amount: float, sign: str = "") -> str:
    return f"{amount:{sign}z,.{0 if abs(amount) >= 100 else 2}f}"


def _largest(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.loc[table[column].abs().nlargest(ROWS_SHOWN).index]


def _table(caption: str, frame: pd.DataFrame) -> Table:
    # Prices of several commodities share a column, so each keeps its own digits.
    frame = frame.assign(
        **{name: frame[name].map(format_cell) for name in ("strike", "forward") if name in frame}
    )
    numbers = frame.select_dtypes(float).columns
    frame[numbers] = frame[numbers].round(6) + 0.0
    headings = {name: _HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in frame}
    return Table("", caption, frame.rename(columns=headings))


def _bars(panel: Axes, labels: list[str], values: np.ndarray) -> None:
    panel.bar(labels, values, color=np.where(values < 0, COLOURS[1], COLOURS[0]))
    panel.axhline(0, color="black", linewidth=0.8)
    panel.yaxis.set_major_formatter("{x:,.10g}")
