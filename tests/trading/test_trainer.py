import dataclasses

import keras
import pytest

import export
from tests.battery import assert_same_weights
from tests.support import run
from tests.trading.support import DQN, scrambled
from tools.benchmarks.trading_markets import planted_market
from trainers import dqn
from trainers.driver import read_metrics
from trainers.runs import RunConfig, run_folder
from zoo.errors import UserError
from zoo.market import demo_candles
from zoo.market.config import CandleConfig
from zoo.market.split import SplitConfig
from zoo.report.trading import section
from zoo.trading import TraderConfig, fit_trader

CANDLES = planted_market("storage", 700, seed=4).candles


def train(folder, candles, train_end, **data):
    split, run = SplitConfig(train_end=train_end), RunConfig(output_dir=str(folder))
    return dqn.train(DQN, CandleConfig(**data), split, run, candles)


def saved(version):
    return keras.saving.load_model(run_folder(version) / "model.keras")


def test_rows_after_train_end_change_no_weight(tmp_path):
    dirty = scrambled(CANDLES, "1952-01-01")
    dirty.bars.loc["1952-01-01", "open"] += 50
    first, second = (train(tmp_path, candles, "1951-12-31") for candles in (CANDLES, dirty))
    assert_same_weights(saved(first), saved(second))
    assert export.read_card(first)["scores"]["pnl"] != export.read_card(second)["scores"]["pnl"]


def test_the_command_gives_the_weights_of_the_same_seed_in_this_process(tmp_path):
    flags = ["--flagfile=configs/dqn.cfg", "--steps=40", "--seed=3", f"--output_dir={tmp_path}"]
    printed = run("trainers.dqn", *flags).stdout
    assert "(simulated)" in printed
    assert "always short" in printed
    version = export.resolve(tmp_path / "models" / "dqn")
    training = demo_candles().between(None, export.read_card(version)["train_end"])
    assert_same_weights(saved(version), fit_trader(TraderConfig(steps=40), training, seed=3))


def test_a_test_period_too_short_to_score_still_exports_and_says_so(tmp_path):
    version = train(tmp_path, CANDLES, f"{CANDLES.dates[-5]:%Y-%m-%d}")
    assert export.read_card(version)["scores"] == {}
    assert "no test scores. The period has 3 days" in section(read_metrics(version)).answer


def test_a_fundamental_that_ends_in_the_test_stops_training_or_if_accepted_ends_the_test(tmp_path):
    fundamentals = CANDLES.fundamentals.copy()
    fundamentals.loc["1952-06-01":, "demand"] = None
    ended = dataclasses.replace(CANDLES, fundamentals=fundamentals)
    with pytest.raises(UserError, match=r"'demand' has no current value .* `accept_data`"):
        train(tmp_path, ended, "1951-12-31")
    version = train(tmp_path, ended, "1951-12-31", accept_data=True)
    assert export.read_card(version).test_end == "1952-05-30"


def test_explain_reads_todays_file_as_the_trader_read_its_own(tmp_path):
    path, flagfile = tmp_path / "gas.csv", tmp_path / "train.cfg"
    demo_candles().bars.tail(400).to_csv(path)
    flagfile.write_text(f"--rolls=monthly\n--steps=5\n--members=2\n--output_dir={tmp_path}")
    first = run("tools.explain", f"--train={flagfile}", f"--candles={path}", "--days=2").stdout
    model = f"--model={tmp_path}/models/dqn"
    again = run("tools.explain", model, f"--candles={path}", "--days=2").stdout
    assert "by the rule monthly" in again
    assert first.endswith(again)


def test_candles_that_teach_nothing_are_refused():
    with pytest.raises(UserError, match="Training needs 60 days"):
        fit_trader(DQN, CANDLES.between(None, "1950-06-01"))
    with pytest.raises(UserError, match="larger unit"):
        fit_trader(DQN, dataclasses.replace(CANDLES, fundamentals=CANDLES.fundamentals * 1e40))
    with pytest.raises(UserError, match="never roll"):
        unrolled = dataclasses.replace(CANDLES, rolls=CANDLES.rolls & False)
        fit_trader(dataclasses.replace(DQN, derived=("carry",)), unrolled)
    with pytest.raises(UserError, match="never moves"):
        fit_trader(DQN, dataclasses.replace(CANDLES, bars=CANDLES.bars * 0 + 5))
