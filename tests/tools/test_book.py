"""tools.book, from files to the folder of a date."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.report.browser import measure_page
from tests.risk.support import CURVES
from tests.support import ROOT, run_here

BOOK = """Trade ID;Product;Month;C/P;Strike Price;Expiry Date;B/S;Lots;Lot size;IV;Counterparty
=1+1;ng;Mar-21;C;3,2;23.02.2021;Sell;5;10000;45;<script>alert(1)</script>
<b>T2</b>;NG;Q2-21;;;;Buy;2;10000;;@North
T3;CL;Feb-21;P;48,5;07.01.2021;Buy;1;1000;38;
"""


@pytest.fixture
def run(tmp_path):
    CURVES.to_frame().to_csv(tmp_path / "curves.csv", index=False)

    def run(*arguments, book=BOOK):
        (tmp_path / "gas desk.csv").write_text(book)
        files = [f"--book={tmp_path}/gas desk.csv", f"--curves={tmp_path}/curves.csv"]
        return run_here("tools.book", *files, f"--output_dir={tmp_path}", "--horizon=1", *arguments)

    return run


def test_each_date_has_its_folder_and_users_text_stays_text(run, tmp_path):
    assert run("--backtest=2020-12-01:2021-01-08") == run("--date=2021-01-07") == 0
    folder = tmp_path / "books" / "gas desk" / "2021-01-08"
    columns = {
        "rows": "id forward volatility value delta gamma vega theta",
        "buckets": "asset delivery delta gamma vega",
        "risk": "scenario horizon confidence var expected_shortfall",
        "explain": "id change price gamma volatility time new_trades unexplained",
        "backtest": "date var pnl breach",
    }
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in columns}
    assert all(set(wanted.split()) <= set(tables[name]) for name, wanted in columns.items())
    assert tables["rows"].id.tolist() == ["'=1+1", "<b>T2</b>"]
    assert tables["rows"].Counterparty[1] == "'@North"
    assert len(pd.read_csv(folder.parent / "2021-01-07" / "rows.csv")) == 3
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt;T2" in page
    assert "<b>T2" not in page

    assert run() == 0
    assert not (folder / "backtest.csv").exists()
    assert pd.read_csv(folder / "rows.csv").equals(tables["rows"])


def test_a_book_in_which_nothing_counts_has_no_risk(run, tmp_path):
    header, *_, expired = BOOK.splitlines()
    assert run("--price_shock=NG=1", "--date_order=book::dmy", book=f"{header}\n{expired}\n") == 0
    folder = tmp_path / "books" / "gas desk" / "2021-01-08"
    assert not pd.read_csv(folder / "risk.csv")["var"].any()
    assert pd.read_csv(folder / "left_out.csv").id.tolist() == ["T3"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--name=../up", "--name becomes a folder"),
        ("--date=2021-01-09", "no prices on 2021-01-09"),
        ("--backtest=2020", "FIRST:LAST"),
        ("--backtest=2030-01-01:2031-01-01", "No date of --backtest"),
        ("--rate=4", "at most 0.5"),
        ("--lot_size=TTF=720", "--lot_size names 'TTF'"),
    ],
)
def test_mistakes_take_one_line_and_write_nothing(run, tmp_path, capsys, argument, message):
    assert run(argument) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("books/*/*"))


def test_the_demo_runs_with_no_files_and_no_tensorflow(tmp_path):
    script = f"""
import atexit, runpy, sys
atexit.register(lambda: print("tensorflow" in sys.modules))
sys.argv = ["", "--output_dir={tmp_path}"]
runpy.run_module("tools.book", run_name="__main__", alter_sys=True)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1]) == (0, "False"), done.stderr
    if shutil.which("chromium"):
        layout = measure_page(tmp_path / "books/demo/2024-12-31/report.html", 390, tmp_path)
        assert layout["contentWidth"] <= layout["windowWidth"]
        assert (layout["answers"], layout["images"], layout["brokenImages"]) == (4, 2, 0)
