"""What the first release stored must load, and answer the same, in every later one."""

import runpy
import sys

import pytest

import export
from export.versions import EXAMPLE
from tests import battery
from tests.support import ROOT
from trainers import cli, flags
from zoo.files import read_json

STORED = ROOT / "tests" / "fixtures" / "format1"
NAMES = [
    "gbm",
    "garch",
    "neural_garch",
    "cegen",
    "siggan",
    "cotgan",
    "tsgan",
    "hedger",
    "hedger_asian",
    "dqn",
    "apex",
]
pytestmark = pytest.mark.parametrize("name", NAMES)


def test_the_export_and_the_keras_file_reproduce_the_stored_example(name):
    exported = export.load(STORED / "models" / name)
    in_keras = export.load_keras(STORED / "runs" / name / "1" / "model.keras")
    example = read_json(exported.path / EXAMPLE)
    assert exported.card["format_version"] == 1
    assert in_keras.card["data_hash"] == exported.card["data_hash"]
    for model in (exported, in_keras):
        battery.assert_same_reply(model.serve(**example["inputs"]), example["outputs"])


def test_the_flagfile_gives_the_settings_on_the_card(name, monkeypatch):
    card, parsed = export.read_card(STORED / "models" / name), []
    monkeypatch.setattr(
        cli,
        "run",
        lambda _, *configs: parsed.extend(
            flags.parse(
                [f"--flagfile={STORED / 'runs' / name / '1' / 'flags.cfg'}"],
                [("", c) for c in configs],
            )
        ),
    )
    monkeypatch.delitem(sys.modules, f"trainers.{card['trainer']}", raising=False)
    runpy.run_module(f"trainers.{card['trainer']}", run_name="__main__")
    values = {key: value for config in parsed for key, value in config.to_dict().items()}
    assert card["flags"].items() <= values.items()
