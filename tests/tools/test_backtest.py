import subprocess
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.support import ROOT, cluster_of_two, command, run
from zoo.files import read_json
from zoo.market import demo_candles


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A study on a file of closes alone."""
    folder = tmp_path_factory.mktemp("backtest")
    closes = demo_candles().between("2021-01-01", None).bars.close
    closes.to_csv(folder / "gas.csv")
    flags = [f"--candles={folder / 'gas.csv'}", "--rolls=none", f"--output_dir={folder}"]
    flags += ["--train_years=2", "--seeds=2", "--members=2", "--steps=40", "--cost=0.05"]
    flags += ["--baselines=long,regression", "--derived=season", "--workers=1"]
    printed = run("tools.backtest", *flags).stdout
    (results,) = (folder / "backtests" / "study").iterdir()
    return closes, results, printed


def test_daily_positions_give_the_reported_pnl(study):
    closes, results, printed = study
    positions = pd.read_csv(results / "positions.csv", index_col="date", parse_dates=True)
    assert list(positions) == [
        *(f"ensemble {seed}" for seed in range(2)),
        *(f"single agents {agent}" for agent in range(4)),
        "regression",
        "always long",
    ]
    held = positions.regression
    traded = np.abs(np.diff(held, prepend=0, append=0)).sum()
    pnl = (held * closes.diff().shift(-1)).sum() - 0.05 * traded
    table = pd.read_csv(results / "trading_results.csv", index_col="strategy")
    assert table.loc["regression", "P&L"] == pytest.approx(pnl, abs=0.006)
    assert "deflated Sharpe ratio" in printed
    assert len(list(results.glob("*.png"))) == 4


def test_saved_flags_resume_the_study_and_another_study_counts_as_a_trial(study):
    _, results, _ = study
    before, positions = read_json(results / "metrics.json"), (results / "positions.csv").read_text()
    (results.parent / "another").mkdir()
    (results.parent / "another" / "metrics.json").write_text("{}")
    again = run("tools.backtest", f"--flagfile={results / 'flags.cfg'}")
    assert "Resuming: 6 of 6 folds are done." in again.stderr
    assert (results / "positions.csv").read_text() == positions
    assert read_json(results / "metrics.json")["trials"] == before["trials"] + 1


def test_a_cluster_that_loses_a_worker_gives_the_local_folds(study, tmp_path):
    _, local, _ = study
    with cluster_of_two() as cluster:
        flags = [f"--flagfile={local / 'flags.cfg'}", f"--output_dir={tmp_path}"]
        flags.append(f"--scheduler={cluster.scheduler_address}")
        process = subprocess.Popen(command("tools.backtest", *flags), cwd=ROOT)
        while not (busy := [w for w in cluster.scheduler.workers.values() if w.processing]):
            assert process.poll() is None
            time.sleep(0.05)
        psutil.Process(busy[0].pid).kill()
        assert process.wait() == 0
    (remote,) = (tmp_path / "backtests" / "study").iterdir()
    assert (remote / "positions.csv").read_text() == (local / "positions.csv").read_text()


def test_a_mistake_is_one_line_and_leaves_no_folder(tmp_path):
    result = run("tools.backtest", "--train_years=40", f"--output_dir={tmp_path}", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("error: No year is left to test")
    assert result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
