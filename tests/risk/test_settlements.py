import numpy as np
import pandas as pd
import pytest

from tests.risk.support import CURVES, TODAY, assess, black
from tests.support import DATA, needs_data
from tools.benchmarks.book_history import held_out
from zoo.errors import UserError
from zoo.instruments import read_settlements
from zoo.risk import basis

STRIKES = np.arange(2.0, 4.55, 0.1).round(1)


def smile(strike, level=0.5):
    return level + 0.3 * np.log(strike / 3) ** 2


def chain(delivery="2021-03", expiry="2021-02-23", level=0.5, date=TODAY, rate=0.0):
    days, terms = (pd.Timestamp(expiry) - date).days, {"date": date, "asset": "NG"}
    forward = CURVES.to_frame().set_index(["date", "asset", "delivery"]).price[date, "NG", delivery]
    return pd.DataFrame(
        {**terms, "delivery": delivery, "expiry": expiry, "type": kind, "strike": strike}
        | {"price": black(sign, forward, strike, smile(strike, level), days, rate)}
        for kind, sign in (("C", 1), ("P", -1))
        for strike in STRIKES
    )


def with_quotes(*chains, config=None, **terms):
    quotes = read_settlements(pd.concat(chains, ignore_index=True), CURVES)
    terms = {"type": "call", "strike": 3.0, "expiry": "2021-02-23", **terms}
    return assess(config=config, sources={"settlements": quotes}, **terms)


@pytest.mark.parametrize("rights", [["C", "P"], ["C"]])
def test_the_smile_comes_back_between_its_strikes(rights):
    strikes, quotes = [2.33, 3.05, 4.17, 9.0], chain(rate=0.05)
    values = with_quotes(
        quotes[quotes.type.isin(rights)], config={"rate": 0.05}, strike=strikes
    ).values
    np.testing.assert_allclose(values.volatility, smile(np.minimum(strikes, 4.5)), rtol=2e-4)


def test_an_option_of_either_style_gets_its_settlement_back():
    quotes = chain("2022-03", "2022-02-23")
    terms = {"delivery": "H22", "expiry": "2022-02-23", "strike": 3.5}
    result = with_quotes(quotes, config={"rate": 0.1}, **terms, exercise=["european", "american"])
    settled = quotes.query("type == 'C' and strike == 3.5").price.item()
    np.testing.assert_allclose(result.values.value, settled)


def test_each_row_says_where_its_volatility_is_from():
    chains = chain(), chain(expiry="2021-01-18", level=0.7), chain("2021-05", "2021-04-22", 0.3)
    values = with_quotes(
        *chains,
        delivery=["H21", "H21", "H21", "J21", "Z21", "H21"],
        asset=["NG"] * 5 + ["CL"],
        expiry=["2021-02-23", "2021-02-23", "2021-02-05", *["2021-02-23"] * 3],
        implied_vol=[0.9] + [None] * 5,
    ).values
    assert values.volatility_source.tolist() == [
        *("book", "settlements", "settlements of other expiries", "settlements of other months"),
        *("history, scaled to the implied", "history"),
    ]
    in_total_variance = ((10 * 0.7**2 + 46 * 0.5**2) / 2 / 28) ** 0.5
    expected = [0.9, 0.5, in_total_variance, ((0.5**2 + 0.3**2) / 2) ** 0.5]
    np.testing.assert_allclose(values.volatility[:4], expected)


def test_quotes_at_the_tick_or_outside_their_bounds_are_dropped_and_counted():
    quotes = chain().assign(price=lambda table: table.price.round(3).clip(0.001))
    quotes.loc[(quotes.type == "P") & (quotes.strike == 2.5), "price"] = 2.6
    quotes.loc[(quotes.type == "C") & (quotes.strike > 4.35), "price"] = 0.001
    result = with_quotes(quotes, quotes[:1].assign(asset="NG."), strike=2.5)
    assert result.values.volatility[0] == pytest.approx(smile(2.5), rel=0.01)
    note = " ".join(basis.of_values(result))
    assert "settlements of 'NG.' are not used" in note
    assert "2 dropped at the minimum tick" in note
    assert "1 dropped outside their bounds" in note


def test_a_change_of_the_smile_is_explained_and_a_missing_day_is_no_change():
    before = chain(level=0.45, date=pd.Timestamp("2021-01-07"))
    moved, alone = with_quotes(before, chain()), with_quotes(chain())
    assert moved.explain.volatility[0] == pytest.approx(5 * moved.values.vega[0], rel=0.05)
    assert alone.explain.volatility[0] == 0


@pytest.mark.parametrize(
    ("quotes", "message"),
    [
        (chain(date=pd.Timestamp("2021-01-07")), "no settlement on 2021-01-08"),
        (chain().assign(asset="TTF"), "no settlement of 'NG'"),
        (chain().drop(columns="type"), "no column 'type'"),
        (chain().assign(type="X"), "'type' is 'X'"),
        (chain().assign(forward=300), "the same units"),
        (pd.concat([chain(), chain(level=0.6)]), "a second price"),
    ],
)
def test_mistakes(quotes, message):
    with pytest.raises(UserError, match=message):
        with_quotes(quotes).values  # noqa: B018


@needs_data
def test_real_settlements_that_were_held_out_are_repriced():
    assert all(row["median, %"] < 0.2 and not row["unpriced"] for row in held_out(DATA))
