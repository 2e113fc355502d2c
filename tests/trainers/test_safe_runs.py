"""Each guarantee about a run, tested by causing its fault."""

import resource
import subprocess
import time

import numpy as np
import pytest

import export
from export.versions import list_versions
from tests import battery
from tests.support import ROOT, command, run
from trainers import generator, runs
from trainers.runs import RunConfig
from zoo.errors import TrainingDiverged, UserError
from zoo.generators import GENERATORS
from zoo.generators.config import ScoreConfig
from zoo.market import Prices, demo_prices
from zoo.market.config import DataConfig
from zoo.market.split import SplitConfig

PRICES = Prices.from_levels(demo_prices().levels[["power", "gas"]][:400].round(4))
TRAIN_END = f"{PRICES.dates[299]:%Y-%m-%d}"


def train(folder, name="gbm", prices=PRICES, refit=False, **settings):
    config, split = GENERATORS[name](**settings), SplitConfig(train_end=TRAIN_END)
    output = RunConfig(output_dir=str(folder), refit=refit)
    return generator.train(
        config, DataConfig(), split, ScoreConfig(score_origins=3), output, prices
    )


def weights(version):
    return export.load_keras(runs.run_folder(version) / "model.keras")


def start(module, *arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command(module, *arguments), cwd=ROOT, **pipes, **options)


def test_a_killed_run_resumes_to_the_same_weights_whatever_the_test_rows(tmp_path):
    settings = {"steps": 6000, "horizon": 10, "batch_size": 128}
    unbroken = train(tmp_path / "unbroken", "cegen", **settings)
    scrambled = PRICES.levels.copy()
    scrambled.iloc[300:] *= np.random.default_rng(0).uniform(0.7, 1.4, (100, 2))
    scrambled.to_csv(tmp_path / "prices.csv")
    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += [
        f"--data={tmp_path / 'prices.csv'}",
        f"--train_end={TRAIN_END}",
        f"--output_dir={tmp_path}",
    ]

    process = start("trainers.cegen", *flags)
    while not list(tmp_path.glob("runs/cegen/.pending*/checkpoints/cegen/checkpoint")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    process.kill()
    process.communicate()
    assert not list((tmp_path / "models" / "cegen").iterdir())
    (marker,) = (path / "marker" for path in tmp_path.glob("runs/cegen/.pending*"))
    marker.touch()

    run("trainers.cegen", *flags)
    assert (tmp_path / "runs" / "cegen" / "1" / "marker").exists()
    battery.assert_same_weights(weights(unbroken), weights(tmp_path / "models" / "cegen" / "1"))


def test_other_data_or_flags_never_take_over_an_unfinished_run(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runs, "publish", lambda *_: [None])
        train(tmp_path)
    (unfinished,) = tmp_path.glob("runs/gbm/.pending*")
    train(tmp_path, horizon=20)
    train(tmp_path, prices=Prices.from_levels(2 * PRICES.levels))
    assert unfinished.exists()
    assert train(tmp_path).name == "3"
    assert not unfinished.exists()


def test_a_run_killed_between_its_two_renames_is_completed_by_the_next(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runs, "_move_whole", lambda *_: None)
        train(tmp_path)
    assert list_versions(tmp_path / "models" / "gbm") == []
    train(tmp_path)
    assert list_versions(tmp_path / "models" / "gbm") == [1, 2]


def test_two_trainers_of_one_name_get_two_versions_and_flags_cfg_repeats_them(tmp_path):
    for process in [start("trainers.gbm", f"--output_dir={tmp_path}", "--horizon=9") for _ in "ab"]:
        out, err = process.communicate()
        assert (process.returncode, err) == (0, "")
        assert "simulated" in out.lower()
    run("trainers.gbm", f"--flagfile={tmp_path / 'runs' / 'gbm' / '2' / 'flags.cfg'}")
    cards = [export.read_card(tmp_path / "models" / "gbm" / number) for number in "123"]
    assert cards[0] == cards[1] == cards[2]
    assert (cards[0]["simulated"], cards[0]["horizon"]) == (True, 9)


def test_refit_exports_a_second_version_with_the_first_ones_scores(tmp_path):
    tested = export.read_card(train(tmp_path, refit=True))
    refitted = export.read_card(tmp_path / "models" / "gbm")
    assert (tested["train_end"], tested["refit"]) == (TRAIN_END, False)
    assert (refitted["train_end"], refitted["refit"]) == (f"{PRICES.dates[-1]:%Y-%m-%d}", True)
    assert refitted["scores"] == tested["scores"]
    assert "crps" in tested["scores"]


def test_a_loss_that_blows_up_exports_nothing(tmp_path):
    with pytest.raises(TrainingDiverged, match="learning_rate"):
        train(tmp_path, "siggan", steps=50, learning_rate=1e30, batch_size=8)
    assert not list((tmp_path / "models" / "siggan").iterdir())


def test_a_folder_that_cannot_be_written_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "fit_generator", lambda *_, **__: pytest.fail("It trained."))
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=r"Cannot write to .*--output_dir"):
        train(tmp_path / "file" / "out")


@pytest.mark.parametrize("limit", [2_000, 200_000])
def test_a_write_that_the_system_cuts_short_is_one_line_and_no_version(tmp_path, limit):
    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    # At the first limit TensorFlow's checkpoint fails, and at the second the scores do.
    flags = [f"--output_dir={tmp_path}", "--steps=2", "--score_origins=600", "--score_paths=20"]
    process = start("trainers.cegen", *flags, preexec_fn=cap_files)
    _, err = process.communicate()
    assert process.returncode == 1
    assert "Traceback" not in err
    assert err.splitlines()[-1].startswith(f"error: Cannot write to {tmp_path}")
    assert not list((tmp_path / "models" / "cegen").iterdir())
