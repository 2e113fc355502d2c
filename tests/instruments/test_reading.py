"""The reader of books."""

import numpy as np
import pandas as pd
import pytest

from tests.market.files import write
from tests.risk.support import CURVES, TODAY, book_of
from zoo.errors import UserError
from zoo.instruments import read_book
from zoo.instruments.trades import read_trades
from zoo.market import Prices

PRICES = Prices.from_levels(
    pd.DataFrame({"gas": 1.0, "power": 1.0, "oil": 1.0}, pd.to_datetime(["2021-03-01"]))
)


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_book(write(tmp_path, text), PRICES, **options)


def held(book):
    """Money for each unit that a price rises."""
    return (
        pd.Series(book.sizes).groupby(book.contracts.assets[book.lines.legs[:, 0]]).sum().to_dict()
    )


@pytest.mark.parametrize(
    "text",
    [
        "asset,quantity|gas,1000|power,-200",
        "Commodity,B/S,Qty|GAS,Buy,1500|gas,S,500|Power,short,200",
        "asset,side,quantity|gas,long,1000|power,sell,-200",
        "asset,bought,sold|gas,1200,200|power,,200",
        "asset,sold|gas,-1000|power,200",
        "Underlying;Lots;Lot size;Unit|gas;2,5;400;lots|power;-2;100;lots",
        "asset,quantity,counterparty|gas,1000,North|power,-200,Total",
        "asset,quantity|gas,1000|power,-200|Total,800",
        "desk,asset,quantity|A,gas,1000|Subtotal,,1000|B,power,-200|Grand total:,,800",
        "Trade ID,asset,type,price,quantity,Account|1,gas,Future,9,1000,7|2,power,swap,8,-200,7",
        "asset,quantity,delivery,status,Note hours|gas,1000,,Live,24|power,-200,,open,12",
        ",asset,quantity,ccy|0,gas,1000,eur|1,power,-200,€",
    ],
)
def test_spellings_of_one_position(read, text):
    assert held(read(text)) == {"gas": 1000, "power": -200}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asset,quantity,multipler|gas,10,720", "'multipler' is unknown, but looks like 'multipli"),
        ("asset,quantity,Way|gas,10,Sell", "'Way' is unknown, but looks like 'side'"),
        ("asset,quantity,Delivery start|gas,10,March", "looks like 'delivery'"),
        ("asset,quantity,hours|gas,10,744", "'hours' holds numbers"),
        ("asset,quantity,multiplier|gas,10,720|power,5,#N/A", "row 3: 'multiplier' is empty or"),
        ("asset,quantity,multiplier|gas,10,-720", "above zero"),
        ("asset,quantity|gas,", "row 2: 'quantity' is empty"),
        ("asset,quantity,counterparty|gas,1,A|,500,Total", "row 3: 'asset' is empty"),
        ("asset,quantity|coal,1", "row 2: 'asset' is 'coal'. Name one of 'gas'"),
        ("asset,price|gas,1", "no column 'quantity'"),
        ("asset,quantity,volume|gas,1,720", "both give the quantity"),
        ("asset,quantity,sold|gas,1,1", "Keep one way"),
        ("asset,bought,sold|gas,5,-1", "give no sign"),
        ("asset,side,quantity|gas,buy,-1", "row 2: .* side says bought"),
        ("asset,side,quantity|gas,buy,1|gas,,1", "row 3: 'side' is empty"),
        ("asset,side,quantity|gas,pay,1", "Write buy or sell"),
        ("asset,lots|gas,10", "Add a column 'multiplier'"),
        ("asset,Quantity (MW)|power,10", "Add a column 'multiplier'"),
        ("asset,quantity,unit|gas,10,MWh|gas,10,therm", "row 3: 'unit'"),
        ("asset,quantity,status|gas,10,Cancelled", "row 2: 'status' is 'Cancelled'"),
        ("asset,quantity,as of|gas,1,2021-02-26|gas,1,2021-03-01", "another day"),
        ("asset,quantity,delivery|gas,1,Mar-21|gas,-1,Dec-21", "row 2: 'delivery'"),
        ("asset,quantity,C/P|gas,1,|gas,1,P", "row 3: 'strike' is empty"),
        ("asset,quantity,strike|gas,1,10", "a call or a put"),
        ("asset,quantity,price|gas,1,#N/A", "row 2: 'price' is empty or not available"),
        ("asset,quantity,type|gas,1,barrier", "'type' is 'barrier'"),
        ("asset,quantity,currency|gas,1,GBP|oil,1,USD", "`fx=GBP=RATE,USD=RATE`"),
        ("asset,quantity,currency|gas,1,GBp|power,1,GBP", "`fx=GBX=RATE,GBP=RATE`"),
        ("asset,quantity,currency|gas,1,GBP|gas,1,USD", "row 3: 'currency'"),
        ("asset,quantity,currency|gas,1,GBP|oil,1,", "row 3: 'currency' is empty"),
    ],
)
def test_what_bears_on_the_result_is_never_skipped(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_exchange_rates(read):
    text = "asset,quantity,currency|gas,1000,GBP|oil,100,usd"
    in_dollars, in_euros = read(text, fx={"gbp": 1.25}), read(text, fx={"GBP": 1.5, "USD": 0.5})
    assert (held(in_dollars), in_dollars.currency) == ({"gas": 1250, "oil": 100}, "USD")
    assert (held(in_euros), in_euros.currency) == ({"gas": 1500, "oil": 50}, "")
    for rows, fx in [(text, {"GPB": 1.25}), (text, {"GBP": 0}), ("asset,qty|gas,1", {"GBP": 2})]:
        with pytest.raises(UserError, match="`fx"):
            read(rows, fx=fx)


def test_a_row_counts_from_its_trade_date(read):
    positions = read("asset,quantity,trade date|gas,1,2021-03-01|gas,10,2021-03-02")
    assert held(positions) == {"gas": 1}
    assert positions.left_out[["id", "why"]].to_numpy().tolist() == [
        ["3", "traded after 2021-03-01"]
    ]


def test_free_text_is_carried_through(tmp_path):
    trades = read_trades(write(tmp_path, "asset,quantity,Counterparty,Region|gas,1,Total,=A1"))
    assert trades.labels.to_dict("list") == {"Counterparty": ["Total"], "Region": ["=A1"]}


@pytest.mark.parametrize(
    ("text", "first", "months"),
    [
        *[(text, "2021-03", 1) for text in ("2021-03", "Mar-21", "H21", "NGH21", "2021-03-01")],
        *[(text, "2021-04", 3) for text in ("Q2-21", "q2 2021", "2Q21", "2021-Q2", "Q221")],
        *[(text, "2022-01", 12) for text in ("Cal-22", "CAL 2022", "Cal22")],
        *[(text, "2021-11", 5) for text in ("2021-11:2022-03", "Nov-21 to Mar-22", "X21..H22")],
    ],
)
def test_months_and_strips(text, first, months):
    book = book_of(delivery=text)
    assert book.contracts.names(CURVES) == [f"NG {pd.Period(first) + n}" for n in range(months)]
    assert book.lines.quantity.tolist() == [1] * months


def test_a_code_names_asset_and_month():
    book = read_book(pd.DataFrame({"symbol": ["CLJ21", "NG 2021-03"], "qty": 1}), CURVES)
    assert book.contracts.names(CURVES) == ["CL 2021-04", "NG 2021-03"]


@pytest.mark.parametrize(
    ("expiry", "expected"),
    [
        # The futures end on the 25th, or on the Friday before.
        ("2021-03-24", ["2021-03-24", "2021-04-22", "2021-05-24"]),
        ("2021-05-24", ["2021-03-24", "2021-04-22", "2021-05-24"]),
        ("2021-01-29", ["2021-01-29"] * 3),
    ],
)
def test_each_month_of_a_strip_of_options_has_its_expiry(expiry, expected):
    lines = book_of(delivery="Q2-21", type="call", strike=3, expiry=expiry).lines
    assert lines.expiry.astype(str).tolist() == expected


def test_what_has_expired_is_listed_month_by_month():
    book = book_of(
        id=["strip", "old", "today's"],
        delivery=["Q1-21", "Feb-21", "Feb-21"],
        type=["forward", "call", "call"],
        strike=[None, 3, 3],
        expiry=[None, "2021-01-07", TODAY],
    )
    assert book.left_out[["id", "delivery", "why"]].to_numpy().tolist() == [
        ["strip", "2021-01", "its future has expired"],
        ["old", "2021-02", "the option has expired"],
    ]
    assert (book.trades.id.tolist(), len(book.lines.row)) == (["strip", "today's"], 3)


CALL = {"type": "call", "strike": 3, "expiry": "2021-02-23"}


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"delivery": "Win-21"}, "2021-11:2022-03"),
        ({"delivery": "Mar21-Apr21"}, "Write a month or a strip"),
        ({"delivery": "2021-05:2021-03"}, "Write a month or a strip"),
        ({"delivery": None}, "'delivery' is empty"),
        ({"delivery": "Cal-25"}, "'NG 2025-01' has no price on 2021-01-08"),
        ({"delivery": "CLH21"}, "Its asset differs"),
        ({**CALL, "delivery": "Jan-21"}, "Its future stops trading before"),
        ({**CALL, "expiry": "2021-03-23"}, "Its future stops trading before"),
        ({**CALL, "implied_vol": "#N/A"}, "'implied_vol' is empty or not available"),
        ({**CALL, "implied_vol": [0.45, 45]}, "a fraction or a percentage"),
        ({**CALL, "implied_vol": 4}, "a fraction or a percentage"),
        ({**CALL, "implied_vol": -0.4}, "never negative"),
        ({**CALL, "correlation": 0.5}, "'correlation' .* has none"),
        ({**CALL, "asset_2": "CL", "correlation": 90}, "from -1 to 1"),
        ({**CALL, "delivery_2": "Q2-21"}, "as many months"),
        ({**CALL, "asset_2": "CL", "exercise": "american"}, "Only plain options"),
        ({**CALL, "type": "asian", "C/P": "C"}, "first fixing"),
        ({**CALL, "average_start": "2021-03-01"}, "Mend its dates"),
        ({**CALL, "average_start": "2019-01-01"}, "mean in 'average'"),
        ({"delivery_2": "Apr-21"}, "has none"),
        ({"type": "future", "strike": 2, "price": 3}, "one trade price"),
    ],
)
def test_terms_that_cannot_be_honoured(terms, message):
    with pytest.raises(UserError, match=message):
        book_of(**terms)


@pytest.mark.parametrize("cells", [[0.45, 1.2], [45, 120], ["45%", "120 %"], ["45%", "1.2"]])
def test_volatilities_are_read_from_the_whole_column(cells):
    np.testing.assert_allclose(book_of(**CALL, IV=cells).lines.volatility[:, 0], [0.45, 1.2])


@pytest.mark.parametrize("dates", [("23/02/2021", "07/01/2021"), ("02/23/2021", "01/07/2021")])
def test_one_column_of_dates_settles_another(dates):
    book = book_of(**{**CALL, "expiry": dates[0]}, trade_date=dates[1])
    assert book.lines.traded.astype(str).tolist() == ["2021-01-07"]
    with pytest.raises(UserError, match="read both ways"):
        book_of(**CALL, trade_date=dates[1])


def test_a_date_must_have_prices():
    with pytest.raises(UserError, match=r"no prices on 2021-01-03.*such as 2021-01-01"):
        book_of(date="2021-01-03")
