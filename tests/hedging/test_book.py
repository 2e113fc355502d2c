import numpy as np
import pandas as pd
import pytest

from tests.hedging.markets import GBM, HISTORY, quote
from zoo.errors import UserError
from zoo.hedging import hedge_book, read_book, todays_request
from zoo.market import Prices

# The last date is Monday 2020-07-13, when gas is at 1.
PRICES = Prices.from_levels(GBM.prices().levels / GBM.prices().levels.iloc[-1])
HISTORY_OF_GAS = PRICES.levels.to_numpy()[None, -HISTORY:, :1]


def book_for(hedger, holidays=(), **columns):
    rows = {"strike": [1.0, 1.03], "expiry": ["2020-07-27", "2020-07-15"], "quantity": [1000, -300]}
    return read_book(pd.DataFrame({**rows, **columns}), hedger.card, PRICES, holidays=holidays)


def test_steps_to_expiry(call):
    assert book_for(call)["days_left"].tolist() == [10, 2]
    assert book_for(call, ["2020-07-20"])["days_left"].tolist() == [9, 2]
    assert book_for(call, expiry=["2020-07-18", "2020-07-14"])["days_left"].tolist() == [4, 1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"expiry": ["2020-07-27", "2020-07-13"]}, "Row 2 .* Remove it"),
        ({"expiry": ["2020-07-28", "2020-07-14"]}, "Row 1 .* longer --horizon"),
        ({"Type": ["Call", "Put"]}, "Row 2 .* 'Put'"),
        ({"underlying": ["Gas", "coal"]}, "Row 2 .* 'coal'"),
    ],
)
def test_rows_that_the_model_cannot_hedge(call, columns, message):
    with pytest.raises(UserError, match=message):
        book_for(call, **columns)


def test_the_book_is_netted_before_it_is_rounded(call):
    first, second = (
        quote(call, history=HISTORY_OF_GAS, strike=strike, days_left=days)
        for strike, days in [(1.0, 10), (1.03, 2)]
    )
    result = hedge_book(call, PRICES, book_for(call), position=[100], lot_size=[300])
    trade = result.trades.iloc[0]
    assert trade["exact"] == pytest.approx(1000 * first[0][0] - 300 * second[0][0], rel=1e-5)
    assert 450 < trade["exact"] < 500
    assert trade[["target", "target_lots", "trade"]].tolist() == [600, 2, 500]
    assert result.premium == pytest.approx(1000 * first[1] - 300 * second[1], rel=1e-5)
    risk = result.risk.set_index("position")["deviation"]
    assert risk["exact"] < risk["target"] < risk["held"] < risk["no hedge"]
    assert risk["no hedge"] == pytest.approx(trade["exact"] * 0.025, rel=0.15)


@pytest.mark.parametrize("sign", [1, -1])
def test_under_costs_the_book_trades_to_the_edge_of_its_band(costly, sign):
    book = book_for(costly, quantity=[sign * 1000, 0])
    edges = [1000 * quote(costly, history=HISTORY_OF_GAS, position=far)[0][0] for far in (-5, 5)]
    for held, target in [(0, edges[0]), (500, 500), (2000, edges[1])]:
        trade = hedge_book(costly, PRICES, book, position=[sign * held]).trades.iloc[0]
        assert trade["target"] == pytest.approx(sign * target, rel=1e-5)
        assert trade["cost"] == pytest.approx(0.005 * abs(target - held), rel=1e-4)


def test_fixings_come_from_the_prices_unless_given(asian):
    request = todays_request(asian.card, PRICES, days_left=[1, 3])
    np.testing.assert_allclose(request["average"], [HISTORY_OF_GAS[0, -3:].mean(), 1], rtol=1e-6)
    book = book_for(asian, expiry=["2020-07-27", "2020-07-14"], average=[None, 2.0])
    result = hedge_book(asian, PRICES, book.iloc[1:])
    assert result.options["premium"].item() == pytest.approx((3 * 2 + 1) / 4 - 1.03, rel=1e-5)
    # The option is sure to pay, so the exact hedge leaves no risk.
    assert result.risk.set_index("position")["deviation"]["exact"] < 1e-4
