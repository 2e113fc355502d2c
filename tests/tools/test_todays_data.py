"""Every command and function reads today's data as the model's was read, and checks it first."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

import export
from export.prediction import predict
from tests.support import run_here
from zoo.errors import UserError
from zoo.generators import GbmConfig, fit_generator, sample
from zoo.generators.risk import measure_risk
from zoo.hedging import todays_request
from zoo.market import demo_candles, demo_prices, read_candles, read_prices
from zoo.trading import trader_request

pytestmark = pytest.mark.xdist_group("todays data")

HEDGER = ["--steps=2", "--horizon=5", "--pool_paths=512", "--batch_size=64", "--hidden_units=4"]


def write_prices(path, last_factor=1.0, first="2023-01-01"):
    """Front months that jump at each roll, with a spare column and dates that need a hint."""
    levels = demo_prices().levels[["gas", "power", "oil"]][first:]
    levels = levels.mul(1 + 0.25 * (levels.index.month % 2), axis=0).round(3)
    levels.iloc[-1, 0] *= last_factor
    levels.to_csv(path, date_format="%d/%m/%Y")
    return path


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    write_prices(folder / "prices.csv")
    write_prices(folder / "misprint.csv", 10)
    bars = demo_candles().bars["2023-01-01":].copy()
    bars.to_csv(folder / "gas.csv")
    bars.iloc[-1, :4] *= 10
    bars.to_csv(folder / "gas misprint.csv")
    reading = ["--columns=gas,power", "--data_rolls=monthly", "--date_order=prices.csv::dmy"]
    generator = [f"--data={folder / 'prices.csv'}", *reading, "--horizon=5", "--score_origins=2"]
    trader = [f"--candles={folder / 'gas.csv'}", "--rolls=monthly", "--steps=2", "--members=2"]
    for module, flags in [
        ("gbm", generator),
        ("garch", [*generator, "--name=gbm"]),
        ("hedger", [*HEDGER, f"--generator={folder / 'models/gbm'}"]),
        ("dqn", trader),
    ]:
        assert run_here(f"trainers.{module}", *flags, f"--output_dir={folder}") == 0
    return folder


@pytest.fixture
def call(out, capsys, tmp_path, monkeypatch):
    """Returns a command's exit code, output and errors. Its model is named without its folder."""
    monkeypatch.chdir(tmp_path)

    def call(module, model, *flags):
        flag = "generator" if module == "trainers.hedger" else "model"
        capsys.readouterr()
        return run_here(module, f"--{flag}={out / 'models' / model}", *flags), *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("name", "flag", "file"),
    [
        ("gbm", "data", "prices.csv"),
        ("hedger", "data", "prices.csv"),
        ("dqn", "candles", "gas.csv"),
    ],
)
def test_a_renamed_file_is_read_as_the_models_own_was(out, call, name, flag, file):
    shutil.copy(out / file, "today.csv")
    own, renamed = (call("tools.predict", name, *f)[:2] for f in ([], [f"--{flag}=today.csv"]))
    assert own == renamed
    assert own[0] == 0


def test_a_hint_follows_a_file_that_needs_it(call):
    pd.read_csv(write_prices("short.csv", first="2024-12-02"))[:9].to_csv("short.csv", index=False)
    _, table, _ = call("tools.predict", "gbm/1", "--data=short.csv", "--num_paths=1")
    assert set(pd.read_csv(io.StringIO(table)).as_of) == {"2024-12-12"}


def test_the_user_overrides_what_is_remembered(call):
    remembered, overridden = (
        pd.read_csv(io.StringIO(call("tools.predict", "hedger", *flags)[1])).premium[0]
        for flags in ([], ["--data_rolls=none"])
    )
    assert overridden > 1.01 * remembered  # Little, since it learned from constant volatility.


def test_a_hedger_remembers_the_reading_of_its_generator(out, call):
    shutil.copy(out / "prices.csv", "today.csv")
    assert call("trainers.hedger", "gbm", *HEDGER, "--data=today.csv", "--accept_data")[0] == 0
    assert export.read_card("out/models/hedger").flags["data_rolls"] == "monthly"
    misprint = f"--data={out / 'misprint.csv'}"
    assert run_here("tools.predict", "--model=out/models/hedger", misprint) == 1


@pytest.mark.parametrize(
    ("module", "model", "flags"),
    [
        ("tools.risk", "gbm", ["--positions=gas=1"]),
        ("tools.sample", "gbm", []),
        ("tools.evaluate", "gbm", []),
        ("tools.promote", "gbm", ["--compare"]),
        ("tools.predict", "gbm", []),
        ("tools.predict", "hedger", []),
        ("tools.hedge", "hedger", []),
        ("trainers.hedger", "gbm", HEDGER),
    ],
)
def test_a_misprint_stops_each_command_with_one_line(out, call, module, model, flags):
    code, _, said = call(module, model, *flags, f"--data={out / 'misprint.csv'}")
    assert (code, said.count("\n")) == (1, 1)
    assert all(part in said for part in ("'gas'", "2024-12-31", "--accept_data"))


@pytest.mark.parametrize(
    ("model", "flag", "file"),
    [("hedger", "data", "misprint.csv"), ("dqn", "candles", "gas misprint.csv")],
)
def test_a_misprint_can_be_accepted_or_left_in_the_future(out, call, model, flag, file):
    codes = [
        call("tools.predict", model, f"--{flag}={out / file}", *flags)[0]
        for flags in ([], ["--accept_data"], ["--date=2024-12-30"])
    ]
    assert codes == [1, 0, 0]


@pytest.mark.parametrize("module", ["gbm", "pipeline"])
def test_a_misprint_in_the_test_rows_stops_training(out, tmp_path, capsys, module):
    flags = [f"--data={out / 'misprint.csv'}", "--data_rolls=monthly", f"--output_dir={tmp_path}"]
    assert run_here(f"trainers.{module}", *flags) == 1
    assert "2024-12-31" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_python_checks_as_the_commands_do(out):
    gbm, hedger, dqn = (export.load(out / "models" / name) for name in ("gbm/1", "hedger", "dqn"))
    prices = read_prices(out / "misprint.csv", rolls="monthly")
    candles = read_candles(out / "gas misprint.csv", rolls="monthly")
    for ask in (
        lambda: sample(gbm, prices),
        lambda: measure_risk(gbm, prices, {"gas": 1}),
        lambda: predict(gbm, prices),
        lambda: todays_request(hedger.card, prices),
        lambda: trader_request(candles, dqn.card),
        lambda: fit_generator(GbmConfig(), prices),
    ):
        with pytest.raises(UserError, match="2024-12-31"):
            ask()
    accepted = read_prices(out / "misprint.csv", rolls="monthly", accept_data=True)
    assert sample(gbm, accepted).gas[0, 0] == np.float32(accepted.levels.gas.iloc[-1])


def test_a_model_trained_in_python_remembers_its_roll_rule(out, call, tmp_path):
    prices = read_prices(out / "prices.csv", rolls="monthly")
    model = fit_generator(GbmConfig(), prices)
    version = export.save(model, tmp_path / "model")
    assert call("tools.sample", version, f"--data={out / 'prices.csv'}")[0] == 0
    unrolled = read_prices(write_prices("december.csv", first="2024-12-01"))
    with pytest.raises(UserError, match="data_rolls=monthly"):
        sample(model, unrolled)


def test_assets_named_like_the_other_columns_keep_their_own(call, tmp_path):
    levels = demo_prices().levels[-200:].set_axis(["step", "path", "as_of", "gas"], axis=1)
    levels.to_csv("odd.csv")
    assert run_here("trainers.gbm", "--data=odd.csv") == 0
    model = tmp_path / "out/models/gbm"
    assert call("tools.sample", model, "--output=paths.parquet", "--num_paths=2")[0] == 0
    predicted = pd.read_csv(io.StringIO(call("tools.predict", model, "--num_paths=2")[1]))
    sampled = sample(export.load(model), read_prices("odd.csv"), num_paths=2).reset_index()
    for table in (pd.read_parquet("paths.parquet"), predicted.drop(columns="as_of"), sampled):
        assert list(table) == ["path", "step", "step_price", "path_price", "as_of_price", "gas"]
        assert list(table.step[:3]) == [0, 1, 2]
        np.testing.assert_allclose(table.iloc[0, 2:], levels.iloc[-1], rtol=1e-6)
