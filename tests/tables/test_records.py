"""Undated tables, such as positions and books of options."""

import datetime

import pandas as pd
import pytest

from tests.market.files import write
from zoo.errors import UserError
from zoo.market.config import DataConfig
from zoo.tables.hints import Hints
from zoo.tables.records import read_records


def columns(source, **options):
    """Returns the text of the first column, the numbers of the second and any third's dates."""
    records = read_records(source, lambda cell: cell.lower() in ("asset", "quantity"), **options)
    first, second, *third = (column for column, name in records.header.items() if name)
    rows = records.text(first).index
    dates = [records.dates(column, rows) for column in third]
    return pd.concat([records.text(first), records.numbers(second, rows), *dates], axis=1)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = "Book, desk 2||Asset;Quantity;EXPIRY|NA;-1.200,5;31.01.2020|Asset;Quantity;EXPIRY|gas;3;"
    table = columns(write(tmp_path, text))
    assert table.loc[4].tolist() == ["NA", -1200.5, pd.Timestamp("2020-01-31")]
    assert table.index.tolist() == [4, 6]
    assert pd.isna(table.iloc[1, 2])


def test_the_sheet_with_the_header_is_found_and_flags_apply(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pd.DataFrame({"about": ["nothing"]}).to_excel(workbook, sheet_name="about")
        rows = {"asset": ["gas"], "quantity": [1.234], "expiry": ["01/02/2020"]}
        pd.DataFrame(rows).to_excel(workbook, sheet_name="book")
    table = columns(tmp_path / "a.xlsx", hints=DataConfig(date_order=("book::dmy",)), role="book")
    assert table.iloc[0].tolist() == ["gas", 1.234, pd.Timestamp("2020-02-01")]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "no header"),
        ("asset,quantity", "no rows"),
        ("asset,quantity|gas,1,000", "row 2: ragged"),
        ("asset;quantity|gas;1.500", "both ways"),
        ("asset;quantity|gas;1,255", "both ways"),
        ("asset\tquantity|gas\t1.000|power\t-2.500", "both ways"),
        ("asset,quantity,expiry|gas,1,soon", "row 2: 'soon' is not a date"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        columns(write(tmp_path, text))


def test_titles_that_hold_a_known_word_do_not_choose_the_separator(tmp_path):
    text = "Asset report|Quantity by desk|asset,quantity|gas,\N{FULLWIDTH DIGIT ONE}5"
    assert columns(write(tmp_path, text)).iloc[0].tolist() == ["gas", 15]


def test_typed_cells_are_never_parsed_and_text_beside_them_is(tmp_path):
    rows = {
        "asset": [7, "gas", "oil"],
        "quantity": [1.234, "1.500", 0.1 + 0.2],
        "expiry": [datetime.date(2020, 1, 2), "03/01/2020", None],
    }
    pd.DataFrame(rows).to_excel(tmp_path / "a.xlsx", index=False)
    for source in (pd.DataFrame(rows), tmp_path / "a.xlsx"):
        table = columns(source, hints=Hints(decimal="comma", date_order="dmy"))
        assert table.iloc[:, 0].tolist() == ["7", "gas", "oil"]
        assert table.iloc[:, 1].tolist() == pytest.approx([1.234, 1500, 0.3])
        assert table.iloc[:2, 2].dt.day.tolist() == [2, 3]
