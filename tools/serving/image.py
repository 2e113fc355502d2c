"""A Docker build context with the versions in use baked in."""

import json
import shutil
from pathlib import Path, PurePosixPath

from export import versions
from export.server_settings import SETTINGS, models_config, write_folder
from tools.serving.config import ServeConfig
from tools.serving.tf_serving import BINARY, CONTAINER_GRPC, CONTAINER_REST, server_flags
from zoo.errors import UserError
from zoo.files import write_text


def write_context(config: ServeConfig) -> Path:
    """Copies one version of each model, and nothing else of the output folder."""
    models = versions.in_use(config.output_dir)
    context = Path(config.dockerfile).expanduser().absolute()
    if context.exists() and any(context.iterdir()):
        raise UserError(f"{context} is not empty. Give --dockerfile a new folder.")
    for name, version in models.items():
        shutil.copytree(version, context / "models" / name / version.name)
    pinned = [(PurePosixPath("/models", name), int(path.name)) for name, path in models.items()]
    write_folder(context / SETTINGS, models_config(pinned))
    flags = server_flags(
        PurePosixPath("/", SETTINGS),
        grpc_port=CONTAINER_GRPC,
        rest_port=CONTAINER_REST,
        batching=config.batching,
    )
    # Files in an image never change, so there is nothing to poll.
    command = [BINARY, *(flag for flag in flags if "poll_wait" not in flag)]
    lines = [
        f"FROM {config.image}",
        "COPY --chown=65534:65534 models /models",
        f"COPY --chown=65534:65534 {SETTINGS} /{SETTINGS}",
        "USER 65534:65534",
        f"EXPOSE {CONTAINER_GRPC} {CONTAINER_REST}",
        f"ENTRYPOINT {json.dumps(command)}",
    ]
    write_text(context / "Dockerfile", "\n".join(lines) + "\n")
    return context
