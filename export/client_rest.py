"""TF Serving's REST API. It needs no TensorFlow."""

import json
import os
from typing import Any
from urllib.parse import quote

import numpy as np
import orjson
import requests

from export.client_transport import Served, Transport, numpy_type
from export.versions import SIGNATURE


class RestTransport(Transport):
    def __init__(self, server: str, name: str, timeout: float) -> None:
        super().__init__(server, name, timeout)
        self._session = requests.Session()
        # Prices go to the server that was named, and never by way of a proxy.
        self._session.trust_env = False
        self._session.verify = os.environ.get("REQUESTS_CA_BUNDLE", True)

    def describe(self, version: int | None) -> Served:
        reply = self._ask(version, "/metadata")
        try:
            signature = reply["metadata"]["signature_def"]["signature_def"][SIGNATURE]
            inputs, outputs = (
                {name: numpy_type(info["dtype"]) for name, info in signature[side].items()}
                for side in ("inputs", "outputs")
            )
            return Served(int(reply["model_spec"]["version"]), inputs, outputs)
        except (KeyError, TypeError):
            raise self.unreachable() from None

    def predict(self, served: Served, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        # Unlike orjson, json writes NaN as TF Serving reads it, so the model can say what is wrong.
        body = json.dumps({"inputs": inputs}, default=np.ndarray.tolist).encode()
        outputs = self._ask(served.version, ":predict", body)["outputs"]
        if len(served.outputs) == 1:  # A lone output comes without its name.
            outputs = dict.fromkeys(served.outputs, outputs)
        return {name: np.array(outputs[name], kind) for name, kind in served.outputs.items()}

    def close(self) -> None:
        self._session.close()

    def _ask(self, version: int | None, action: str, body: bytes | None = None) -> Any:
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
            reply = orjson.loads(b"".join(response.iter_content(2**20)))
        except requests.ReadTimeout:
            raise self.timed_out() from None
        except (requests.RequestException, orjson.JSONDecodeError):
            raise self.unreachable() from None
        if response.status_code == 404:
            raise self.not_served(version)
        if response.status_code != 200:
            raise self.refused(str(reply.get("error", reply) if type(reply) is dict else reply))
        return reply
