"""Serves the models of an output folder over REST and gRPC, until it is interrupted.

Each model is served in its promoted version, or in its newest if none was ever promoted. New
models, versions, promotions and rollbacks reach the running server within seconds.
"""

import contextlib
import dataclasses
import shlex
import signal
import socket
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from export import versions
from export.server_settings import write_settings
from tools.serving import tf_serving
from tools.serving.config import EVERY_INTERFACE, ServeConfig
from tools.serving.image import write_context
from trainers import cli
from zoo.errors import UserError

POLL_SECONDS = 1.0
_IDLE = {
    "binary": {"image"},
    "embedded": {"image", "batching", "start_timeout"},
    "none": {"image", "start_timeout"},
}


def main(config: ServeConfig) -> None:
    if config.dockerfile:
        idle = {"engine", "rest_port", "grpc_port", "host", "start_timeout"}
        cli.refuse_flags(idle, "--dockerfile serves nothing")
        context = shlex.quote(str(write_context(config)))
        print(f"Build the image with: docker build --tag commodity-zoo-models {context}")
        return
    cli.refuse_flags(_IDLE.get(config.engine, ()), f"--engine={config.engine} has no use for it")
    if config.engine in ("binary", "none") and config.host != EVERY_INTERFACE:
        cli.refuse_flags({"host"}, f"{tf_serving.BINARY} listens on every interface")
    models = versions.in_use(config.output_dir)
    settings = write_settings(config.output_dir)
    if config.engine == "none":
        command = shlex.join(tf_serving.binary_command(config, settings))
        print(f"Wrote {settings}. This serves it, on every interface:\n{command}")
        return
    config = _with_free_ports(dataclasses.replace(config, engine=tf_serving.choose_engine(config)))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        if config.engine == "embedded":
            cli.say("This is a development server, not TF Serving. It listens on loopback only.")
            from tools.serving import embedded

            with embedded.running(config, models) as update:
                _follow(config, models, update)
        else:
            with tf_serving.running(config, settings, models) as require_alive:
                _follow(config, models, lambda _: require_alive())
    cli.say("Stopped.")


def _with_free_ports(config: ServeConfig) -> ServeConfig:
    """Refuses a port that is taken, where another server would answer in place of this one."""
    with socket.socket() as rest, socket.socket() as grpc:
        for flag, probe in {"rest_port": rest, "grpc_port": grpc}.items():
            port = getattr(config, flag)
            # Without this, a port that was closed a moment ago would count as taken.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, port != 0)
            try:
                probe.bind((config.host, port))
            except OSError as error:
                raise UserError(
                    f"Cannot listen on {config.host}:{port}: {error.strerror}. Choose another "
                    f"--{flag} or --host."
                ) from None
        ports = rest.getsockname()[1], grpc.getsockname()[1]
    return dataclasses.replace(config, rest_port=ports[0], grpc_port=ports[1])


def _follow(
    config: ServeConfig, models: Mapping[str, Path], update: Callable[[Mapping[str, Path]], None]
) -> None:
    """Keeps the server in step with the output folder."""
    _list(models, {})
    print(f"Ready: REST at {config.url('http')} and gRPC at {config.url('grpc')}", flush=True)
    warned: list[str] = []
    while True:
        time.sleep(POLL_SECONDS)
        before, (models, faults) = models, _look(config.output_dir, models)
        cli.say(*(f"warning: {fault}" for fault in faults if fault not in warned))
        warned = faults
        _list(models, before)
        update(models)


def _look(output_dir: str, before: Mapping[str, Path]) -> tuple[Mapping[str, Path], list[str]]:
    """Returns the versions to serve. A model whose folder is damaged stays as it was."""
    models, faults = {}, []
    try:
        for base in versions.model_bases(output_dir):
            try:
                models[base.name] = versions.resolve(base)
            except UserError as error:
                faults.append(cli.describe(error))
                if base.name in before:
                    models[base.name] = before[base.name]
        if not faults:
            write_settings(output_dir)
    except (UserError, OSError) as error:
        return before, [cli.describe(error)]
    return models, faults


def _list(models: Mapping[str, Path], before: Mapping[str, Path]) -> None:
    for name, version in models.items():
        if version != before.get(name):
            print(f"{name}: version {version.name}", flush=True)


if __name__ == "__main__":
    cli.run(main, ServeConfig)
