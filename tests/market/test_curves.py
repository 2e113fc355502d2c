"""A curve's moves are always within one contract."""

import numpy as np
import pandas as pd

from zoo.market import Curves

DATES = pd.to_datetime(["2021-02-23", "2021-02-24", "2021-02-25", "2021-02-26"])
EXPIRIES = {"2021-03": "2021-02-24", "2021-04": "2021-03-29", "2021-05": "2021-04-28"}
PRICES = {"2021-03": [1, 2, None, None], "2021-04": [10, 11, 13, 16], "2021-05": [None, 20, 21, 22]}
TABLE = pd.DataFrame(
    [
        (day, "NG", pd.Period(month), float(price), pd.Timestamp(EXPIRIES[month]))
        for row, day in enumerate(DATES)
        for month, prices in PRICES.items()
        if (price := prices[row])
    ],
    columns=["date", "asset", "delivery", "price", "expiry"],
)
CURVES = Curves.from_table(TABLE)


def test_a_table_comes_back_and_any_change_shows_in_the_digest():
    pd.testing.assert_frame_equal(CURVES.to_frame(), TABLE)
    assert Curves.from_table(TABLE[:4]).digest() != CURVES.digest()
    assert Curves.from_table(TABLE[:5]).digest() == CURVES.between(None, DATES[1]).digest()
    later = TABLE.assign(expiry=TABLE.expiry + pd.Timedelta(days=1))
    assert Curves.from_table(later).digest() != CURVES.digest()


def test_a_strip_follows_its_contracts_across_an_expiry():
    strips = CURVES.strips([1, 2], past=2, future=1, months=2)
    expected = [[[1, 10], [2, 11], [np.nan, 13]], [[11, 20], [13, 21], [16, 22]]]
    np.testing.assert_array_equal(strips.prices[:, :, 0], expected)
    assert strips.days_left[:, 0].tolist() == [[0, 23], [22, 44]]


def test_a_rolled_series_has_true_levels_and_no_gap():
    front = CURVES.rolled(0)
    assert front.levels.NG.tolist() == [1, 2, 13, 16]
    assert front.moves(["difference"]).ravel().tolist() == [1, 2, 3]
