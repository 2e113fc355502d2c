"""Undated tables, such as positions and books of options."""

import pandas as pd
import pytest

from tests.market.files import write
from zoo.errors import UserError
from zoo.market.config import DataConfig
from zoo.market.records import read_records


def book(source, **options):
    columns = {"text": ["asset"], "numbers": ["quantity", "strike"], "dates": ["expiry"]}
    return read_records(source, **columns, optional=["strike", "expiry"], **options)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = (
        "Book, desk 2||Note;Asset;Quantity (MWh);EXPIRY|a;NA;-1.200,5;31.01.2020|b;gas;3;|"
        "Total;;-1.197,5;"
    )
    records = book(write(tmp_path, text))
    assert records.loc[4].to_dict() == {
        "asset": "NA",
        "quantity": -1200.5,
        "expiry": pd.Timestamp("2020-01-31"),
    }
    assert records.index.tolist() == [4, 5]
    assert pd.isna(records.expiry[5])


def test_the_sheet_with_the_header_is_found_and_flags_apply(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pd.DataFrame({"about": ["nothing"]}).to_excel(workbook, sheet_name="about")
        rows = {"asset": ["gas"], "quantity": [1.234], "expiry": ["01/02/2020"]}
        pd.DataFrame(rows).to_excel(workbook, sheet_name="book")
    records = book(tmp_path / "a.xlsx", hints=DataConfig(date_order=("book::dmy",)), role="book")
    assert records.iloc[0].tolist() == ["gas", 1.234, pd.Timestamp("2020-02-01")]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "needs a header"),
        ("asset,size|gas,1", "needs a header with .*'quantity'"),
        ("asset,quantity", "no rows"),
        ("asset,quantity|gas,", "row 2: there is no quantity"),
        ("asset,quantity|gas,1,000", "row 2: ragged"),
        ("asset;quantity|gas;1.500", "both ways"),
        ("asset,quantity,expiry|gas,1,soon", "row 2: 'soon' is not a date"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        book(write(tmp_path, text))
