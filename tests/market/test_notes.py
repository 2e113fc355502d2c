"""The reader reports what looks wrong, changes none of it, and quotes no price."""

import re

from tests.market.files import said, walk
from zoo.market import read_prices


def test_a_clean_series_gets_only_its_summary():
    assert read_prices(walk()).notes == (
        "Read 'gas' from DataFrame: 520 rows from 2018-01-01 to 2019-12-27.",
    )


def test_stale_quotes_spikes_and_gaps_are_reported_and_kept():
    gas = walk()
    gas["2018-03-05":"2018-03-09"] = gas["2018-03-05"]
    gas["2018-06-12"] *= 10
    gas = gas.drop(gas["2019-02-04":"2019-02-15"].index)
    prices = read_prices(gas)
    assert said(prices, "stale", "4 dates", "2018-03-06")
    assert said(prices, "spikes", "1 date (2018-06-12)")
    assert said(prices, "Gaps of more than 7 days", "2019-02-18")
    assert prices.levels.gas.tolist() == gas.tolist()
    assert not re.search(r"\d\.\d", " ".join(prices.notes))


def test_the_move_across_months_of_missing_rows_is_no_days_move():
    gas = walk()
    gas = gas.drop(gas["2019-02":"2019-05"].index)
    prices = read_prices(gas)
    assert said(prices, "Left out the move", "2019-06-03")
    expected = gas.diff().mask(gas.index == "2019-06-03", 0).iloc[1:]
    assert prices.moves(["difference"]).ravel().tolist() == expected.tolist()
