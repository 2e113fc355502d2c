import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

from zoo.stats.calendar import days_a_year, next_day

EXCHANGE = pd.offsets.CustomBusinessDay(calendar=USFederalHolidayCalendar())
GULF = pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu")


@pytest.mark.parametrize(("step", "days"), [(EXCHANGE, 252), (GULF, 252), ("D", 365)])
def test_any_month_of_a_market_and_its_years_around_a_hole_give_one_year(step, days):
    dates = pd.date_range("2018", "2022", freq=step)
    assert {days_a_year(dates[first : first + 21]) for first in range(300)} == {days}
    assert days_a_year(dates[dates.year != 2019]) == days


def test_a_week_of_six_days_is_counted():
    step = pd.offsets.CustomBusinessDay(weekmask="Mon Tue Wed Thu Fri Sat")
    assert days_a_year(pd.date_range("2018", "2022", freq=step)) == round(365 * 6 / 7)


def test_the_next_day_follows_the_markets_own_week_and_not_a_stray_row():
    assert next_day(pd.date_range(None, "2021-01-07", 70, GULF)).day_name() == "Sunday"
    stray = pd.bdate_range(None, "2021-01-08", 70).union(pd.DatetimeIndex(["2021-01-02"]))
    assert next_day(stray).day_name() == "Monday"
