import numpy as np
import pandas as pd
import pytest

from tests.hedging.markets import GBM, HISTORY, contract_of, quote, train
from zoo.errors import UserError
from zoo.hedging import hedge_book, read_book, todays_request
from zoo.market import Prices

# The last date is Monday 2020-07-13, when gas is at 1.
PRICES = Prices.from_levels(GBM.prices().levels / GBM.prices().levels.iloc[-1])
HISTORY_OF_GAS = PRICES.levels.to_numpy()[None, -HISTORY:, :1]


def book_for(hedger, holidays=(), **columns):
    rows = {"strike": [1.0, 1.03], "expiry": ["2020-07-27", "2020-07-15"], "sold": [1000, -300]}
    return read_book(pd.DataFrame({**rows, **columns}), hedger.card, PRICES, holidays=holidays)


def test_steps_to_expiry(call):
    assert book_for(call)["days_left"].tolist() == [10, 2]
    assert book_for(call, ["2020-07-20"])["days_left"].tolist() == [9, 2]
    assert book_for(call, expiry=["2020-07-18", "2020-07-14"])["days_left"].tolist() == [4, 1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"expiry": ["2020-07-10", "2020-07-13"]}, "Every option .* has expired"),
        ({"expiry": ["2020-07-28", "2020-07-14"]}, "row 1: .* longer `horizon`"),
        ({"C/P": ["C", ""]}, "row 2: .* a call or a put"),
        ({"type": ["call", "future"]}, "row 2: 'type' is 'forward'"),
        ({"payoff": ["call", "asian"]}, "row 2: 'payoff' is 'asian'"),
        ({"underlying": ["Gas", "coal"]}, "row 2: .* 'coal'"),
        ({"Commodity": ["gas", "oil"]}, "row 2: .* 'oil'"),
        ({"exercise": ["European", "American"]}, "row 2: .* 'american'"),
        ({"delivery": "Mar-21"}, "row 1: 'delivery' .* cannot take that into account"),
        ({"implied vol": "45%"}, "row 1: 'implied vol' .* cannot take that into account"),
        ({"average": [None, 1.0]}, "row 2: 'average' .* cannot take that into account"),
        ({"strike": [1.0, None]}, "row 2: 'strike' is empty"),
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


@pytest.mark.parametrize("columns", [{"Type": ["Call", "Put"]}, {"C/P": ["C", "P"]}])
def test_a_sold_call_and_a_bought_put_are_a_sold_forward(call, columns):
    book = book_for(call, strike=1.02, expiry="2020-07-14", sold=[1000, -1000], **columns)
    result = hedge_book(call, PRICES, book)
    assert result.trades["exact"].item() == pytest.approx(1000)
    assert result.premium == pytest.approx(-20, abs=1e-3)
    assert result.risk.set_index("position")["deviation"]["exact"] < 1e-3


def test_a_hedger_of_release_0_1_still_refuses_a_put(call):
    card = {name: entry for name, entry in call.card.items() if name != "other_right"}
    rows = pd.DataFrame({"strike": [1], "expiry": ["2020-07-14"], "sold": [1], "type": ["Put"]})
    with pytest.raises(UserError, match="row 1: 'type' is 'put'"):
        read_book(rows, card, PRICES)


@pytest.mark.parametrize("sign", [1, -1])
def test_under_costs_the_book_trades_to_the_edge_of_its_band(costly, sign):
    book = book_for(costly, sold=[sign * 1000, 0])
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


def test_a_seven_day_market_counts_weekends(call):
    daily = Prices.from_levels(PRICES.levels.set_axis(pd.date_range(end="2020-07-13", periods=400)))
    rows = pd.DataFrame({"strike": [1.0], "expiry": ["2020-07-21"], "sold": [1]})
    assert read_book(rows, call.card, daily)["days_left"].tolist() == [8]


def test_a_bare_quantity_is_refused_and_a_side_gives_its_sign(call):
    rows = pd.DataFrame({"Strike Price": 1.0, "Expiry Date": "20/07/2020", "Qty": [10, 3]})
    with pytest.raises(UserError, match="bought or sold"):
        read_book(rows, call.card, PRICES)
    rows = rows.assign(**{"B/S": ["S", "B"], "Lot size": 100, "premium": [0.1, 0.2]})
    options = hedge_book(call, PRICES, read_book(rows, call.card, PRICES)).options
    assert options["sold"].tolist() == [1000, -300]
    assert options["premium (book)"].tolist() == ["0.1", "0.2"]


@pytest.mark.parametrize(
    ("columns", "why"),
    [
        ({"expiry": ["2020-07-27", "2020-07-13"]}, "expired"),
        ({"trade date": ["2020-07-13", "2020-07-14"]}, "not yet traded"),
    ],
)
def test_rows_that_do_not_count_today_are_listed_and_left_out(call, columns, why):
    result = hedge_book(call, PRICES, book_for(call, **columns))
    assert result.left_out["why"].to_dict() == {2: why}
    hedge, _ = quote(call, history=HISTORY_OF_GAS)
    assert result.trades["exact"].item() == pytest.approx(1000 * hedge.item(), rel=1e-5)


def test_a_spread_model_takes_only_its_own_legs():
    card = {"kind": "hedger", "horizon": 10, **contract_of(payoff="spread").to_card()}
    rows = pd.DataFrame({"strike": [0.0], "expiry": "2020-07-20", "sold": 1})
    for own in ("gas-coal", "Gas / Coal"):
        assert len(read_book(rows.assign(asset=own), card, PRICES)) == 1
    for other in ("gas", "coal-gas", "gas-oil"):
        with pytest.raises(UserError, match=f"row 1: 'asset' is '{other}'"):
            read_book(rows.assign(asset=other), card, PRICES)


@pytest.mark.parametrize("cost_rate", [0.0, 0.005])
def test_with_the_position_as_an_input_the_hedge_is_the_served_one(cost_rate):
    hedger = train(position_input=True, cost_rate=cost_rate, steps=2, pool_paths=512)
    random = np.random.default_rng(0)
    for weight in hedger.policy.weights:
        weight.assign(random.normal(0, 0.2, weight.shape))
    served = {
        held: quote(hedger, history=HISTORY_OF_GAS, position=held)[0].item()
        for held in (-1.0, 0.0, 0.5, 1.5)
    }
    assert abs(served[-1.0] - served[0.0]) > 1e-3
    for sold in (1000, -1000):
        book = book_for(hedger, strike=1.0, expiry="2020-07-27", sold=[0.25 * sold, 0.75 * sold])
        for held, hedge in served.items():
            trades = hedge_book(hedger, PRICES, book, position=[held * sold]).trades
            assert trades["exact"].item() == pytest.approx(hedge * sold, abs=1e-3)
