"""Writes a model as a checked SavedModel with its card, example and warm-up record."""

import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from export import versions
from export.card import FORMAT_VERSION, package_versions
from export.checks import check_export
from export.gate import check_answers
from export.server_settings import write_batching
from export.warmup import write_warmup
from zoo.errors import TrainingDiverged
from zoo.files import write_json
from zoo.signature import ServedModel, Tensors


def write_export(model: ServedModel, folder: Path, facts: dict[str, Any]) -> None:
    """Writes one version into `folder` and checks it. The caller moves it into place."""
    specs = model.input_specs()
    inputs = {
        name: np.asarray(value, specs[name].dtype.as_numpy_dtype)
        for name, value in model.example_inputs().items()
    }
    outputs = model.serve(**inputs)
    if not all(np.isfinite(value).all() for value in outputs.values()):
        raise TrainingDiverged("The model's replies are not finite, so it was not exported.")

    def serving_default(*tensors: tf.Tensor) -> Tensors:
        return model.respond(**dict(zip(specs, tensors, strict=True)))

    signature = [tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs.items()]
    archive = keras.export.ExportArchive()
    archive.track(model)
    endpoint = tf.function(serving_default, input_signature=signature, autograph=False)
    archive.add_endpoint(versions.SIGNATURE, endpoint)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    archive.write_out(str(folder), options=options, verbose=False)

    card = {"format_version": FORMAT_VERSION, **model.card, "scores": {}, **facts}
    write_json(folder / versions.CARD, {**card, "versions": package_versions()})
    write_json(folder / versions.EXAMPLE, {"inputs": inputs, "outputs": outputs}, indent=None)
    write_warmup(folder, inputs)
    write_batching(folder, model.kind)
    check_export(folder)


def publish(model: ServedModel, base: Path, facts: dict[str, Any]) -> Path:
    check_answers(model, model.training_data)
    base.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=base.parent, prefix=".export-") as scratch:
        staged = Path(scratch) / "export"
        write_export(model, staged, facts)
        with versions.lock(base):
            return staged.rename(base / str(versions.next_version(base)))
