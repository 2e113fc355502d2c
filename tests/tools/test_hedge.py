"""trainers.hedger and tools.hedge, as commands."""

import keras
import numpy as np
import pandas as pd
import pytest

import export
from export.prediction import predict
from tests.battery import assert_same_weights
from tests.hedging.markets import GBM, small_config
from tests.support import run
from tools import hedge
from trainers import flags, hedger
from trainers.driver import read_metrics
from trainers.runs import RunConfig, run_folder
from zoo.errors import UserError
from zoo.files import read_json
from zoo.generators import TwoFactorConfig, fit_generator
from zoo.generators.gbm.config import GbmConfig
from zoo.hedging import HEDGER, HedgerConfig, OptionConfig
from zoo.market import Prices, demo_curves, demo_prices
from zoo.market.config import DataConfig
from zoo.market.split import SplitConfig

TRAIN_END = "2019-12-31"
CONFIG = small_config(payoff="spread", steps=20)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds prices.csv, a generator and the hedger that the command trained on it."""
    folder = tmp_path_factory.mktemp("hedge")
    GBM.prices().levels.to_csv(folder / "prices.csv")
    training = DataConfig(data=(str(folder / "prices.csv"),)).load().between(None, TRAIN_END)
    export.save(fit_generator(GbmConfig(), training), folder / "models/gbm")
    (folder / "spread.cfg").write_text(flags.to_flagfile([CONFIG]))
    result = run(
        "trainers.hedger",
        f"--flagfile={folder}/spread.cfg",
        f"--generator={folder}/models/gbm",
        f"--data={folder}/prices.csv",
        f"--output_dir={folder}",
    )
    assert "out of sample from 2019-12-31" in result.stdout
    return folder


def train(folder, prices, output, train_end=""):
    split, run = SplitConfig(train_end=train_end), RunConfig(output_dir=str(output))
    return hedger.train(CONFIG, folder / "models/gbm", DataConfig(), split, run, prices)


def run_tool(folder, output, *arguments):
    given = [f"--model={folder}/models/hedger", f"--output_dir={output}", *arguments]
    groups = [("", config) for config in (hedge.ToolConfig, OptionConfig, DataConfig)]
    hedge.main(*flags.parse(given, groups))
    return output / "hedging/hedger"


def test_the_run_pins_its_generator_and_follows_its_dates(folder):
    saved = (folder / "runs/hedger/1/flags.cfg").read_text().splitlines()
    assert f"--generator={folder}/models/gbm/1" in saved
    assert f"--train_end={TRAIN_END}" in saved


def test_rows_after_train_end_change_no_weight(folder, tmp_path):
    levels = DataConfig(data=(str(folder / "prices.csv"),)).load().levels
    levels.loc["2020":] = levels.loc["2020":] ** 2 + 1
    versions = [folder / "models/hedger/1", train(folder, Prices.from_levels(levels), tmp_path)]
    assert_same_weights(*(keras.saving.load_model(run_folder(v) / "model.keras") for v in versions))
    first, second = (read_metrics(version)["scores"] for version in versions)
    assert first["in_sample_error"] == second["in_sample_error"]
    assert first["error"] != second["error"]


def test_dates_that_the_generator_saw_are_no_test(folder, tmp_path):
    with pytest.raises(UserError, match="has seen the test dates"):
        train(folder, GBM.prices(), tmp_path, train_end="2019-12-30")


def test_the_demo_market_is_not_mixed_with_real_prices(folder, tmp_path):
    with pytest.raises(UserError, match="model's own market"):
        train(folder, demo_prices(), tmp_path)


def test_without_a_generator_one_is_trained_on_the_demo_market(tmp_path):
    config = HedgerConfig(steps=2, horizon=5)
    output = RunConfig(output_dir=str(tmp_path))
    hedger.main(hedger.SourceConfig(), config, DataConfig(), SplitConfig(), output)
    card = export.read_card(tmp_path / "models/hedger")
    assert card["simulated"]
    assert card["assets"] == demo_prices().assets[:1]
    assert card["generator"]["trainer"] == "neural_garch"
    assert card["scores"]["error"] > 0


def test_the_backtest_repeats_the_trainers_scores(folder, tmp_path):
    result = run("tools.hedge", f"--model={folder}/models/hedger", f"--output_dir={tmp_path}")
    assert "Kirk, blend" in result.stdout
    written, scores = (
        tmp_path / "hedging/hedger",
        export.read_card(folder / "models/hedger")["scores"],
    )
    assert read_json(written / "metrics.json")["scores"]["error"] == pytest.approx(scores["error"])
    errors = pd.read_csv(written / "errors.csv")[HEDGER]
    assert np.sqrt(errors.pow(2).mean()) == pytest.approx(scores["error"])
    assert (written / "hedging_errors.png").exists()


def test_with_no_later_dates_the_backtest_says_it_is_in_sample(folder, tmp_path, capsys):
    run_tool(folder, tmp_path, f"--test_end={TRAIN_END}")
    assert "Training saw these dates" in " ".join(capsys.readouterr().out.split())


def test_a_book_is_hedged_in_lots(folder, tmp_path):
    book = tmp_path / "book.csv"
    book.write_text("Strike;Expiry;Sold\n-5,5;20.07.2020;1000\n-5,5;24.07.2020;-260\n")
    written = run_tool(folder, tmp_path, f"--book={book}", "--lot_size=100,50")
    # So deep in the money, each option is hedged with one unit of each leg.
    assert pd.read_csv(written / "trades.csv")["target"].tolist() == [700, -750]
    assert pd.read_csv(written / "options.csv")["days_left"].tolist() == [5, 9]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--quantity=5", "Add --lot_size"),
        ("--lot_size=1,2,3", "one for each of gas, coal"),
        ("--position=1", "Add --book"),
        ("--test_start=2021-01-01", "no option can be tested"),
        ("--test_end=2001-01-01", "no row up to"),
    ],
)
def test_mistakes(folder, tmp_path, argument, message):
    with pytest.raises(UserError, match=message):
        run_tool(folder, tmp_path, argument)


def test_a_model_must_be_named():
    with pytest.raises(UserError, match="No hedger"):
        hedge.main(hedge.ToolConfig(), OptionConfig(), DataConfig())


def test_curves_and_implied_volatility_go_through_the_commands(tmp_path):
    curves = demo_curves()
    asset, quotes = curves.assets[0], tmp_path / "quotes.csv"
    pd.DataFrame({asset: "40%"}, curves.dates).to_csv(quotes)
    training = curves.select([asset]).between(None, curves.dates[-80])
    generator = export.save(fit_generator(TwoFactorConfig(), training), tmp_path / "two_factor")
    sizes = ["--horizon=10", "--steps=20", "--pool_paths=1024", f"--output_dir={tmp_path}"]
    result = run("trainers.hedger", f"--generator={generator}", f"--implied_vol={quotes}", *sizes)
    assert "and the implied one by" in result.stdout
    errors = pd.read_csv(run_tool(tmp_path, tmp_path, "--later_month=1") / "errors.csv")
    assert "Black-76, implied" in errors
    model = export.load(tmp_path / "models/hedger")
    low, high = (predict(model, curves, implied_vol=each).premium.item() for each in (0.2, 0.6))
    assert high > 1.2 * low
    quotes.unlink()
    with pytest.raises(UserError, match="Give its file as `implied_vol`"):
        run_tool(tmp_path, tmp_path)
