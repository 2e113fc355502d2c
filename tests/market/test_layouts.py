"""Tables however they are laid out, and what is said about broken ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import DAYS, dated, said, seeded, walk, write
from zoo.errors import UserError
from zoo.limits import MAX_ASSETS
from zoo.market import read_candles, read_prices

ONE, TWO = {"quotes": [1, 2, 3]}, {"gas": [1, 2, 3], "oil": [7, 8, 9]}
GAS = {"gas": [1, 2, 3]}
PAIRS = ("1,7", "2,8", "3,9")
CANDLE_PAIRS = ("0,1,6,7", "5,2,6,8", "4,3,5,9")
LONG = "|".join(
    f"{day:%Y-%m-%d},{asset},{prices[row]}"
    for row, day in enumerate(DAYS)
    for asset, prices in TWO.items()
)
LAYOUTS = {
    "title and footer": (
        "Prices|As of,2024-04-14||" + dated("Day,gas,oil", *PAIRS) + "|Total,6,24",
        TWO,
    ),
    "dated title": ("2024-04-14|" + dated("date,gas,oil", *PAIRS), TWO),
    "units": (dated("when,gas,oil|,EUR/MWh,USD/bbl", *PAIRS), TWO),
    "details": (dated("Name,gas,oil|Lot size,1000,100|Currency,E,U$", *PAIRS), TWO),
    "bid and last": (dated("date,Last,Bid", *PAIRS), ONE),
    "unnamed dates": (dated(",gas,oil", *PAIRS), TWO),
    "row numbers": (",date,gas|0,2020-01-10,1|1,2020-01-13,2|2,2020-01-14,3", {"gas": [1, 2, 3]}),
    "named row numbers": ("S No.,date,gas|1,2020-01-10,1|2,2020-01-13,2|3,2020-01-14,3", GAS),
    "filtered row numbers": ("Lp,date,gas|9,2020-01-10,1|5,2020-01-13,2|4,2020-01-14,3", GAS),
    "counters": (dated("date,Year,Index", "2020,1.5", "2020,2", "2020,3"), {"Index": [1.5, 2, 3]}),
    "no header": (dated("", "1", "2", "3"), ONE),
    "aligned with spaces": (dated("DATE   VALUE", "1", "2", "3", separator="   "), ONE),
    "settle before last": (dated("Date,Settle,Last", *PAIRS), ONE),
    "close before adjusted": (dated("DATE,CLOSE,ADJ CLOSE", *PAIRS), ONE),
    "close with units": (dated("Date,Settlement Price (EUR),Volume", *PAIRS), ONE),
    "tickers below fields": (
        dated("Price,Open,Close,Open,Close|Ticker,gas,gas,oil,oil|Date,,,,", *CANDLE_PAIRS),
        TWO,
    ),
    "merged tickers": (dated("Date,gas,,oil,|,Open,Close,Open,Close", *CANDLE_PAIRS), TWO),
    "tickers above one field": (
        dated(",gas,oil|,Last Price,Last Price|Dates,PX_LAST,PX_LAST", *PAIRS),
        TWO,
    ),
    "prefixed fields": (dated("date,gas.Open,gas.Close,Open_oil,Close_oil", *CANDLE_PAIRS), TWO),
    "fields beside prices": (dated("date,gas volume,gas,oil change,oil", *CANDLE_PAIRS), TWO),
    "names that start like fields": (
        dated("date,High sulphur,Low sulphur", *PAIRS),
        {"High sulphur": [1, 2, 3], "Low sulphur": [7, 8, 9]},
    ),
    "long": ("date,asset,price|" + LONG, TWO),
    "long with other names": ("Datum,Ware,Kurs|" + LONG, TWO),
    "long in mixed case": ("date,asset,price|" + LONG.replace("14,gas", "14,GAS"), TWO),
    "accents in two forms": (
        "date,asset,price|" + LONG.replace("gas", "gás").replace("á", "a\u0301", 1),
        {"gás": [1, 2, 3], "oil": [7, 8, 9]},
    ),
    "one symbol": (dated("date,symbol,close", "NG,1", "NG,2", "NG,3"), {"NG": [1, 2, 3]}),
    "delivery dates": (
        "Delivery date,Trade date,Price|2020-01-13,2020-01-10,1|2020-01-14,2020-01-13,2|"
        "2020-01-15,2020-01-14,3",
        ONE,
    ),
    "side by side": (
        "gas,,,oil,|Date,PX_LAST,,Date,PX_LAST|2020-01-10,1,,2020-01-09,6|2020-01-13,2,,2020-01-10,7|"
        "2020-01-14,3,,2020-01-13,8|,,,2020-01-14,9",
        TWO,
    ),
    "pasted exports": (
        "date,close|2020-01-10,1|2020-01-13,2|date,close|2020-01-13,2|2020-01-14,3",
        ONE,
    ),
}
TEN_DAYS = pd.bdate_range("2020-01-06", periods=10).strftime("%Y-%m-%d")
FAULTS = {
    "two prices": (dated("date,gas", 1, 2, 3) + "|2020-01-13,5", "rows 3 and 5.*two prices"),
    "long row": (dated("date,gas,oil", "1,7", "2,1,008", "3,9"), "row 3: ragged.*in quotes"),
    "short row": (dated("date,gas,oil", "1,7", "8", "3,9"), "row 3: ragged"),
    "slipped date": ("gas,date|1,2020-01-10|1,002,2020-01-13|3,2020-01-14", "row 3: ragged"),
    "unquoted decimal commas": (dated("date,gas", "1,5", "2,5", "3,5"), "row 2: ragged"),
    "open quote": (dated("date,gas,note", "1,a", '2,"b', "3,c"), "row 3: a quotation mark"),
    "bad date": ("date,gas|2020-01-10,1|soon,2|2020-01-14,3", "row 3.*'soon' is not a date"),
    "bad first date": ("date,gas|,1|2020-01-13,2|2020-01-14,3", "row 2.*not a date"),
    "bad last date": (dated("date,gas", 1, 2, 3) + "|2020-01-1x,4", "row 5.*not a date"),
    "hours in dates": ("t,gas|" + "|".join(f"2020-01-10 0{h}:00,{h}" for h in range(9)), "hourly"),
    "hours in a column": (
        "day,slot,gas|" + "|".join(f"{d},{h}:00,{h}" for d in TEN_DAYS for h in range(24)),
        "hourly",
    ),
    "monthly": ("date,gas|" + "|".join(f"2020-0{m}-01,{m}" for m in range(1, 9)), "not daily"),
    "constant": ("date,gas|" + "|".join(f"{day},5" for day in TEN_DAYS), "'gas'.*constant"),
    "one row": ("date,gas|2020-01-10,1", "too few rows"),
    "no dates": ("gas,oil|1,7|2,8", "no rows with a date"),
    "dates alone": ("date|2020-01-10|2020-01-13", "no column of closing prices"),
    "no header": (dated("", *PAIRS), "no header"),
    "no header, and markets in the order of a candle": (
        dated("", "20.1,60.2,3.1,40.2", "20.2,60.1,3.2,40.3", "20.1,60.4,3.1,40.1"),
        "no header",
    ),
    "no close": (dated("date,open,high", *PAIRS), "`price_column`"),
    "two closes": (dated("date,open,close,close", "1,1,7", "1,2,8", "1,3,9"), "several closes"),
    "one name twice": (dated("date,gas,gas", *PAIRS), "named 'gas'"),
    "other columns below": (
        "date,gas,oil|2020-01-10,1,7|date,oil,gas|2020-01-13,8,2",
        "row 3: a second table",
    ),
    "dates across": ("asset,2020-01-10,2020-01-13,2020-01-14|gas,1,2,3", "Transpose"),
    "two currencies": (dated("date,gas", "€1", "€2", "$3"), "row 4"),
    "empty": ("", "is empty"),
}


@pytest.mark.parametrize("text, expected", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(tmp_path, text, expected):
    prices = read_prices(write(tmp_path, text))
    assert prices.levels.to_dict("list") == expected
    assert prices.dates.tolist() == DAYS.tolist()


@pytest.mark.parametrize("text, message", FAULTS.values(), ids=FAULTS)
def test_a_fault_gets_one_line_that_names_the_file(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as error:
        read_prices(write(tmp_path, text))
    assert "quotes.csv" in str(error.value)
    assert "\n" not in str(error.value)


def test_columns_are_chosen_in_any_case_and_the_rest_are_not_parsed(tmp_path):
    path = write(tmp_path, dated("date,GAS,coal,Oil", "1,4,7", "2,oops,8", "3,5,9"))
    assert read_prices(path, columns=["oil", "gas"]).assets == ["oil", "gas"]
    with pytest.raises(UserError, match=r"no asset named 'power'.*'GAS'"):
        read_prices(path, columns=["power"])


def test_assets_that_share_no_date_are_not_stitched_together_unless_they_are_contracts(tmp_path):
    text = "date,ticker,price|2020-01-10,{0},1|2020-01-13,{0},2|2020-01-14,{1},30|2020-01-15,{1},31"
    with pytest.raises(UserError, match="0 dates in common"):
        read_prices(write(tmp_path, text.format("gas", "oil")))
    prices = read_prices(write(tmp_path, text.format("NGG20", "NGH20")))
    assert prices.moves(["difference"]).ravel().tolist() == [1, 0, 1]


def test_any_column_can_be_the_close(tmp_path):
    path = write(tmp_path, dated("date,Close,Adj Close", *PAIRS))
    assert read_prices(path, price_column="adj close").levels.quotes.tolist() == [7, 8, 9]
    assert read_prices(path, columns=["Adj Close"]).levels["Adj Close"].tolist() == [7, 8, 9]
    with pytest.raises(UserError, match="no column 'Bid'"):
        read_prices(path, price_column="Bid")


def test_files_are_joined_on_common_dates_each_with_its_own_hints(tmp_path):
    gas = write(tmp_path, dated("date,Open,Fix", "0,1", "0,2", "0,3"), "gas.csv")
    oil = write(tmp_path, "date,close|2020-01-10,7|2020-01-14,9", "oil.csv")
    prices = read_prices([gas, oil], price_column="gas.csv::Fix")
    assert prices.levels.to_dict("list") == {"gas": [1, 3], "oil": [7, 9]}
    assert said(prices, "Dropped", "2020-01-13")


def test_assets_past_the_limit_are_refused_unless_some_are_chosen():
    frame = pd.DataFrame(np.arange(3.0)[:, None] + np.arange(MAX_ASSETS + 1), DAYS).add_prefix("a")
    with pytest.raises(UserError, match=f"limit is {MAX_ASSETS}"):
        read_prices(frame)
    assert read_prices(frame, columns=["a64"]).levels.a64.tolist() == [64, 65, 66]


@seeded
@given(data=st.data(), text=st.sampled_from([text for text, _ in LAYOUTS.values()]))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, data, text):
    for _ in range(data.draw(st.integers(1, 4))):
        place, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 12))
        patch = data.draw(st.sampled_from(["", ",", "|", '"', "x", "-", "9", "date", "close"]))
        text = text[:place] + patch + text[place + cut :]
    try:
        prices = read_prices(write(tmp_path_factory.mktemp("damaged"), text))
    except UserError:
        return
    assert np.isfinite(prices.levels.to_numpy()).all()
    assert prices.dates.is_unique and prices.dates.is_monotonic_increasing


@pytest.mark.parametrize(
    "header",
    [
        "",
        "Datum,Erster,Hoch,Tief,Schlusskurs,Stücke",
        "Date,Ouv.,Plus Haut,Plus Bas,Dernier,Vol.",
        "Data,Abertura,Máxima,Mínima,Último,Vol.",
        "Data,Otwarcie,Najwyzszy,Najnizszy,Zamkniecie,Wolumen",
        "Tarih,Açılış,Yüksek,Düşük,Şimdi,Hac.",
        "Дата,Откр.,Макс.,Мин.,Цена,Объём",
        "日期,开盘,高,低,收盘,交易量",
        "日付け,始値,高値,安値,終値,出来高",
    ],
)
def test_candles_in_other_languages_or_with_no_header(tmp_path, header):
    path = write(tmp_path, dated(header, "4,6,3,5,10", "5,8,5,7,30", "8,9,6,6,20"))
    assert read_candles(path, rolls="none").bars.iloc[0].tolist() == [4, 6, 3, 5, 10]
    assert read_prices(path).levels.to_dict("list") == {"quotes": [5, 7, 6]}


def test_row_numbers_after_the_dates_are_no_asset():
    assert read_prices(walk(20).to_frame().assign(n=range(1, 21))).assets == ["gas"]


def test_a_zero_far_from_the_market_is_no_price():
    gas = walk(30)
    zeroed = gas.mask(gas.index.day % 10 == 9, 0)
    assert read_prices(zeroed).levels.gas.to_dict() == gas[zeroed > 0].to_dict()
    both = pd.DataFrame({"Close": gas + 0.5, "Settle": zeroed})
    assert read_prices(both).levels.price.tolist() == gas.mask(zeroed == 0, gas + 0.5).tolist()
    unquoted = pd.DataFrame({"close": gas, "contract": gas.index.month, "previous_close": 0})
    assert np.abs(read_prices(unquoted).moves(["difference"])).max() < 1


@pytest.mark.parametrize("power", [[30, 12, 0, 25, 8], [50, 51, 0, 50, 49, 50, 51, 50, -3]])
def test_a_market_that_reaches_zero_keeps_it(power):
    assert read_prices(pd.Series(power, walk(len(power)).index)).levels["0"].tolist() == power


def test_a_corrected_price_is_the_users_choice(tmp_path):
    path = write(tmp_path, dated("date,gas", 1, 2, 3) + "|2020-01-13,5")
    with pytest.raises(UserError, match="`repeats=first` or `repeats=last`"):
        read_prices(path)
    assert read_prices(path, repeats="first").levels.gas.tolist() == [1, 2, 3]
    assert read_prices(path, repeats="last").levels.gas.tolist() == [1, 5, 3]
    with pytest.raises(UserError, match="hourly"):
        read_prices(write(tmp_path, FAULTS["hours in dates"][0]), repeats="last")


def test_a_column_that_has_ended_does_not_set_today_back():
    gas = walk(30)
    table = pd.DataFrame({"gas": gas, "old": gas[:20] + 1, "holiday": gas[:28] + 2})
    for source, columns in [(table, ()), (table, "old"), ([gas, table.old.dropna()], ())]:
        with pytest.raises(UserError, match=r"'old' ends on 2018-01-26.*2018-02-09.*`accept_data`"):
            read_prices(source, columns=columns)
    with pytest.raises(UserError, match="'old' ends"):
        read_candles(table, rolls="none", price_column="old")
    assert len(read_prices(table, accept_data=True)) == 20
    assert len(read_prices(table, columns=["gas", "holiday"])) == 28
    assert len(read_prices(table.old)) == 20  # Dates that are filled in ahead hold no price.
