"""A fundamental is used only once it is public."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.market.files import seeded, write
from zoo.errors import UserError
from zoo.market import read_candles

DAYS = pd.date_range("2020-01-01", "2020-06-30")
CLOSES = pd.DataFrame({"close": np.arange(len(DAYS)) + 1.0}, DAYS)


def known(source, **options):
    return read_candles(CLOSES, rolls="none", fundamentals=source, **options).fundamentals


def test_a_revision_counts_from_its_own_publication_and_never_displaces_a_newer_value(tmp_path):
    text = (
        "date,published,storage|2020-01-03,2020-01-09,10|2020-01-03,2020-01-12,11|"
        "2020-01-10,2020-01-16,20|2020-01-03,2020-01-18,12"
    )
    storage = known(write(tmp_path, text)).storage
    assert storage[:"2020-01-09"].isna().all()
    assert storage["2020-01-10":"2020-01-20"].tolist() == [10] * 3 + [11] * 4 + [20] * 4


@pytest.mark.parametrize(
    "frequency, lag, first",
    [
        ("D", (), "2020-01-03"),
        ("7D", (), "2020-01-09"),
        ("MS", (), "2020-04-04"),
        ("D", 5, "2020-01-07"),
    ],
)
def test_without_publication_dates_a_lag_applies(frequency, lag, first):
    demand = pd.DataFrame({"demand": range(6)}, pd.date_range(DAYS[0], periods=6, freq=frequency))
    assert known(demand, lag=lag).demand.first_valid_index() == pd.Timestamp(first)


def test_a_lag_shorter_than_the_period_is_refused():
    weekly = pd.DataFrame({"demand": range(6)}, DAYS[:42:7])
    with pytest.raises(UserError, match="would look ahead"):
        known(weekly, lag=3)


def test_a_series_that_has_ended_goes_out_of_date():
    demand = known(pd.DataFrame({"demand": range(10)}, DAYS[:10])).demand
    # The last value is published on 11 January, and keeps for 14 days.
    assert demand.last_valid_index() == pd.Timestamp("2020-01-25")


def test_long_tables_and_several_files(tmp_path):
    long = "date,series,value|2020-01-01,lng,1|2020-01-01,pipe,2|2020-01-02,lng,3|2020-01-02,pipe,4"
    files = [write(tmp_path, long), write(tmp_path, "date,lng|2020-01-01,5|2020-01-02,6", "us.csv")]
    assert known(files).loc["2020-01-04"].to_dict() == {"lng": 3, "pipe": 4, "us lng": 6}


@pytest.mark.parametrize(
    "text, message",
    [
        ("date,demand|2021-01-01,1|2021-01-02,2", "no value of 'demand' is known"),
        ("date,demand|2020-01-01,1|2020-01-01,2", "two values"),
        ("date,published,demand|2020-01-01,2020-01-02,1|2020-01-02,,2", "row 3.*no publication"),
        ("date,note|2020-01-01,a|2020-01-02,b", "lacks the series"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        known(write(tmp_path, text))


@seeded
@given(delays=st.lists(st.integers(0, 20), min_size=20, max_size=20))
def test_each_day_has_the_newest_value_published_before_it(delays):
    dates = DAYS[:140:7]
    published = dates + pd.to_timedelta(delays, unit="D")
    storage = known(
        pd.DataFrame({"date": dates, "published": published, "storage": range(20)})
    ).storage
    for day, value in storage.dropna().items():
        assert value == np.flatnonzero(published < day).max()
    assert storage.first_valid_index() == published.min() + pd.Timedelta(days=1)


def test_a_series_that_ended_before_the_candles_is_left_out_unless_it_is_asked_for():
    days = pd.date_range("2019-01-01", DAYS[-1])
    table = pd.DataFrame({"lng": 1.5, "pipe": np.where(days < "2019-06-01", 2.5, np.nan)}, days)
    assert list(known(table)) == ["lng"]
    with pytest.raises(UserError, match="no value of 'pipe'"):
        known(table, price_column=["fundamentals::lng", "fundamentals::pipe"])


def test_a_lag_that_no_file_uses_is_refused():
    with pytest.raises(UserError, match="`lag` is for"):
        known(pd.DataFrame({"date": DAYS, "published": DAYS, "demand": 1.5}), lag=2)


def test_the_next_open_has_its_own_values():
    demand = pd.DataFrame({"demand": DAYS.day}, DAYS)
    candles = read_candles(CLOSES, rolls="none", fundamentals=demand)
    # A day's value is published on the next, and known on the one after.
    assert candles.next_fundamentals.demand == 29
    assert candles.between("2020-02-01", None).next_fundamentals.demand == 29
    assert candles.between(None, "2020-03-10").next_fundamentals.demand == 9
