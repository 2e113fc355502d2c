"""Reads `.keras` files. Keras finds a model's class only once its module has been imported."""

import importlib
import json
import zipfile
from pathlib import Path

import keras

from zoo.errors import UserError
from zoo.generators import GENERATORS
from zoo.signature import ServedModel

_MODULES = {
    "Hedger": "zoo.hedging.hedger",
    "Trader": "zoo.trading.trader",
    **{name.title().replace("_", ""): f"zoo.generators.{name}.model" for name in GENERATORS},
}


def read_keras(path: Path) -> ServedModel:
    try:
        with zipfile.ZipFile(path) as archive:
            module = _MODULES[json.loads(archive.read("config.json"))["class_name"]]
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise UserError(f"{path} is not one of our models. Give a run's model.keras.") from None
    importlib.import_module(module)
    return keras.saving.load_model(path, compile=False, safe_mode=True)
