"""The main job, from a user's files to the report, locally and on a cluster."""

import json
import shutil
import subprocess
import sys
import time
from html.parser import HTMLParser

import psutil
import pytest

import export
from export.versions import list_versions
from tests import battery
from tests.report.browser import measure_page
from tests.support import ROOT, cluster_of_two, command, run
from zoo.market import demo_candles, demo_prices

pytestmark = pytest.mark.xdist_group("pipeline")

HOSTILE = "=<img src=x onerror=alert(1)> $\\a$"
MODELS = ["cegen", "dqn", "gbm", "hedger_cegen", "hedger_gbm"]


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    levels = demo_prices().levels[["gas", "power"]][-700:].rename(columns={"gas": HOSTILE})
    levels.round(3).to_csv(folder / "<b>prices.csv")
    demo_candles().adjusted()[-700:].round(3).to_csv(folder / "candles.csv")
    return [
        "--flagfile=configs/quick.cfg",
        f"--data={folder / '<b>prices.csv'}",
        "--generators=gbm,cegen",
        "--horizon=10",
        "--cegen.steps=100",
        "--hedger.steps=50",
        "--hedger.pool_paths=1024",
        "--dqn.steps=50",
        "--dqn.members=3",
        "--rolls=none",
        f"--candles={folder / 'candles.csv'}",
    ]


@pytest.fixture(scope="module")
def finished(flags, tmp_path_factory):
    """Runs the pipeline, kills it once a model is published, and runs it again."""
    out = tmp_path_factory.mktemp("out")
    arguments = ("trainers.pipeline", *flags, f"--output_dir={out}", "--workers=1")
    process = subprocess.Popen(command(*arguments), cwd=ROOT, stdout=subprocess.DEVNULL)
    while not list(out.glob("runs/pipeline/.pending*/[!.]*.json")):
        assert process.poll() is None
        time.sleep(0.1)
    process.kill()
    process.wait()
    return out, run(*arguments)


def record(out, number=1):
    return json.loads((out / "runs" / "pipeline" / str(number) / "pipeline.json").read_text())


def test_a_resumed_run_trains_each_model_once_and_ends_with_results(finished):
    out, result = finished
    assert {name: list_versions(out / "models" / name) for name in MODELS} == {
        n: [1] for n in MODELS
    }
    assert result.stdout.rstrip().endswith(f"Report: {out / 'report.html'}")
    assert "CRPS" in result.stdout
    assert "Sharpe" in result.stdout
    assert "simulated" not in result.stdout
    assert all("pipeline:" in line for line in result.stderr.splitlines() if line), result.stderr
    assert not list(out.glob("runs/*/.pending*"))


def test_the_recommendation_is_made_before_the_test_period(finished):
    out, result = finished
    trials, card = record(out)["validation"], export.read_card(out / "models" / "gbm")
    assert all(trial["last"] == card["train_end"] < card["test_start"] for trial in trials.values())
    chosen = "cegen" if trials["cegen"]["gaps"]["gbm"][1] < 0 else "gbm"
    assert record(out)["recommended"] == chosen
    assert f"Recommended: {chosen} " in result.stdout
    page = (out / "report.html").read_text()
    assert all(text in page for text in ("Kupiec", "wildest quarter", "Without the network"))
    assert {name: set(row) for name, row in record(out)["matrix"].items()} == {
        name: {"hedger_gbm", "hedger_cegen"} for name in ("gbm", "cegen")
    }


def test_tensorflow_alone_reproduces_each_example(finished):
    script = """
import glob, json, sys
import numpy as np, tensorflow as tf
for folder in glob.glob(sys.argv[1] + "/models/*/1"):
    example = json.load(open(folder + "/assets.extra/example.json"))
    loaded = tf.saved_model.load(folder)
    signature = loaded.signatures["serving_default"]
    specs = signature.structured_input_signature[1]
    reply = signature(**{k: tf.constant(v, specs[k].dtype) for k, v in example["inputs"].items()})
    for name, expected in example["outputs"].items():
        np.testing.assert_allclose(reply[name], expected, rtol=1e-5, atol=1e-5)
    print("ok")
assert "zoo" not in sys.modules
"""
    result = subprocess.run(
        [sys.executable, "-c", script, finished[0]], capture_output=True, text=True
    )
    assert result.stdout.split() == ["ok"] * len(MODELS), result.stderr


def test_the_report_is_self_contained_and_keeps_names_as_text(finished):
    tags, text = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, data):
            text.append(data)

    Reader().feed((finished[0] / "report.html").read_text(encoding="utf-8"))
    assert HOSTILE in text
    assert any("<b>prices.csv" in piece for piece in text)
    assert not {"script", "link", "b"} & {tag for tag, _ in tags}
    assert all(values["src"].startswith("data:image/png") for tag, values in tags if tag == "img")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_fits_a_browser_and_opens_with_the_answers(finished, width, tmp_path):
    page = measure_page(finished[0] / "report.html", width, tmp_path)
    assert page["contentWidth"] <= page["windowWidth"] <= width
    assert page["images"] >= 10
    assert page["brokenImages"] == 0
    assert page["answers"] == 3
    assert page["firstAnswerTop"] < 300


def test_tools_report_writes_the_same_page_again(finished):
    page = finished[0] / "report.html"
    before = page.read_bytes()
    page.unlink()
    run("tools.report", f"--output_dir={finished[0]}")
    assert sorted(page.read_bytes().splitlines()) == sorted(before.splitlines())


def test_a_cluster_that_loses_a_worker_gives_the_local_results(finished, flags, tmp_path):
    with cluster_of_two() as cluster:
        arguments = [*flags, f"--output_dir={tmp_path}", f"--scheduler={cluster.scheduler_address}"]
        process = subprocess.Popen(command("trainers.pipeline", *arguments), cwd=ROOT)
        while not list(tmp_path.glob("runs/cegen/.pending*/logs")):
            assert process.poll() is None
            time.sleep(0.05)
        workers = [nanny.process.process for nanny in cluster.workers.values()]
        (busy,) = (
            w
            for w in workers
            if any("/runs/cegen/" in f.path for f in psutil.Process(w.pid).open_files())
        )
        psutil.Process(busy.pid).kill()
        assert process.wait() == 0
    assert record(tmp_path) == record(finished[0])
    for name in MODELS:
        models = (out / "runs" / name / "1" / "model.keras" for out in (tmp_path, finished[0]))
        battery.assert_same_weights(*map(export.load_keras, models))


def test_a_model_that_diverges_is_reported_and_the_others_finish(flags, tmp_path):
    arguments = [*flags[:-4], "--cegen.learning_rate=1e38", "--norecommend", "--workers=1"]
    result = run("trainers.pipeline", *arguments, f"--output_dir={tmp_path}", check=False)
    assert result.returncode == 1
    assert "error: cegen: The cegen loss stopped being finite" in result.stderr
    assert set(record(tmp_path)["models"]) == {"gbm", "hedger_gbm"}
    assert not list((tmp_path / "models" / "cegen").iterdir())
    assert "Failed: cegen" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--train_end=2099-01-01", "test period with no rows"),
        ("--hedger.underlying=wheat", "wheat"),
        ("--cases=strangle:gas", "--cases"),
        ("--horizon=700", "training rows"),
    ],
)
def test_a_mistake_is_one_line_before_any_training(flags, tmp_path, flag, message):
    result = run("trainers.pipeline", *flags, flag, f"--output_dir={tmp_path}", check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
