"""tools.risk, called in this process."""

import pytest

import export
from tools import risk
from trainers import flags
from zoo.errors import UserError
from zoo.generators import GbmConfig, fit_generator
from zoo.generators.risk import RiskConfig
from zoo.market import demo_prices
from zoo.market.config import DataConfig


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("risk")
    export.save(fit_generator(GbmConfig(), demo_prices()), folder / "gbm")
    groups = [("", config) for config in (risk.ToolConfig, RiskConfig, DataConfig)]

    def measure(*arguments):
        given = [f"--model={folder}/gbm", f"--output={folder}/risk.csv", "--num_paths=1000"]
        risk.main(*flags.parse([*given, *arguments], groups))
        return (folder / "risk.csv").read_text()

    return measure


def test_files_and_pairs_are_netted_in_one_currency(measure, tmp_path, capsys):
    book = tmp_path / "book.csv"
    book.write_text("Asset;Side;Quantity;Multiplier;Ccy\ngas;B;2,5;100;GBP\noil;S;7;1;USD\n")
    netted = measure(f"--positions={book}", "--positions=gas=-50", "--fx=GBP=1.5")
    assert "Amounts are in USD" in capsys.readouterr().out
    assert netted == measure("--positions=oil=-7,gas=300") != measure("--positions=gas=300")


def test_a_flat_book_has_no_risk(measure):
    assert measure("--positions=gas=5,gas=-5").splitlines()[1] == "base,1,0.95,0.0,0.0,0.0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "No positions"),
        (["--positions=gas=5%"], "not percentages"),
        (["--positions=gas=5", "--fx=GBP=1.2"], "no currency"),
        (["--positions=gas=5", "--fx=GBP=1.2,GBP=1.3"], "two values"),
    ],
)
def test_mistakes(measure, arguments, message):
    with pytest.raises(UserError, match=message):
        measure(*arguments)
