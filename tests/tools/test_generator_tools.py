"""tools.sample and tools.evaluate, called in this process to spare its start-up."""

import json
import runpy
import sys

import numpy as np
import pandas as pd
import pytest

import export
from trainers import generator
from trainers.runs import RunConfig
from zoo.generators import GENERATORS, sample, sampling
from zoo.generators.config import ScoreConfig
from zoo.market import demo_prices
from zoo.market.config import DataConfig
from zoo.market.split import SplitConfig

pytestmark = pytest.mark.xdist_group("generator tools")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    levels = demo_prices().levels[["gas", "oil"]][:600].rename(columns={"oil": "@oil"})
    levels.round(3).to_csv(folder / "prices.csv")
    data = DataConfig(data=str(folder / "prices.csv"))
    for name in ("gbm", "garch"):
        settings = (
            data,
            SplitConfig(),
            ScoreConfig(score_origins=2),
            RunConfig(output_dir=str(folder)),
        )
        generator.train(GENERATORS[name](horizon=10), *settings, data.load())
    return folder


@pytest.fixture
def call(monkeypatch, capsys):
    def call(module, *arguments):
        monkeypatch.setattr(sys, "argv", ["", *arguments])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module(module, run_name="__main__")
        captured = capsys.readouterr()
        return captured.err if stop.value.code else captured.out

    return call


def test_every_format_holds_the_python_calls_paths(out, call, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_PIECE_VALUES", 100)
    model, prices = out / "models" / "garch", DataConfig(data=str(out / "prices.csv")).load()
    expected = sample(
        export.load(model), prices.between(None, prices.dates[500]), num_paths=9, seed=4
    )
    assert expected.xs(10, level="step")["gas"].nunique() == 9
    flags = [
        f"--model={model}",
        "--num_paths=9",
        "--seed=4",
        f"--date={prices.dates[500]:%Y-%m-%d}",
    ]
    for suffix in ("csv", "parquet", "npy"):
        assert "Wrote 9 paths" in call("tools.sample", *flags, f"--output={tmp_path}/p.{suffix}")
    assert (np.load(tmp_path / "p.npy") == expected.to_numpy().reshape(9, 11, 2)).all()
    assert pd.read_parquet(tmp_path / "p.parquet").set_index(["path", "step"]).equals(expected)
    table = pd.read_csv(tmp_path / "p.csv")
    assert list(table) == ["path", "step", "gas", "'@oil"]
    assert (table.to_numpy(np.float32) == expected.reset_index().to_numpy()).all()


def test_sample_refuses_to_overwrite_the_prices_or_use_other_assets(out, call, tmp_path):
    model = f"--model={out / 'models' / 'gbm'}"
    assert "Choose another name" in call("tools.sample", model, f"--output={out / 'prices.csv'}")
    demo_prices().levels[["gas", "coal"]].to_csv(tmp_path / "other.csv")
    assert "no asset named '@oil'" in call(
        "tools.sample", model, f"--data={tmp_path / 'other.csv'}"
    )


def test_evaluate_writes_the_table_metrics_and_plots_for_unseen_dates_only(out, call):
    assert "CRPS" in call("tools.evaluate", f"--output_dir={out}", "--score_paths=50")
    results = json.loads((out / "evaluation" / "metrics.json").read_text())["results"]
    train_end = export.read_card(out / "models" / "gbm")["train_end"]
    assert {name: r["test"]["origins"][0] for name, r in results.items()} == dict.fromkeys(
        ["garch", "gbm"], train_end
    )
    written = {path.name for path in (out / "evaluation").iterdir()}
    assert {"generator_fans.png", "generator_correlations.png", "paper_table_1.csv"} <= written
    early = f"--train_end={demo_prices().dates[100]:%Y-%m-%d}"
    assert "no test of it" in call("tools.evaluate", f"--output_dir={out}", early)
