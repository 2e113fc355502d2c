"""Dates and numbers, however they are spelled."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import DAYS, dated, said, seeded, write
from zoo.errors import UserError
from zoo.market import read_candles, read_prices


def with_dates(*dates):
    return "date;gas|" + "|".join(f"{date};{price}" for price, date in enumerate(dates, 1))


@pytest.mark.parametrize(
    "form",
    [
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%y",
        "%y-%m-%d",
        "%d-%b-%y",
        "%d%b%Y",
        "%d\u00a0%b\u00a0%Y",
        "%b %d, %Y",
        "%A, %B %dth %Y",
        "%d. %m. %Y",
        "%Y年%m月%d日",
        "%m/%d/%Y 4:30:00 PM",
        "%Y-%m-%dT23:30:00-05:00",
        "%Y-%m-%d 00:00:00+01:00",
        "%Y-%m-%dT00:00:00.000Z",
    ],
)
def test_dates_in_common_spellings(tmp_path, form):
    prices = read_prices(write(tmp_path, with_dates(*DAYS.strftime(form))))
    assert prices.dates.tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    "cell, day",
    [
        ("27-Okt-2020", "2020-10-27"),
        ("3. März 2021", "2021-03-03"),
        ("03. Mrz 2021", "2021-03-03"),
        ("Dienstag, 1. Dezember 2020", "2020-12-01"),
        ("mardi 6 juil. 2021", "2021-07-06"),
        ("6 juin 2021", "2021-06-06"),
        ("4 de enero de 2021", "2021-01-04"),
        ("12-mag-2021", "2021-05-12"),
        ("5 paź 2021", "2021-10-05"),
        ("5 мая 2021", "2021-05-05"),
    ],
)
def test_months_in_other_languages(tmp_path, cell, day):
    prices = read_prices(write(tmp_path, with_dates(cell, cell.replace("202", "203"))))
    assert prices.dates[0] == pd.Timestamp(day)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "Asia/Kolkata"])
@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "epoch", "typed"])
def test_local_midnight_in_utc_needs_the_time_zone(form, zone):
    days = pd.bdate_range("2021-03-22", periods=12)  # The clocks change on the 28th.
    stamps = days.tz_localize(zone).tz_convert("UTC")
    cells = {"epoch": stamps.as_unit("s").astype(int), "typed": stamps}
    table = pd.DataFrame({"time": cells.get(form, stamps.strftime(form)), "gas": range(12)})
    with pytest.raises(UserError, match="`time_zone=Europe/Berlin`"):
        read_prices(table)
    assert read_prices(table, time_zone=zone).dates.tolist() == days.tolist()


def test_dates_that_were_all_set_a_day_back_are_refused():
    days = pd.bdate_range("2021-03-22", periods=15) - pd.Timedelta(days=1)
    with pytest.raises(UserError, match="Sundays and no Fridays"):
        read_prices(pd.Series(range(15), days))
    assert read_prices(pd.Series(range(15), days), time_zone="UTC").dates.tolist() == days.tolist()


def test_a_closing_time_in_utc_needs_none():
    days = pd.bdate_range("2021-03-22", periods=12)
    closes = pd.Series(range(12), (days + pd.Timedelta(hours=22)).tz_localize("UTC"))
    assert read_prices(closes).dates.tolist() == days.tolist()


@pytest.mark.parametrize("first, day", [(43840, 1), (1578614400, 86400), (1578614400000, 86400000)])
def test_serial_dates(tmp_path, first, day):
    prices = read_prices(write(tmp_path, with_dates(first, first + 3 * day, first + 4 * day)))
    assert prices.dates.tolist() == DAYS.tolist()
    assert said(prices, "serials")


def test_dates_that_read_both_ways_need_a_flag(tmp_path):
    path = write(tmp_path, with_dates("01/02/2020", "02/02/2020", "03/02/2020"))
    with pytest.raises(UserError, match=r"both ways.*row 2.*`date_order=dmy"):
        read_prices(path)
    assert read_prices(path, date_order="dmy").dates[-1] == pd.Timestamp("2020-02-03")
    assert read_prices(path, date_order="mdy").dates[-1] == pd.Timestamp("2020-03-02")


def test_one_impossible_date_does_not_move_the_year_to_the_front(tmp_path):
    dates = [*pd.date_range("2020-01-01", "2020-01-31").strftime("%d/%m/%y"), "31/02/20"]
    with pytest.raises(UserError, match="row 33: '31/02/20' is not a date"):
        read_prices(write(tmp_path, with_dates(*dates)))


def test_dates_half_converted_by_a_spreadsheet_are_refused(tmp_path):
    path = write(tmp_path, with_dates("2020-11-02", "2020-12-02", "13/02/2020", "14/02/2020"))
    with pytest.raises(UserError, match="swaps days and months"):
        read_prices(path)


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["1,234.5", "987", "1,000"], [1234.5, 987, 1000]),
        (["1.234,5", "987", "1.000"], [1234.5, 987, 1000]),
        (["1 234,5", "1\u00a0000", "1\u202f001"], [1234.5, 1000, 1001]),
        (["1'234.5", "1e3", "+.5"], [1234.5, 1000, 0.5]),
        (["$12.5", "-$3", "($4.25)"], [12.5, -3, -4.25]),
        (["12,5 €", "\u22123 EUR/MWh", "4,25-"], [12.5, -3, -4.25]),
        (["2,539", "2,422", "2,467"], [2.539, 2.422, 2.467]),
        (["2.539", "2.422", "2.467"], [2.539, 2.422, 2.467]),
    ],
)
def test_numbers_in_common_spellings(tmp_path, cells, expected):
    path = write(tmp_path, dated("date;gas", *cells, separator=";"))
    assert read_prices(path).levels.gas.tolist() == expected


def test_numbers_that_read_both_ways_need_a_flag_or_a_neighbour(tmp_path):
    path = write(tmp_path, dated("date,gas", '"1,234"', '"1,250"', '"1,199"'))
    with pytest.raises(UserError, match=r"'gas'.*both ways.*`decimal"):
        read_prices(path)
    assert read_prices(path, decimal="comma").levels.gas.iloc[0] == 1.234
    path = write(tmp_path, dated("d;gas;oil", "1.234;5,5", "1.250;6", "1.199;7", separator=";"))
    assert read_prices(path).levels.gas.iloc[0] == 1234
    path = write(tmp_path, dated("d;gas;oil", "1,234;5.5", "1,251;6", "1,199;7", separator=";"))
    with pytest.raises(UserError, match="both ways"):
        read_prices(path)


@pytest.mark.parametrize("cell", ["", "N/A", "#N/A N/A", "null", ".", "-", "NaN", "#DIV/0!"])
def test_a_missing_price_drops_its_row_and_says_so(tmp_path, cell):
    prices = read_prices(write(tmp_path, dated("date,gas", "1", cell, "3")))
    assert prices.levels.gas.tolist() == [1, 3]
    assert said(prices, "no price", "2020-01-13")


@pytest.mark.parametrize("cell", ["inf", "1e99", "about 2", "2K", "2%", "1.2.3", "2,5"])
def test_other_text_among_prices_is_refused(tmp_path, cell):
    with pytest.raises(UserError, match="row 3, column 'gas'"):
        read_prices(write(tmp_path, dated("date;gas", "1.5", cell, "3.5", separator=";")))


def test_volumes_take_suffixes(tmp_path):
    text = dated("Date,Price,Open,Vol.", "1,1,12.3K", "2,2,1.5M", '3,3,"1,200"')
    volumes = read_candles(write(tmp_path, text), rolls="none").bars.volume
    assert volumes.tolist() == [12_300, 1_500_000, 1_200]


@seeded
@given(
    cents=st.lists(st.integers(-500_000, 500_000), min_size=20, max_size=40, unique=True),
    first=st.dates(pd.Timestamp("1990-01-01").date(), pd.Timestamp("2040-01-01").date()),
    form=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y"]),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    separator=st.sampled_from(",;\t"),
    order=st.randoms(use_true_random=False),
    title=st.sampled_from(["", "Gas, daily; settled\n\n", "Exported:,2024-04-14\n"]),
)
def test_a_table_survives_any_way_of_saving_it(
    tmp_path_factory, cents, first, form, marks, separator, order, title
):
    expected = pd.Series(cents, pd.bdate_range(first, periods=len(cents))) / 100
    written = [f"{price:,.2f}".translate(str.maketrans(",.", marks)) for price in expected]
    table = pd.DataFrame({"Day": expected.index.strftime(form), "gas": written})
    rows = order.sample(range(len(table)), len(table))
    text = table.iloc[[*rows, rows[0]], order.sample([0, 1], 2)].to_csv(sep=separator, index=False)
    prices = read_prices(write(tmp_path_factory.mktemp("saved"), title + text))
    assert prices.levels.gas.to_dict() == expected.to_dict()
