"""Checks of the built C++ and Java programs. `.ci/native` runs them; plain `pytest` does not."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import tensorflow as tf

from export import read_card, versions
from tests.serving.support import example
from tests.support import ROOT
from tools.benchmarks.serving import PROGRAMS
from zoo.files import write_json
from zoo.generators import CURVE_GENERATORS

either = pytest.mark.parametrize("program", PROGRAMS)


@pytest.fixture(scope="module")
def fresh():
    return versions.in_use(Path(os.environ["ZOO_NATIVE_EXPORTS"]))


def run(program, *arguments):
    return subprocess.run([*PROGRAMS[program], *arguments], capture_output=True, text=True)


def test_there_is_an_export_of_every_kind(fresh):
    cards = [read_card(version) for version in fresh.values()]
    assert {card["generator"] for card in cards if card["kind"] == "generator"} == set(
        CURVE_GENERATORS
    )
    inputs = [set(example(version)["inputs"]) for version in fresh.values()]
    assert {"average" in names for names in inputs if "strike" in names} == {True, False}
    assert {"fundamentals" in names for names in inputs if "candles" in names} == {True, False}


@either
def test_every_export_gives_its_example(program, fresh):
    folders = [*fresh.values(), *sorted(ROOT.glob("tests/fixtures/format1/models/*/1"))]
    result = run(program, "--time=20", *folders)
    print(f"\n{program}\n{result.stdout}")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(": ok, ") == result.stdout.count(", p99 ") == len(folders)
    assert program != "Java" or result.stdout.startswith("TensorFlow 2.18.")


@either
def test_a_wrong_reply_and_a_bad_request_each_fail(program, fresh, tmp_path):
    good = example(fresh["gbm"])
    paths = good["outputs"]["paths"]
    nudged = [[*paths[0][:-1], [[price * (1 + 3e-5) for price in row] for row in paths[0][-1]]]]
    cases = {
        "paths differs from the example": ("outputs", {"paths": nudged}),
        "paths differs in shape": ("outputs", {"paths": paths[0]}),
        "lower num_paths": ("inputs", {"num_paths": 2_000_000_000}),
        "history must have shape": ("inputs", {"history": [[[50.0]]]}),
    }
    for number, (side, change) in enumerate(cases.values()):
        folder = shutil.copytree(fresh["gbm"], tmp_path / str(number))
        write_json(folder / versions.EXAMPLE, {**good, side: {**good[side], **change}})
    result = run(program, *sorted(tmp_path.iterdir()), tmp_path / "absent")
    assert result.returncode == 1 and ": ok" not in result.stdout
    failures = [line for line in result.stderr.splitlines() if ": FAILED: " in line]
    for failure, message in zip(failures, [*cases, "no example.json"], strict=True):
        assert message in failure


def test_cpp_has_xla_disabled(tmp_path):
    module = tf.Module()
    spec = [tf.TensorSpec([1], tf.float32, "x")]
    module.double = tf.function(lambda x: {"y": 2 * x}, spec, jit_compile=True, autograph=False)
    tf.saved_model.save(module, str(tmp_path), signatures=module.double)
    write_json(tmp_path / versions.EXAMPLE, {"inputs": {"x": [1]}, "outputs": {"y": [2]}})
    result = run("C++", tmp_path)
    assert result.returncode == 1 and "XLA compilation disabled" in result.stderr
