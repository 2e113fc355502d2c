"""The request that TF Serving replays before it lets a new version answer."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

from export.versions import EXTRAS, SIGNATURE

WARMUP = EXTRAS / "tf_serving_warmup_requests"


def write_warmup(folder: Path, inputs: dict[str, np.ndarray]) -> None:
    record = prediction_log_pb2.PredictionLog()
    request = record.predict_log.request
    request.model_spec.signature_name = SIGNATURE
    for name, value in inputs.items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
    with tf.io.TFRecordWriter(str(folder / WARMUP)) as writer:
        writer.write(record.SerializeToString(deterministic=True))


def read_warmup(folder: Path) -> list[predict_pb2.PredictRequest]:
    """Returns the requests to replay. Another maker's export may have none."""
    path = folder / WARMUP
    records = tf.data.TFRecordDataset([str(path)]).as_numpy_iterator() if path.exists() else ()
    return [prediction_log_pb2.PredictionLog.FromString(r).predict_log.request for r in records]
