"""Curves are checked against their own past and their model's market, as prices are."""

import dataclasses

import numpy as np
import pytest

from tests.market.test_checks import CARD as PRICE_CARD
from tests.market.test_checks import CLEAN as PRICES
from tests.market.test_checks import card_of
from tests.support import DATA, needs_data
from trainers.flags import saved_values
from trainers.inputs import data_for, prices_for
from zoo.errors import UserError
from zoo.market import demo_curves, read_curves
from zoo.market.checks import check_data
from zoo.market.config import DataConfig
from zoo.market.misprints import check_misprints

# The last date is the front month's last but one.
DEMO = demo_curves().between("2022-06-01", "2024-11-27")
CLEAN = dataclasses.replace(DEMO, simulated=False)
CARD = card_of(CLEAN, "2024-05-31", months=12)


def changed(where, factor, curves=CLEAN):
    prices = curves.prices.copy()
    prices[where] *= factor
    return dataclasses.replace(curves, prices=prices)


@pytest.mark.parametrize("row", [-1, -40])
@pytest.mark.parametrize(
    "rank, factor", [(0, 10), (0, 0.1), (1, 1000), (5, 2), (5, 0.5), (7, -1), (14, 10)]
)
def test_a_misprint_in_one_contract_is_named(row, rank, factor):
    curves = changed((row, 1, rank), factor)
    month = np.datetime64(int(CLEAN.front[row, 1] + rank), "M")
    with pytest.raises(UserError, match=f"'power {month}' is .* on {CLEAN.dates[row]:%Y-%m-%d}"):
        check_data(CARD, curves)
    check_data(CARD, dataclasses.replace(curves, accept_data=True))
    check_data(CARD | {"assets": ["gas"]}, curves)


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_misprint_with_no_price_the_day_before_is_named(factor):
    with pytest.raises(UserError, match="beside a month at"):
        check_misprints(changed((-1, 0, 9), factor, changed((-2, 0, 9), np.nan)))


def test_months_of_scarcity_are_no_misprints():
    today = CLEAN.between(CLEAN.dates[-1], None)
    check_misprints(changed((0, 1, [7, 8]), [4, 7], today))


def test_a_front_month_falls_through_zero_only_in_its_last_days():
    check_data(CARD, changed((-1, 0, 0), -2))
    check_data(CARD, changed((-2, 0, 0), -2))
    with pytest.raises(UserError, match="misprint"):
        check_data(CARD, changed((-15, 0, 0), -1))


@pytest.mark.parametrize("fading", [0.0, 0.3, 9.0])
@pytest.mark.parametrize("factor", [2.0, 0.5])
def test_a_crisis_passes(factor, fading):
    check_data(CARD, changed(-1, factor ** np.exp(-fading * np.arange(15))))


def test_other_units_and_another_market_are_refused():
    with pytest.raises(UserError, match="change of units"):
        check_data(CARD, changed(slice(-20, None), 3.412))
    with pytest.raises(UserError, match=r"'gas' moves .* other units"):
        check_data(CARD, changed(slice(None), 3.412))
    with pytest.raises(UserError, match="'gas' is not the market"):
        check_data(CARD, dataclasses.replace(CLEAN, prices=CLEAN.prices[:, ::-1]))


def test_fewer_months_and_dates_leave_the_market_the_same():
    check_data(CARD, dataclasses.replace(CLEAN, prices=CLEAN.prices[..., :6]).between("2024", None))
    check_data(card_of(DEMO, "2022-06-15", months=12), CLEAN.between("2024", None))


def test_a_model_takes_its_own_kind_of_data():
    with pytest.raises(UserError, match="takes curves, not prices"):
        check_data(CARD, PRICES)
    with pytest.raises(UserError, match="takes prices, not curves"):
        check_data(PRICE_CARD, CLEAN)
    with pytest.raises(UserError, match="reads --curves, not --data"):
        data_for(CARD, DataConfig(data="a.csv"))
    with pytest.raises(UserError, match="reads --data, not --curves"):
        data_for(PRICE_CARD, DataConfig(curves="demo"))
    with pytest.raises(UserError, match="Give its --curves"):
        data_for(CARD, DataConfig())


@pytest.mark.parametrize("flags", [{}, saved_values([DataConfig(curves="demo")])])
def test_a_model_of_the_demo_curves_needs_no_file(flags):
    card = card_of(DEMO, "2024-05-31", months=12, flags=flags)
    assert prices_for([card], DataConfig()).digest() == demo_curves().digest()


def test_a_model_remembers_how_its_curves_were_read(tmp_path):
    curves = CLEAN.select(["gas"]).between("2024", None)
    table = curves.to_frame()
    table = table.assign(delivery=table.groupby("date").cumcount() + 1, fix=table.price, price=1)
    path = tmp_path / "today.csv"
    table.drop(columns="expiry").rename(columns={"delivery": "rank"}).to_csv(path, index=False)
    old = DataConfig(curves="/old.csv", data_rolls="ice_ttf", price_column="old.csv::fix")
    card = card_of(curves, "2024-05-31", months=12, flags=old.to_dict())
    assert prices_for([card], DataConfig(curves=str(path))).digest() == curves.digest()


@needs_data
@pytest.mark.parametrize("name", ["henry_hub", "wti", "heating_oil"])
def test_real_curves_pass_as_of_any_date(name):
    curves = read_curves(DATA / "curves" / f"{name}.csv")
    card = card_of(curves, "2013-12-31", months=12)
    for date in curves.dates[30::250].union(curves.between("2020-04-17", "2020-04-23").dates):
        check_data(card, curves.between(None, date))
    check_data(card, curves)
