"""What a release stored must load, and answer the same, in every later one.

Version 1 of neural_garch was exported just before that release changed its paths past the horizon.
Version 2 holds the same weights, exported by 0.1.1, and is what their .keras file must match there.
"""

import numpy as np
import pytest

import export
from export.versions import EXAMPLE
from tests import battery
from tests.support import ROOT, parsed_by
from zoo.files import read_json

STORED = ROOT / "tests" / "fixtures" / "format1"
NAMES = sorted(path.name for path in (STORED / "runs").iterdir())
pytestmark = pytest.mark.parametrize("name", NAMES)


def test_the_export_and_the_keras_file_reproduce_the_stored_example(name):
    exported = export.load(STORED / "models" / name / "1")
    in_keras = export.load_keras(STORED / "runs" / name / "1" / "model.keras")
    example = read_json(exported.path / EXAMPLE)
    assert exported.card["format_version"] == 1
    assert in_keras.card["data_hash"] == exported.card["data_hash"]
    for model in (exported, in_keras):
        battery.assert_same_reply(model.serve(**example["inputs"]), example["outputs"])


def test_a_large_request_gets_the_same_reply_from_todays_code_as_from_the_stored_graph(name):
    exported = export.load(STORED / "models" / name)
    inputs = read_json(exported.path / EXAMPLE)["inputs"]
    if "num_paths" in inputs:
        inputs |= {"num_paths": 1100, "num_steps": 250}  # Three pieces.
    else:
        inputs = {key: np.repeat(value, 300, axis=0) for key, value in inputs.items()}
    in_keras = export.load_keras(STORED / "runs" / name / "1" / "model.keras")
    battery.assert_same_reply(in_keras.serve(**inputs), exported.serve(**inputs))


def test_the_flagfile_gives_the_settings_on_the_card(name):
    card = export.read_card(STORED / "models" / name)
    flagfile = STORED / "runs" / name / "1" / "flags.cfg"
    configs = parsed_by(f"trainers.{card['trainer']}", f"--flagfile={flagfile}")
    values = {key: value for config in configs for key, value in config.items()}
    assert card["flags"].items() <= values.items()
