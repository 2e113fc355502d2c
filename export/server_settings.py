"""TF Serving's own settings: which versions it serves, and how it batches requests."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from export import versions
from zoo.files import write_text
from zoo.limits import MAX_BATCH

SETTINGS = "serving"
MODELS_CONFIG = "models.config"
BATCHING_CONFIG = "batching.config"
MODEL_BATCHING = "batching_params.pbtxt"

# TF Serving refuses a request with more rows than max_batch_size. With no time-out, a request
# never waits for company: a batch forms only while all threads are busy.
_MODEL_BATCHING = f"""\
max_batch_size {{ value: {MAX_BATCH} }}
batch_timeout_micros {{ value: 0 }}
max_enqueued_batches {{ value: 100 }}
"""
# The threads are shared by all models, and default to one a core.
_SHARED_BATCHING = 'thread_pool_name { value: "batch_threads" }\n'


def models_config(models: Iterable[tuple[Path | PurePosixPath, int | None]]) -> str:
    """Takes each base path with the version to serve, or `None` to follow the newest."""
    config = ModelServerConfig()
    for base, version in models:
        entry = config.model_config_list.config.add(
            name=base.name, base_path=str(base), model_platform="tensorflow"
        )
        if version is not None:
            entry.model_version_policy.specific.versions.append(version)
    return text_format.MessageToString(config)


def write_settings(output_dir: str | Path) -> Path:
    """Brings `OUT/serving` up to date with the models and their promotions, and returns it."""
    bases = versions.model_bases(output_dir)
    folder = bases[0].parents[1] / SETTINGS
    config = models_config((base, versions.promoted_version(base)) for base in bases)
    write_folder(folder, config)
    return folder


def write_folder(folder: Path, config: str) -> None:
    for name, text in {MODELS_CONFIG: config, BATCHING_CONFIG: _SHARED_BATCHING}.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != text.encode():
            write_text(path, text)


def write_batching(folder: Path, kind: str) -> None:
    """Lets a server batch this export. A generator's scalar inputs rule that out."""
    if kind != "generator":
        write_text(folder / MODEL_BATCHING, _MODEL_BATCHING)
