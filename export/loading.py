"""Loads a SavedModel behind the same interface as a model in memory, or a `.keras` file."""

import importlib
import json
import zipfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from numpy.typing import ArrayLike

from export.versions import SIGNATURE
from zoo.cards import Card
from zoo.errors import UserError
from zoo.signature import ServedModel, call_signature


class ExportedModel:
    """One version of a model: its folder, its card and its signature."""

    def __init__(self, path: Path, card: Card) -> None:
        self.path = path
        self.card = card
        try:
            # The signature does not keep the variables alive.
            self._loaded = tf.saved_model.load(str(path))
        except (OSError, DecodeError, tf.errors.OpError) as error:
            raise UserError(f"{path} is damaged ({error}). Restore it or export again.") from None
        self._signature = self._loaded.signatures[SIGNATURE]
        self.input_specs: dict[str, tf.TensorSpec] = self._signature.structured_input_signature[1]

    def serve(self, **inputs: ArrayLike) -> dict[str, np.ndarray]:
        return call_signature(self._signature, self.input_specs, inputs)


def read_keras(path: Path) -> ServedModel:
    try:
        with zipfile.ZipFile(path) as archive:
            config = json.loads(archive.read("config.json"))
        # Keras finds a class once its module is imported. A file may name any, so only ours are.
        if config["module"].startswith("zoo."):
            importlib.import_module(config["module"])
        known = keras.saving.get_registered_object(config["registered_name"])
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, AttributeError, ImportError):
        known = None
    if not (isinstance(known, type) and issubclass(known, ServedModel)):
        raise UserError(f"{path} is not one of our models. Give a run's model.keras.")
    return keras.saving.load_model(path, compile=False, safe_mode=True)
