"""An export loaded as C++ and TF Serving load it: in a session, which enforces no shapes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike
from tensorflow.core.protobuf import config_pb2

from export.versions import SIGNATURE


class SessionModel:
    """Runs `serving_default`, from any number of threads. `inputs` holds the type of each."""

    def __init__(self, folder: Path) -> None:
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        level = tf.get_logger().level
        tf.get_logger().setLevel("ERROR")  # The loader announces that it is deprecated.
        try:
            with self._session.graph.as_default():
                meta_graph = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
        finally:
            tf.get_logger().setLevel(level)
        self.signatures = dict(meta_graph.signature_def)
        signature = self.signatures[SIGNATURE]
        self.inputs = {name: tf.as_dtype(info.dtype) for name, info in signature.inputs.items()}
        self.outputs = sorted(signature.outputs)
        # Session.run would refuse a wrong shape in Python, before the graph saw it.
        self._call = self._session._make_callable_from_options(
            config_pb2.CallableOptions(
                feed=[signature.inputs[name].name for name in self.inputs],
                fetch=[signature.outputs[name].name for name in self.outputs],
            )
        )

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        """Returns the reply, or raises the graph's own `tf.errors.InvalidArgumentError`."""
        feeds = [
            np.asarray(inputs[name], kind.as_numpy_dtype) for name, kind in self.inputs.items()
        ]
        return dict(zip(self.outputs, self._call(*feeds), strict=True))

    def close(self) -> None:
        self._session.close()
