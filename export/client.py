"""One interface to a model, whether it is on disk or behind a server."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import ArrayLike

import export
from export.client_transport import NotServed, Served, Transport
from export.versions import CARD, list_versions, resolve
from zoo.cards import Card
from zoo.errors import UserError
from zoo.model import as_request

if TYPE_CHECKING:
    from export.loading import ExportedModel

TIMEOUT = 30.0


def connect(
    model_dir: str | Path, server: str = "", *, timeout: float = TIMEOUT
) -> "ExportedModel | RemoteModel":
    """Returns a model with `card`, `path` and `serve`.

    Args:
        model_dir: `OUT/models/NAME`, or one of its versions. TF Serving hands out no model
            cards, so they are read here; with a server, the folder need hold nothing else.
        server: `http://HOST:PORT` or `https://...` for REST, `grpc://HOST:PORT` for gRPC, or
            empty to run the model in this process.
        timeout: Seconds to wait for each reply.
    """
    return RemoteModel(model_dir, server, timeout) if server else export.load(model_dir)


class RemoteModel:
    """A model behind a server. Use one in each thread.

    Each request names a version, so that it is never answered by one whose card the client has
    not seen. When the server moves to another version of `OUT/models/NAME` the client follows,
    unless the tensors of that version mean something else.

    Attributes:
        path: The folder of the version that answered last.
        card: That version's.
    """

    def __init__(self, model_dir: str | Path, server: str, timeout: float = TIMEOUT) -> None:
        folder = Path(model_dir).expanduser().absolute()
        follows = bool(list_versions(folder))
        if not follows and not resolve(folder).name.isdecimal():
            raise UserError(f"{folder} does not tell the served name. Give OUT/models/NAME.")
        self._base = folder if follows else folder.parent
        self._wanted = None if follows else int(folder.name)
        self._transport = _transport(server, self._base.name, timeout)
        self._served, self.path, self.card = self._look_up()

    def serve(self, **inputs: ArrayLike) -> dict[str, np.ndarray]:
        arrays = as_request(inputs, self._served.inputs)
        with contextlib.suppress(NotServed):
            return self._transport.predict(self._served, arrays)
        served, path, card = self._look_up()
        if changed := self.card.differences(card, *card.labels, "history_length"):
            raise UserError(
                f"The server has moved to version {served.version}, which differs in "
                f"{', '.join(changed)}. Connect again, and build the request from the new card."
            )
        self._served, self.path, self.card = served, path, card
        return self._transport.predict(served, arrays)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _look_up(self) -> tuple[Served, Path, Card]:
        served = self._transport.describe(self._wanted)
        path = self._base / str(served.version)
        if not (path / CARD).is_file():
            raise UserError(
                f"The server uses version {served.version}, whose card is not here. Copy it to "
                f"{path / CARD}."
            )
        return served, path, export.read_card(path)


def _transport(server: str, name: str, timeout: float) -> Transport:
    try:
        address = urlsplit(server)
        scheme, port = address.scheme if address.hostname else "", address.port
    except ValueError:
        scheme, port = "", None
    if scheme in ("http", "https"):
        from export.client_rest import RestTransport

        return RestTransport(server, name, timeout)
    if scheme == "grpc" and port:
        from export.client_grpc import GrpcTransport

        return GrpcTransport(server, name, timeout)
    raise UserError(f"`server` is {server!r}; write http://HOST:8501 or grpc://HOST:8500.")
