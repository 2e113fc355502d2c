"""The reader of books, through the positions that it gives."""

import pandas as pd
import pytest

from tests.market.files import write
from zoo.errors import UserError
from zoo.instruments import read_positions
from zoo.instruments.trades import read_trades
from zoo.market import Prices

PRICES = Prices.from_levels(
    pd.DataFrame({"gas": 1.0, "power": 1.0, "oil": 1.0}, pd.to_datetime(["2021-03-01"]))
)


@pytest.fixture
def read(tmp_path):
    return lambda text, **options: read_positions(write(tmp_path, text), PRICES, **options)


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
    assert read(text).held == {"gas": 1000, "power": -200}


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
        ("asset,quantity,C/P|gas,1,|gas,1,P", "row 3: 'C/P' is 'put'. Only forwards"),
        ("asset,quantity,strike|gas,1,10", "Only forwards"),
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
    assert (in_dollars.held, in_dollars.currency) == ({"gas": 1250, "oil": 100}, "USD")
    assert (in_euros.held, in_euros.currency) == ({"gas": 1500, "oil": 50}, "")
    for rows, fx in [(text, {"GPB": 1.25}), (text, {"GBP": 0}), ("asset,qty|gas,1", {"GBP": 2})]:
        with pytest.raises(UserError, match="`fx"):
            read(rows, fx=fx)


def test_a_row_counts_from_its_trade_date(read):
    positions = read("asset,quantity,trade date|gas,1,2021-03-01|gas,10,2021-03-02")
    assert positions.held == {"gas": 1}
    assert "left out row 3, traded after 2021-03-01" in positions.notes[0]


def test_free_text_is_carried_through(tmp_path):
    trades = read_trades(write(tmp_path, "asset,quantity,Counterparty,Region|gas,1,Total,=A1"))
    assert trades.labels.to_dict("list") == {"Counterparty": ["Total"], "Region": ["=A1"]}
