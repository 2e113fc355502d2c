import io

import numpy as np
import pandas as pd
import pytest

import export
from export.prediction import predict
from tests.serving.support import publish
from tests.support import run_here
from zoo.generators import sampling
from zoo.market import demo_candles, demo_prices


@pytest.fixture
def table(capsys):
    def read(model, *flags):
        assert run_here("tools.predict", f"--model={model}", *flags) == 0
        printed = capsys.readouterr()
        read.said = printed.err
        return pd.read_csv(io.StringIO(printed.out), parse_dates=["as_of"])

    return read


@pytest.mark.parametrize("name", ["gbm", "hedger", "dqn"])
def test_the_answer_is_the_same_here_and_through_a_server(table, server, served, name):
    here = table(served / name)
    for address in (server.rest, server.grpc):
        there = table(served / name, f"--server={address}")
        pd.testing.assert_frame_equal(there, here, rtol=1e-5, atol=1e-5)
        assert f"Version 1 of {name} answered at {address}, from the simulated" in table.said


def test_paths_start_from_the_price_of_their_date(table, models, tmp_path, monkeypatch):
    levels = demo_prices().levels[:300].round(2)
    levels.iloc[:, ::-1].to_csv(tmp_path / "prices.csv")
    monkeypatch.setattr(sampling, "_PIECE_VALUES", 3 * 4 * 4)
    flags = [f"--data={tmp_path / 'prices.csv'}", "--num_paths=10", "--num_steps=2"]
    paths = table(models["gbm"], *flags, f"--date={levels.index[200]:%Y-%m-%d}")
    assert list(paths.path) == list(np.arange(10).repeat(3)) and "warning" not in table.said
    assert set(paths.as_of) == {levels.index[200]}
    np.testing.assert_allclose(
        paths[paths.step == 0][levels.columns], [levels.iloc[200]] * 10, 1e-6
    )
    assert set(table(models["gbm"], *flags).as_of) == {levels.index[-1]}
    assert "not today's answer" in table.said


def test_calls_far_from_the_money_are_a_forward_or_nothing(table, models):
    asset = export.read_card(models["hedger"])["assets"][0]
    price = demo_prices().levels[asset].iloc[-1]
    hedges = table(models["hedger"], f"--strike={price / 2},{price * 2}", "--days_left=3")
    np.testing.assert_allclose(hedges[f"hedge_{asset}"], [1, 0], atol=0.01)
    np.testing.assert_allclose(hedges.premium, [price / 2, 0], atol=0.01)


def test_a_trader_reads_only_the_open_of_the_last_row(table, models):
    candles = demo_candles()
    today = table(models["dqn"], "--position=-1").iloc[0]
    assert (today.as_of, today.position) == (candles.dates[-1], -1)
    assert today.open == pytest.approx(candles.bars.open.iloc[-1])
    assert today.votes_short + today.votes_flat + today.votes_long == pytest.approx(1)
    stated = predict(export.load(models["dqn"]), candles, open=77.5, previous_close=77)
    assert stated.open.tolist() == [77.5]


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("gbm", ["--strike=1"], "A generator has no use for --strike"),
        ("gbm", ["--date=1900-01-01"], "no row up to 1900-01-01"),
        ("gbm", ["--candles=gas.csv"], "reads --data"),
        ("hedger", ["--days_left=6"], "days_left must be from 1 to 5"),
        ("hedger", ["--strike=1,2,3", "--days_left=1,2"], "one for each --strike"),
        ("hedger", ["--average=3"], "--average is for an asian option"),
        ("dqn", ["--position=0.5"], "must be -1, 0 or 1"),
        ("dqn", ["--data=prices.csv"], "--candles"),
    ],
)
def test_a_mistake_is_one_line_and_no_table(models, capsys, name, flags, message):
    assert run_here("tools.predict", f"--model={models[name]}", *flags) == 1
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out


def test_the_demo_market_never_stands_in_for_real_prices(models, tmp_path):
    for name in ("gbm", "dqn"):
        real = publish(models[name], tmp_path / name, simulated=False)
        assert run_here("tools.predict", f"--model={real}") == 1
