"""Runs `tools.serve` in the background, for a test or a script."""

import contextlib
import dataclasses
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from zoo.errors import UserError


@dataclasses.dataclass(frozen=True)
class Server:
    """`rest` and `grpc` are addresses for `export.client.connect`."""

    rest: str
    grpc: str
    process: subprocess.Popen[str]


@contextlib.contextmanager
def background_server(output_dir: str | Path, engine: str = "embedded") -> Iterator[Server]:
    """Serves an output folder on free ports. Yields once every model answers."""
    flags = [f"--output_dir={output_dir}", f"--engine={engine}", "--rest_port=0", "--grpc_port=0"]
    command = [sys.executable, "-m", "tools.serve", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = next((line for line in process.stdout or () if line.startswith("Ready: R")), "")
            if not ready:
                raise UserError("The server did not start. Its own message is above.")
            rest, grpc = (word for word in ready.split() if "://" in word)
            yield Server(rest, grpc, process)
        finally:
            process.terminate()
            process.communicate()
