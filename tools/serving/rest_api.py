"""TF Serving's REST API for the embedded server: predict, status and metadata."""

import contextlib
import json
import re
from typing import Any

import numpy as np
import orjson
import tensorflow as tf
from google.protobuf import json_format
from google.protobuf.message import Message
from grpc import StatusCode
from tensorflow_serving.apis.model_pb2 import ModelSpec

from tools.serving.repository import Refusal, Repository

_MODEL = r"/v1/models/(?P<name>[^/:]+)(/versions/(?P<version>\d{1,18})|/labels/(?P<label>[^/:]+))?"
_ROUTES = {
    "POST": re.compile(_MODEL + "(?P<action>:predict)", re.IGNORECASE),
    "GET": re.compile(_MODEL + "(?P<action>/metadata)?", re.IGNORECASE),
}
_HTTP_CODES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
}


def respond(repository: Repository, method: str, path: str, body: bytes) -> tuple[int, bytes]:
    """Returns the HTTP status and the JSON of the reply."""
    try:
        reply = _route(repository, method, path, body)
    except Refusal as refusal:
        return _HTTP_CODES.get(refusal.code, 500), json.dumps({"error": str(refusal)}).encode()
    # orjson writes float32 arrays directly, in the fewest digits that read back exactly.
    return 200, orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)


def _route(repository: Repository, method: str, path: str, body: bytes) -> dict[str, Any]:
    route = _ROUTES[method].fullmatch(path) if method in _ROUTES else None
    if route is None:
        raise Refusal(f"Malformed request: {method} {path}")
    version = {"value": int(route["version"])} if route["version"] else None
    spec = ModelSpec(name=route["name"], version=version, version_label=route["label"])
    if method == "POST":
        return _predict(repository, spec, body)
    if not route["action"]:
        return _as_json(repository.status(spec))
    servable = repository.find(spec)
    signatures = {"signature_def": _as_json(servable.signatures())}
    return {"model_spec": _as_json(servable.spec), "metadata": signatures}


def _as_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def _predict(repository: Repository, spec: ModelSpec, body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(body)  # Unlike orjson it reads NaN, as TF Serving does.
    except (ValueError, RecursionError) as error:
        raise Refusal(f"JSON Parse error: {error}") from None
    if not isinstance(request, dict):
        raise Refusal("The JSON value is not an object")
    servable = repository.find(spec)
    servable.require_signature(request.get("signature_name", ""), StatusCode.INVALID_ARGUMENT)
    types = servable.model.inputs
    columns = _columns(request, set(types))
    outputs = servable.run({name: _array(name, columns[name], types[name]) for name in types})
    if len(outputs) == 1:  # A lone output loses its name.
        return {"outputs" if "inputs" in request else "predictions": outputs.popitem()[1]}
    if "inputs" in request:
        return {"outputs": outputs}
    rows = zip(*outputs.values(), strict=True)
    return {"predictions": [dict(zip(outputs, row, strict=True)) for row in rows]}


def _columns(request: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """Returns each input's nested lists, from a request by columns or by rows."""
    match request:
        case {"inputs": _, "instances": _}:
            raise Refusal("Expecting only one of 'inputs' or 'instances' keys to exist")
        case {"inputs": dict(columns)}:
            if missing := names - columns.keys():
                raise Refusal(f"Missing named input: {min(missing)} in 'inputs' object.")
            return columns
        case {"instances": [_, *_] as rows} if all(
            isinstance(row, dict) and row.keys() == names for row in rows
        ):
            return {name: [row[name] for row in rows] for name in names}
        case {"inputs": _} | {"instances": _}:
            raise Refusal(
                "'inputs' must be an object, or 'instances' a list of objects, whose keys must be "
                f"equal to: {','.join(sorted(names))}"
            )
    raise Refusal("Missing 'inputs' or 'instances' key")


def _array(name: str, value: Any, kind: tf.DType) -> np.ndarray:
    allowed = {int, float} if kind.is_floating else {int}
    with contextlib.suppress(ValueError, OverflowError), np.errstate(over="ignore"):
        # As objects, so that text, booleans and ragged rows are seen and not converted.
        cells = np.array(value, dtype=object)
        if set(map(type, cells.ravel())) <= allowed:
            return cells.astype(kind.as_numpy_dtype)
    raise Refusal(f"{name} is ragged, or holds a value that is not of expected type: {kind.name}")
