import numpy as np
import pandas as pd
import pytest

from tests.battery import check_export, check_keras_round_trip
from tests.hedging.markets import GBM, HORIZON, contract_of, quote, small_config
from zoo.errors import UserError
from zoo.hedging import (
    HEDGER,
    backtest,
    fit_hedger,
    hedge_book,
    read_book,
    todays_request,
)
from zoo.hedging.implied import implied_on, implied_trust
from zoo.instruments import read_implied_vol
from zoo.market import Prices

ROWS = 3000
DATES = pd.bdate_range("2009-01-01", periods=ROWS)
RANDOM = np.random.default_rng(0)
# Each level of volatility lasts 50 days.
VOLATILITY = 0.025 * np.exp(RANDOM.normal(0, 0.4, (ROWS // 50, 2))).repeat(50, 0)
MOVES = VOLATILITY * RANDOM.normal(size=(ROWS, 2))
PRICES = Prices.from_levels(pd.DataFrame(np.exp(MOVES.cumsum(0)), DATES, ["gas", "coal"]))
KNOWING = pd.DataFrame(VOLATILITY * 252**0.5, DATES, PRICES.assets).rolling(30).mean().shift(-30)


@pytest.fixture(scope="module")
def hedger():
    training = PRICES.between(None, DATES[2000])
    return fit_hedger(small_config(steps=50), GBM, training, implied_vol=KNOWING)


def test_trust_follows_what_the_quotes_knew():
    noise = KNOWING.set_axis(DATES[::-1]).sort_index()
    knowing, idle = (implied_trust(contract_of(), PRICES, each) for each in (KNOWING, noise))
    assert knowing[1] > 0.85
    assert idle[1] < 0.4 < idle[0]
    # Quotes that are always a fifth too high count for that much less.
    assert implied_trust(contract_of(), PRICES, 1.2 * KNOWING)[1] < 0.9 * knowing[1]


def test_a_quote_moves_the_premium_by_its_weight_and_zero_stands_for_none(hedger):
    none, low, high = (quote(hedger, implied_vol=[each])[1] for each in (0.0, 0.2, 0.6))
    slope = 0.4 * (HORIZON / 252) ** 0.5 * hedger.card.trust["implied_vol"]
    assert (high - low) / 0.4 == pytest.approx(slope, rel=0.03)
    assert none == pytest.approx(0.4 * 0.025 * HORIZON**0.5, rel=0.05)
    with pytest.raises(UserError, match="fraction"):
        quote(hedger, implied_vol=[45.0])


def test_the_backtest_gains_from_quotes_and_needs_them(hedger):
    errors = backtest(hedger, PRICES, implied_vol=KNOWING).table()["error"]
    assert max(errors[[HEDGER, "Black-76, implied"]]) < 0.9 * errors["Black-76, absolute moves"]
    for ask in (lambda: backtest(hedger, PRICES), lambda: todays_request(hedger.card, PRICES)):
        with pytest.raises(UserError, match="`implied_vol`"):
            ask()


def test_it_is_stored_and_exported(hedger, tmp_path):
    check_keras_round_trip(hedger, tmp_path)
    check_export(hedger, tmp_path)


def test_a_books_own_volatility_goes_before_todays_quote(hedger):
    prices = PRICES.between(None, DATES[2500])
    terms = {"strike": 1.0, "expiry": DATES[2505], "sold": 1, "implied vol": ["30%", ""]}
    book = read_book(pd.DataFrame(terms), hedger.card, prices)
    options = hedge_book(hedger, prices, book, implied_vol=KNOWING).options
    assert options["implied_vol"].tolist() == pytest.approx([0.3, KNOWING["gas"].iloc[2500]])
    with pytest.raises(UserError, match="no implied volatility"):
        hedge_book(hedger, prices, book)


def test_a_quote_is_carried_forward_for_two_weeks_and_never_back():
    quotes = read_implied_vol(
        pd.DataFrame({"Date": ["2021-01-05", "2021-01-06"], "gas": [45, None]}), ["gas"]
    )
    dates = pd.to_datetime(["2021-01-04", "2021-01-05", "2021-01-19", "2021-01-20"])
    assert implied_on(quotes, "gas", dates).tolist() == [0, 0.45, 0.45, 0]


@pytest.mark.parametrize(
    ("settings", "quotes", "message"),
    [
        ({"payoff": "spread"}, KNOWING, "a spread cannot"),
        ({}, KNOWING[["coal"]], "no column 'gas'"),
        ({}, KNOWING[:100], "longer history"),
    ],
)
def test_quotes_that_cannot_be_used(settings, quotes, message):
    with pytest.raises(UserError, match=message):
        implied_trust(contract_of(**settings), PRICES, quotes)
