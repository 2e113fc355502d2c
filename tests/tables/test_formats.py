"""Workbooks, Parquet, DataFrames, encodings, limits, and real vendors' files."""

import decimal
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.market.files import DAYS, dated, write
from tests.support import DATA, needs_data
from zoo.errors import UserError
from zoo.limits import MAX_FILE_BYTES
from zoo.market import read_prices
from zoo.market.config import CandleConfig, DataConfig

# Three decimals, which as text could be thousands.
TABLE = pd.DataFrame({"gas": [1.234, 987.0, 1.125], "oil": [7.0, 8.5, 9.0]}, DAYS.rename("date"))


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, startrow=2, startcol=1)
    return path


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.astype("float32").rename_axis(None),
        TABLE.astype("Float64").reset_index(),
        TABLE.tz_localize("Europe/Berlin"),
        TABLE.to_period("D"),
        TABLE.reset_index().convert_dtypes(dtype_backend="pyarrow"),
        TABLE.map(lambda price: decimal.Decimal(str(price))).assign(raw=b"\xff"),
        TABLE.rename_axis(columns="asset").stack().rename("price"),
        pd.concat({"Close": TABLE, "Open": TABLE + 1}, axis=1),
    ],
    ids=[
        "plain",
        "float32",
        "nullable",
        "zoned",
        "periods",
        "arrow",
        "objects",
        "stacked",
        "two levels",
    ],
)
def test_frames(frame):
    assert read_prices(frame).levels.to_dict() == TABLE.to_dict()


def test_parquet(tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet")
    assert read_prices(tmp_path / "a.parquet").levels.to_dict() == TABLE.to_dict()


def test_the_only_sheet_with_data_is_found(tmp_path):
    about = pd.DataFrame({"released": ["2020-02-01"]})
    path = workbook(tmp_path / "a.xlsx", about=about, prices=TABLE)
    assert read_prices(path).levels.to_dict() == TABLE.to_dict()


def test_sheets_are_chosen_for_each_input(tmp_path):
    gas, oil = (TABLE[name].rename("Close") for name in TABLE)
    path = str(workbook(tmp_path / "a.xlsx", gas=gas, oil=oil))
    with pytest.raises(UserError, match=r"several sheets: 'gas', 'oil'.*`sheet"):
        read_prices(path)
    with pytest.raises(UserError, match="no sheet 'coal'"):
        read_prices(path, sheet="coal")
    assert read_prices(path, sheet=["gas", "OIL"]).levels.to_dict() == TABLE.to_dict()
    sheet = ("data::gas", "candles::oil")
    data = DataConfig(data=(path,), sheet=sheet)
    candles = CandleConfig(candles=path, rolls="none", sheet=sheet)
    assert data.load(**candles.files()).levels.a.iloc[0] == 1.234
    assert candles.load(**data.files()).bars.close.iloc[0] == 7


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["Växjö", "gás", "Bodø €", "£", "m³"])
def test_windows_and_unicode_text(tmp_path, name, encoding):
    path = tmp_path / "a.csv"
    path.write_text(dated(f"date,{name}", 1, 2, 3).replace("|", "\r\n"), encoding=encoding)
    assert read_prices(path).assets == [name]


def test_any_other_encoding_is_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(dated("date,газ", 1, 2, 3).replace("|", "\n"), encoding="cp1251")
    assert read_prices(path, encoding="cp1251").assets == ["газ"]
    for wrong in ("utf-8", "runes"):
        with pytest.raises(UserError, match=f"`encoding={wrong}` cannot read"):
            read_prices(path, encoding=wrong)


def test_a_second_download_is_the_same_asset_unless_both_are_read(tmp_path):
    paths = [write(tmp_path, dated("date,close", 1, 2, 3), f"ttf{n}.csv") for n in ("", " (1)")]
    assert read_prices(paths[1]).assets == ["ttf"]
    assert read_prices(paths).assets == ["ttf", "ttf (1)"]
    stored = DataConfig().remembering({"data": [str(paths[1])], "columns": []}, ["ttf (1)"])
    assert stored.load().assets == ["ttf (1)"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    with pytest.raises(UserError, match=f"{name} cannot be read"):
        read_prices(write(tmp_path, "<html>", name))


def test_files_past_the_limits_are_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="limit of 200 MB"):
        read_prices(tmp_path / "big.csv")
    with pytest.raises(UserError, match="5,001 columns"):
        read_prices(write(tmp_path, "date" + ",a" * 5_000))


def test_memory_grows_no_faster_than_the_file(tmp_path):
    peaks = []
    for rows in (500, 5_000):
        days = pd.date_range("2000-01-01", periods=rows)
        pd.DataFrame({"gas": np.arange(rows) / 8}, days).to_csv(tmp_path / "a.csv")
        tracemalloc.start()
        assert len(read_prices(tmp_path / "a.csv")) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 12 * peaks[0]


@needs_data
def test_vendors_files_give_their_known_closes():
    expected = pd.read_csv(DATA / "vendor" / "expected.csv", index_col="file")
    for name, row in expected.iterrows():
        closes = read_prices(DATA / "vendor" / name, rolls="none").levels.squeeze()
        ends = closes.iloc[[0, -1]]
        assert ends.index.strftime("%Y-%m-%d").tolist() == [row.first_date, row.last_date], name
        assert ends.tolist() == pytest.approx([row.first_price, row.last_price], abs=1e-4), name
        assert (len(closes), closes.sum()) == pytest.approx((row.rows, row["sum"]), abs=0.01), name


@needs_data
@pytest.mark.parametrize(
    "name, message",
    [
        ("eia_NG_PRI_FUT_S1_D.xls", "several sheets"),
        ("entsoe_hourly.csv", "hourly"),
        ("unquoted_thousands.csv", "ragged.*thousands"),
    ],
)
def test_vendors_files_that_need_a_message(name, message):
    with pytest.raises(UserError, match=message):
        read_prices(DATA / "vendor" / name)
