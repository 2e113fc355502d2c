import re

import pandas as pd
import pytest

from tests.market.files import dated, write
from tests.support import run
from zoo.market import (
    demo_candles,
    demo_curves,
    demo_prices,
    read_candles,
    read_curves,
    read_prices,
)


def test_the_table_goes_to_standard_output_and_the_notes_do_not(tmp_path):
    path = write(tmp_path, "Datum;=gas|14.01.2020;2,5|13.01.2020;-|10.01.2020;1,5")
    result = run("tools.prices", f"--data={path}")
    assert result.stdout == "date,'=gas\n2020-01-10,1.5\n2020-01-14,2.5\n"
    assert "no price on 1 date (2020-01-13)" in result.stderr


def test_the_demo_market_makes_sample_files_that_read_back(tmp_path):
    result = run("tools.prices")
    assert "simulated" in result.stderr
    assert read_prices(write(tmp_path, result.stdout)).digest() == demo_prices().digest()
    candles = read_candles(write(tmp_path, run("tools.prices", "--demo=candles").stdout))
    pd.testing.assert_frame_equal(candles.adjusted(), demo_candles().adjusted())


def test_curves_are_printed_as_a_long_table_that_reads_back(tmp_path):
    text = run("tools.prices", "--curves=demo").stdout
    assert re.match(
        r"date,asset,delivery,price,expiry\n2017-01-02,gas,2017-02,[\d.]+,2017-01-30\n", text
    )
    assert read_curves(write(tmp_path, text)).digest() == demo_curves().digest()


@pytest.mark.parametrize("flag, first", [("data", "20.0"), ("candles", "21.0,21.0,21.0,21.0,0.0")])
def test_adjusted_series(tmp_path, flag, first):
    path = write(
        tmp_path, dated("date,contract,close,previous_close", "G,10,", "G,11,10", "H,33,22")
    )
    result = run("tools.prices", f"--{flag}={path}", "--adjusted")
    assert result.stdout.splitlines()[1] == f"2020-01-10,{first}"


def test_a_mistake_is_one_line(tmp_path):
    result = run("tools.prices", f"--data={tmp_path / 'absent.csv'}", check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "does not exist" in result.stderr
