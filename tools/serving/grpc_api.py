"""TF Serving's gRPC services for the embedded server: Predict, status and metadata."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow.core.framework import types_pb2
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from export.client_grpc import describe_tensor
from export.versions import SIGNATURE
from tools.serving.repository import MAX_REQUEST_BYTES, Refusal, Repository

_METADATA = "signature_def"
_FLOAT_VAL_TAG = bytes([TensorProto.FLOAT_VAL_FIELD_NUMBER << 3 | 2])


class Services(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def add_to(self, server: grpc.Server) -> None:
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(self, server)
        model_service_pb2_grpc.add_ModelServiceServicer_to_server(self, server)

    def Predict(self, request: Any, context: grpc.ServicerContext) -> Any:
        with _answering(request, context):
            servable = self._repository.find(request.model_spec)
            signature = request.model_spec.signature_name
            servable.require_signature(signature, grpc.StatusCode.FAILED_PRECONDITION)
            types, sent = servable.model.inputs, set(request.inputs)
            if sent != set(types):
                raise Refusal(
                    f"inputs do not match signature. Sent extra: {sorted(sent - set(types))}. "
                    f"Missing but required: {sorted(set(types) - sent)}."
                )
            names = list(request.output_filter) or servable.model.outputs
            if len(set(names) & set(servable.model.outputs)) != len(names):
                raise Refusal(f"output tensor alias not found in signature, or repeated: {names}")
            inputs = {name: _array(name, request.inputs[name], types[name]) for name in types}
            outputs = servable.run(inputs)
            reply = predict_pb2.PredictResponse(model_spec=servable.spec)
            reply.model_spec.signature_name = SIGNATURE
            for name in names:
                _fill(reply.outputs[name], outputs[name])
            return reply

    def GetModelMetadata(self, request: Any, context: grpc.ServicerContext) -> Any:
        with _answering(request, context):
            if set(request.metadata_field) != {_METADATA}:
                raise Refusal(f"GetModelMetadataRequest must have metadata_field {_METADATA}")
            servable = self._repository.find(request.model_spec)
            reply = get_model_metadata_pb2.GetModelMetadataResponse(model_spec=servable.spec)
            reply.metadata[_METADATA].Pack(servable.signatures())
            return reply

    def GetModelStatus(self, request: Any, context: grpc.ServicerContext) -> Any:
        with _answering(request, context):
            return self._repository.status(request.model_spec)


@contextlib.contextmanager
def _answering(request: Any, context: grpc.ServicerContext) -> Iterator[None]:
    try:
        if not request.HasField("model_spec"):
            raise Refusal("Missing ModelSpec")
        yield
    except Refusal as refusal:
        context.abort(refusal.code, str(refusal))


def _array(name: str, tensor: TensorProto, kind: tf.DType) -> np.ndarray:
    if tensor.dtype != kind.as_datatype_enum:
        expected = types_pb2.DataType.Name(kind.as_datatype_enum)
        raise Refusal(f"Expects {name} to be {expected}, but another type is provided")
    # One value may stand for a whole tensor, so a short message can ask for any amount of memory.
    sizes = [dimension.size for dimension in tensor.tensor_shape.dim]
    if min(sizes, default=0) >= 0 and math.prod(sizes) * kind.size <= MAX_REQUEST_BYTES:
        with contextlib.suppress(ValueError):
            return tf.make_ndarray(tensor)
    raise Refusal(f"tensor parsing error: {name} is too large, or does not fit its shape")


def _fill(tensor: TensorProto, array: np.ndarray) -> None:
    """Uses the typed fields, as TF Serving does: its clients read `float_val`."""
    describe_tensor(tensor, array)
    if array.dtype == np.float32:
        # On the wire, packed floats are laid out as bytes are, so only the field's tag differs.
        # That is one copy, where `extend` would visit each value.
        as_bytes = TensorProto(tensor_content=array.tobytes()).SerializeToString()
        tensor.MergeFromString(_FLOAT_VAL_TAG + memoryview(as_bytes)[1:])
    else:
        tensor.int_val.extend(array.ravel())
