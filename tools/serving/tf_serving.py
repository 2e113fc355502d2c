"""Starts and stops TF Serving, from its binary or its image."""

import contextlib
import csv
import io
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath

from export.client_transport import NotServed, ServerUnavailable
from export.server_settings import BATCHING_CONFIG, MODELS_CONFIG
from tools.serving.config import EVERY_INTERFACE, ServeConfig
from trainers.cli import say
from zoo.errors import UserError

BINARY = "tensorflow_model_server"
CONTAINER_GRPC, CONTAINER_REST = 8500, 8501
_OPEN = f"{BINARY} cannot keep to one address: it listens on every interface, unauthenticated."
_PATIENCE = 15


def choose_engine(config: ServeConfig) -> str:
    """Settles `auto`, and refuses an engine that is not here."""
    has_binary = shutil.which(BINARY) is not None
    if config.engine == "binary" and not has_binary:
        raise UserError(f"{BINARY} is not on the PATH. Install it, or use --engine=embedded.")
    if config.engine == "docker" and not _docker_runs():
        raise UserError("Docker is not running here. Start it, or use --engine=embedded.")
    if config.engine != "auto":
        return config.engine
    if has_binary and config.host == EVERY_INTERFACE:
        return "binary"
    if _docker_runs():
        return "docker"
    if has_binary:
        raise UserError(f"{_OPEN} Accept that with --engine=binary, or use --engine=embedded.")
    raise UserError(
        f"TF Serving needs Docker running, or {BINARY} on the PATH. Without them, use "
        "--engine=embedded, a development server."
    )


def server_flags(
    settings: PurePath, *, grpc_port: int, rest_port: int, batching: bool
) -> list[str]:
    batch_flags = [
        "--enable_batching",
        "--enable_per_model_batching_parameters",
        f"--batching_parameters_file={settings / BATCHING_CONFIG}",
    ]
    return [
        f"--port={grpc_port}",
        f"--rest_api_port={rest_port}",
        f"--model_config_file={settings / MODELS_CONFIG}",
        # This is how a promotion, a rollback or a new model reaches the running server.
        "--model_config_file_poll_wait_seconds=1",
        # A damaged model would otherwise hold up the start for five minutes.
        "--max_num_load_retries=0",
        *(batch_flags if batching else []),
    ]


def binary_command(config: ServeConfig, settings: Path) -> list[str]:
    ports = {"grpc_port": config.grpc_port, "rest_port": config.rest_port}
    return [BINARY, *server_flags(settings, **ports, batching=config.batching)]


def docker_command(config: ServeConfig, settings: Path, container: str) -> list[str]:
    ports = {"grpc_port": CONTAINER_GRPC, "rest_port": CONTAINER_REST}
    return [
        *("docker", "run", "--rm", "--init", f"--name={container}"),
        f"--publish={config.host}:{config.grpc_port}:{CONTAINER_GRPC}",
        f"--publish={config.host}:{config.rest_port}:{CONTAINER_REST}",
        # Folders, since a mounted file would not see its replacement; and at their own paths, so
        # that one models.config holds inside and outside.
        *(_mount(folder) for folder in (settings.with_name("models"), settings)),
        f"--entrypoint={BINARY}",
        config.image,
        *server_flags(settings, **ports, batching=config.batching),
    ]


@contextlib.contextmanager
def running(
    config: ServeConfig, settings: Path, models: Mapping[str, Path]
) -> Iterator[Callable[[], None]]:
    """Yields once every model answers, with a function that raises if the server has stopped."""
    with contextlib.ExitStack() as stack:
        if config.engine == "docker":
            container = f"commodity-zoo-{uuid.uuid4().hex[:12]}"
            command = docker_command(config, settings, container)
            # A container outlives a client that had to be killed.
            stack.callback(_docker, "rm", "--force", container)
        else:
            command = binary_command(config, settings)
            say(f"warning: {_OPEN} Keep both ports behind a firewall.")
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        stack.callback(_stop, process)

        def require_alive() -> None:
            if (code := process.poll()) is not None:
                raise UserError(f"TF Serving stopped with exit code {code}. Its log is above.")

        deadline = time.monotonic() + config.start_timeout
        for name in models:
            while not _answers(config, name):
                require_alive()
                if time.monotonic() > deadline:
                    raise UserError(
                        f"TF Serving has not loaded {name!r} after {config.start_timeout:g} s. "
                        "See its log above, or raise --start_timeout."
                    )
                time.sleep(0.2)
        yield require_alive


def _answers(config: ServeConfig, name: str) -> bool:
    from export.client_rest import RestTransport

    with contextlib.closing(RestTransport(config.url("http"), name, timeout=2)) as transport:
        try:
            transport.describe(None)
        except (NotServed, ServerUnavailable):
            return False
    return True


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(_PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _docker_runs() -> bool:
    return shutil.which("docker") is not None and _docker("info")


def _docker(*arguments: str) -> bool:
    try:
        done = subprocess.run(["docker", *arguments], capture_output=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def _mount(folder: Path) -> str:
    # Docker reads this value as CSV, so a comma in a path needs quotes.
    fields = io.StringIO()
    csv.writer(fields).writerow(["type=bind", f"source={folder}", f"target={folder}", "readonly"])
    return f"--mount={fields.getvalue().rstrip()}"
