"""TF Serving's REST API. It needs no TensorFlow."""

import os
from urllib.parse import quote

import numpy as np
import orjson
import requests

from export.client_transport import Served, Transport, numpy_type
from export.versions import SIGNATURE
from zoo.errors import UserError

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]"))


class RestTransport(Transport):
    def __init__(self, server: str, name: str, timeout: float) -> None:
        super().__init__(server, name, timeout)
        self._session = requests.Session()
        # Prices go to the server that was named, and never by way of a proxy.
        self._session.trust_env = False
        self._session.verify = os.environ.get("REQUESTS_CA_BUNDLE", True)

    def describe(self, version: int | None) -> Served:
        text = self._ask(version, "/metadata")
        try:
            reply = orjson.loads(text)
            signature = reply["metadata"]["signature_def"]["signature_def"][SIGNATURE]
            inputs, outputs = (
                {name: numpy_type(info["dtype"]) for name, info in signature[side].items()}
                for side in ("inputs", "outputs")
            )
            return Served(int(reply["model_spec"]["version"]), inputs, outputs)
        except (KeyError, TypeError, ValueError):
            raise self.unreachable() from None

    def predict(self, served: Served, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        for name, array in inputs.items():
            if not np.isfinite(array).all():  # JSON has no such numbers.
                raise UserError(f"{name} must hold finite numbers only.")
        plain = {name: np.array(array, order="C")[()] for name, array in inputs.items()}
        body = orjson.dumps({"inputs": plain}, option=orjson.OPT_SERIALIZE_NUMPY)
        text = self._ask(served.version, ":predict", body)
        if len(served.outputs) == 1:  # A lone output comes without its name.
            return {name: _lone_array(text, kind) for name, kind in served.outputs.items()}
        outputs = orjson.loads(text)["outputs"]
        return {name: np.array(outputs[name], kind) for name, kind in served.outputs.items()}

    def close(self) -> None:
        self._session.close()

    def _ask(self, version: int | None, action: str, body: bytes | None = None) -> bytes:
        which = "" if version is None else f"/versions/{version}"
        url = f"{self.server.rstrip('/')}/v1/models/{quote(self.name)}{which}{action}"
        try:
            response = self._session.request(
                "POST" if body else "GET",
                url,
                data=body,
                headers={"Content-Type": "application/json", "Accept-Encoding": "identity"},
                timeout=self.timeout,
                allow_redirects=False,
                stream=True,
            )
            text = b"".join(response.iter_content(2**20))
        except requests.ReadTimeout:
            raise self.timed_out() from None
        except requests.RequestException:
            raise self.unreachable() from None
        if response.status_code == 200:
            return text
        try:
            message = str(orjson.loads(text)["error"])
        except (KeyError, TypeError, ValueError):
            raise self.unreachable() from None
        raise self.not_served(version) if response.status_code == 404 else self.refused(message)


def _lone_array(text: bytes, kind: np.dtype) -> np.ndarray:
    """Reads the one array in a reply as a flat list, and its shape from the brackets.

    Nested, 10,000 paths are 320,000 lists, and Python spends most of its time collecting them.

    >>> _lone_array(b'{"outputs": [[[1, 2, 3],\\n [4, 5, 6]]]}', np.dtype(int)).tolist()
    [[[1, 2, 3], [4, 5, 6]]]
    """
    nested = text[text.index(b"[") : text.rindex(b"]") + 1]
    opens = np.frombuffer(nested.translate(None, _NOT_BRACKETS), np.uint8) == ord("[")
    lists_by_depth = np.bincount(np.where(opens, 1, -1).cumsum()[opens])[1:]
    values = np.array(orjson.loads(b"[%b]" % nested.translate(None, b"[]")), kind)
    return values.reshape(*lists_by_depth[1:] // lists_by_depth[:-1], -1)
