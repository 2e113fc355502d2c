"""No reading setting is ignored, and a model's hold for a new file."""

import pytest

from tests.market.files import dated, said, write
from zoo.errors import UserError
from zoo.market import read_prices
from zoo.market.config import CandleConfig, DataConfig


@pytest.mark.parametrize(
    "config, message",
    [
        (DataConfig(data_rolls="monthly"), "`data_rolls` goes with `data`"),
        (DataConfig(curves="demo", data_rolls="monthly"), "goes with `data` or `curves`"),
        (DataConfig(curves="demo", decimal="comma"), "applies to no file"),
        (DataConfig(curves="a.csv", decimal="data::comma"), "applies to no file"),
        (CandleConfig(rolls="monthly"), "`rolls` goes with `candles`"),
        (CandleConfig(candles="a.csv", fundamentals_lag=3), "goes with `fundamentals`"),
        (DataConfig(decimal="comma"), "`decimal=comma` applies to no file"),
        (DataConfig(data="a.csv", price_column="b.csv::Fix"), r"b.csv::Fix` .*'a.csv' \(data\)"),
        (DataConfig(data="a.csv", decimal="candles::comma"), "applies to no file"),
        (DataConfig(data="a.csv", sheet="Curve"), "applies to no file"),
        (DataConfig(data="a.xlsx", encoding="gbk"), "applies to no file"),
        (DataConfig(data="a.xlsx", sheet=("Spot", "data::Curve")), "`sheet=Spot`"),
    ],
)
def test_a_setting_that_no_file_uses_is_refused(config, message):
    with pytest.raises(UserError, match=message):
        config.load()


def test_curves_take_the_place_of_data():
    with pytest.raises(UserError, match="Give one of them"):
        DataConfig(data="a.csv", curves="demo")
    assert DataConfig(curves="demo", columns="power").load().assets == ["power"]


def test_a_hint_may_serve_another_input_of_the_command():
    assert DataConfig(decimal="comma", sheet="book::A").load(book="b.xlsx").simulated
    with pytest.raises(UserError, match="`repeats=last`"):
        DataConfig(repeats="last").load(book="b.xlsx")


def test_hints_are_checked_in_python_too(tmp_path):
    path = write(tmp_path, dated("date,gas", 1.5, 2.5, 3.5))
    with pytest.raises(UserError, match="applies to no file"):
        read_prices(path, decimal="quote.csv::comma")
    with pytest.raises(UserError, match="`time_zone` is 'Berlin'"):
        read_prices(path, time_zone="Berlin")
    assert said(read_prices(path, decimal="comma"), "no decimal comma")
    assert said(read_prices(path, date_order="mdy"), "mdy was not used")


def test_a_models_settings_hold_for_a_new_file_until_they_are_overridden(tmp_path):
    flags = DataConfig(
        data=("/old/curve.xlsx", "/old/oil.csv"),
        data_rolls="yearly",
        sheet=("data::Curve", "candles::NBP"),
        price_column=("curve.xlsx::Fix", "oil.csv::Bid"),
        accept_data=True,
    ).to_dict()
    text = dated("date,Open,Fix,Bid", "0,1,7", "0,2,8", "0,3,9")
    gas, oil = (str(write(tmp_path, text, name)) for name in ("gas.csv", "oil (1).csv"))
    prices = DataConfig(data=(gas, oil)).remembering(flags).load()
    assert prices.levels.to_dict("list") == {"gas": [1, 2, 3], "oil": [7, 8, 9]}
    assert (prices.roll_rule, prices.accept_data) == ("yearly", False)
    assert DataConfig(data=oil).remembering(flags).load().levels.oil.tolist() == [7, 8, 9]
    prices = DataConfig(data=oil, price_column="Fix", data_rolls="none").remembering(flags).load()
    assert (prices.levels.oil.tolist(), prices.roll_rule) == ([1, 2, 3], "none")
    own = DataConfig(data_rolls="none").remembering(flags)
    assert (own.data, own.data_rolls) == (("/old/curve.xlsx", "/old/oil.csv"), "none")
    assert own.for_source("data", own.data[0]).sheet == ("Curve",)


def test_a_model_trained_in_python_remembers_its_rule_alone():
    assert DataConfig(data="a.csv").remembering({"data_rolls": "monthly"}).data_rolls == "monthly"
    assert DataConfig().remembering({"data_rolls": "monthly"}).load().simulated
