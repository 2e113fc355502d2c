"""Delivery months and contract codes."""

import pandas as pd
import pytest

from zoo.market.delivery import is_strip, parse_contract

TODAY = pd.Timestamp("2020-06-01")
MONTHS = (
    "2021-03|2021/3|2021M03|202103|20210300|03/2021|03.2021|03/21|Mar-21|MAR21|March 2021|Mar '21"
    "|2021 Mar|Mär 21|mars 2021|H21|H1|h2021|2021-03-01|2021-03-31|2021-03-01 00:00:00|20210301"
    "|01/03/2021|03/01/2021|3/1/21|31.03.2021|01-Mar-21|March 1, 2021|Mar-21 (EUR/MWh)|44256"
)
CODES = (
    "NGH21|NGH1|NGH2021|NG H21|NG_H21|NGH21 Comdty|NGH21.NYM|CME/NGH2021|NYMEX:NGH2021|/NGH21"
    "|NGH1^2|NG-2021H|NG 2021-03|NG Mar-21|NGMAR21|NG March 2021|NG 03/2021|ngh21"
)
STRIPS = "Q1-21|Q1 2021|Q121|1Q21|2021Q1|2021-Q1|TTF Q+1|Cal-22|CAL22|2022|Win21|Sum-21|H1 21"


@pytest.mark.parametrize(("asset", "names"), [("", MONTHS), ("NG", CODES)])
def test_one_month_in_any_spelling(asset, names):
    for name in names.split("|"):
        contract = parse_contract(name)
        assert contract and not is_strip(name), name
        assert (contract.asset, str(contract.delivery(TODAY))) == (asset, "2021-03"), name


@pytest.mark.parametrize(("name", "month"), [("Jan21", 1), ("Aug21", 8), ("Q21", 8), ("NGQ1", 8)])
def test_a_months_name_is_no_code_and_august_no_quarter(name, month):
    assert parse_contract(name).month == month


def test_a_short_year_is_read_from_the_date_of_the_quote():
    for name, today, month in [
        ("H1", "2010-12-01", "2011-03"),
        ("H1", "2011-04-01", "2011-03"),
        ("H1", "2019-01-02", "2021-03"),
        ("H1^1", "2020-06-01", "2011-03"),
        ("H99", "2020-06-01", "1999-03"),
        ("H01", "1999-06-01", "2001-03"),
    ]:
        assert str(parse_contract(name).delivery(pd.Timestamp(today))) == month


def test_what_is_not_one_month():
    others = "|gas|CL1|2021-13|2021-03-15|Mar 15, 2021|Jan-Mar 21|NGH21-NGJ21|2021-11:2022-03"
    for name in f"{STRIPS}|Week 03/21|{others}".split("|"):
        assert parse_contract(name) is None, name
    assert [name for name in STRIPS.split("|") if not is_strip(name)] == []
