"""The embedded server's models: one version of each, replaced without a failed request."""

import dataclasses
import gc
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from grpc import StatusCode
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2
from tensorflow_serving.apis.get_model_status_pb2 import ModelVersionStatus as Status
from tensorflow_serving.apis.model_pb2 import ModelSpec

from export.session import SessionModel
from export.versions import SIGNATURE
from export.warmup import read_warmup

MAX_REQUEST_BYTES = 128 * 2**20


class Refusal(Exception):
    """A request's failure, with the code that TF Serving gives it."""

    def __init__(self, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        # TF Serving cuts its gRPC messages here too; a longer one would not fit in the trailers.
        super().__init__(message[:1024])
        self.code = code


@dataclasses.dataclass(frozen=True)
class Servable:
    spec: ModelSpec
    model: SessionModel

    def require_signature(self, name: str, code: StatusCode) -> None:
        if name not in ("", SIGNATURE):
            raise Refusal(f'Serving signature key "{name}" not found.', code)

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        try:
            return self.model.run(inputs)
        except tf.errors.OpError as error:
            code = next(code for code in StatusCode if code.value[0] == error.error_code)
            raise Refusal(error.message, code) from None

    def signatures(self) -> get_model_metadata_pb2.SignatureDefMap:
        signatures = dict(self.model.meta_graph.signature_def)
        return get_model_metadata_pb2.SignatureDefMap(signature_def=signatures)


class Repository:
    """One thread calls `sync`, and any number read. Readers see whole dictionaries, old or new."""

    def __init__(self) -> None:
        self._serving: dict[str, Servable] = {}
        self._states: dict[tuple[str, int], Status] = {}
        self._tried: dict[str, Path] = {}

    def sync(self, wanted: Mapping[str, Path]) -> list[str]:
        """Loads the versions that are new. Returns a line on each that failed to load."""
        if wanted == self._tried:
            return []
        faults = []
        for name, folder in wanted.items():
            if folder != self._tried.get(name) and (fault := self._load(name, folder)):
                faults.append(f"{folder} cannot be loaded ({fault}). Restore it, or roll back.")
        for name in self._serving.keys() - wanted.keys():
            self._replace(name, None)
        self._tried = dict(wanted)
        # A graph is full of cycles. A session that still has a request keeps itself alive.
        gc.collect()
        return faults

    def find(self, spec: ModelSpec) -> Servable:
        if spec.WhichOneof("version_choice") == "version_label":
            raise Refusal(f"Unrecognized servable version label: {spec.version_label}")
        if not spec.name:
            raise Refusal("ModelSpec has no name specified.")
        servable, is_specific = self._serving.get(spec.name), spec.HasField("version")
        if servable and (not is_specific or spec.version == servable.spec.version):
            return servable
        version = spec.version.value
        asked = f"Specific({spec.name}, {version})" if is_specific else f"Latest({spec.name})"
        raise Refusal(f"Servable not found for request: {asked}", StatusCode.NOT_FOUND)

    def status(self, spec: ModelSpec) -> get_model_status_pb2.GetModelStatusResponse:
        is_specific = spec.HasField("version")
        found = [
            status
            for (name, version), status in sorted(self._states.items(), reverse=True)
            if name == spec.name and (not is_specific or version == spec.version.value)
        ]
        if not found:
            which = f"version {spec.version.value}" if is_specific else "any versions"
            raise Refusal(f"Could not find {which} of model {spec.name}", StatusCode.NOT_FOUND)
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=found)

    def _load(self, name: str, folder: Path) -> str:
        spec = ModelSpec(name=name, version={"value": int(folder.name)})
        if name in self._serving and self._serving[name].spec == spec:
            return ""  # A rollback from a version that never loaded.
        self._record(spec, Status.LOADING)
        try:
            model = SessionModel(folder)
            for request in read_warmup(folder):
                model.run({key: tf.make_ndarray(value) for key, value in request.inputs.items()})
        except Exception as error:  # Damaged files raise many kinds, and the server must live.
            fault = str(error).strip().partition("\n")[0] or type(error).__name__
            self._record(spec, Status.END, error_code="UNKNOWN", error_message=fault)
            return fault
        self._replace(name, Servable(spec, model))
        return ""

    def _replace(self, name: str, new: Servable | None) -> None:
        old = self._serving.get(name)
        if new:
            self._serving[name] = new
            self._record(new.spec, Status.AVAILABLE)
        else:
            del self._serving[name]
        if old:
            self._record(old.spec, Status.END)

    def _record(self, spec: ModelSpec, state: int, **health: str) -> None:
        status = Status(version=spec.version.value, state=state, status=health)
        self._states = {**self._states, (spec.name, spec.version.value): status}
