"""TF Serving's gRPC API, on its makers' stubs. They import TensorFlow."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import grpc
import numpy as np
import tensorflow as tf
from tensorflow.core.framework import tensor_pb2, types_pb2
from tensorflow_serving.apis import get_model_metadata_pb2, predict_pb2
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from export.client_transport import Served, Transport, numpy_type
from export.versions import SIGNATURE

# A channel takes 4 MiB by default, which is under 9,000 paths. Prices never go by way of a proxy.
_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


class GrpcTransport(Transport):
    def __init__(self, server: str, name: str, timeout: float) -> None:
        super().__init__(server, name, timeout)
        self._channel = grpc.insecure_channel(f"dns:///{urlsplit(server).netloc}", _OPTIONS)
        self._stub = PredictionServiceStub(self._channel)

    def describe(self, version: int | None) -> Served:
        request = get_model_metadata_pb2.GetModelMetadataRequest(metadata_field=["signature_def"])
        reply = self._ask(self._stub.GetModelMetadata, request, version)
        signatures = get_model_metadata_pb2.SignatureDefMap()
        reply.metadata["signature_def"].Unpack(signatures)
        signature = signatures.signature_def[SIGNATURE]
        inputs, outputs = (
            {name: numpy_type(types_pb2.DataType.Name(info.dtype)) for name, info in side.items()}
            for side in (signature.inputs, signature.outputs)
        )
        return Served(reply.model_spec.version.value, inputs, outputs)

    def predict(self, served: Served, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        request = predict_pb2.PredictRequest()
        for name, array in inputs.items():
            # In place: make_tensor_proto would take a tenth of a small request's time.
            describe_tensor(request.inputs[name], array).tensor_content = array.tobytes()
        reply = self._ask(self._stub.Predict, request, served.version)
        return {name: _to_array(tensor) for name, tensor in reply.outputs.items()}

    def close(self) -> None:
        self._channel.close()

    def _ask(self, method: Callable[..., Any], request: Any, version: int | None) -> Any:
        request.model_spec.name = self.name
        if version is not None:
            request.model_spec.version.value = version
        try:
            return method(request, timeout=self.timeout)
        except grpc.RpcError as error:
            match error.code():
                case grpc.StatusCode.NOT_FOUND:
                    raise self.not_served(version) from None
                case grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise self.timed_out() from None
                case grpc.StatusCode.UNAVAILABLE:
                    raise self.unreachable() from None
            raise self.refused(error.details()) from None


def describe_tensor(tensor: tensor_pb2.TensorProto, array: np.ndarray) -> tensor_pb2.TensorProto:
    """Gives an empty tensor the type and shape of `array`, and returns it."""
    tensor.dtype = tf.as_dtype(array.dtype).as_datatype_enum
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    return tensor


def _to_array(tensor: tensor_pb2.TensorProto) -> np.ndarray:
    if not tensor.float_val:
        return tf.make_ndarray(tensor)
    # make_ndarray would visit each of millions of floats in Python.
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    return np.array(tensor.float_val, np.float32).reshape(shape)
