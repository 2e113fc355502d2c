"""An export loaded as C++ and TF Serving load it: in a session, which enforces no shapes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike
from tensorflow.core.protobuf import saved_model_pb2

from export.versions import SIGNATURE


class SessionModel:
    """Runs `serving_default`, from any number of threads. `inputs` holds the type of each."""

    def __init__(self, folder: Path) -> None:
        saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
        self.meta_graph = saved.meta_graphs[0]
        signature = self.meta_graph.signature_def[SIGNATURE]
        self.inputs = {name: tf.as_dtype(info.dtype) for name, info in signature.inputs.items()}
        self.outputs = sorted(signature.outputs)
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        with self._session.graph.as_default():
            # Python refuses to feed an input a wrong shape, so these take any. Given the declared
            # shapes back, the optimiser would fold away the graph's own check, as it cannot in C++.
            self._feeds = {name: tf.compat.v1.placeholder(t) for name, t in self.inputs.items()}
            feeds = {info.name: self._feeds[name] for name, info in signature.inputs.items()}
            level = tf.get_logger().level
            tf.get_logger().setLevel("ERROR")  # The loader announces that it is deprecated.
            try:
                tf.compat.v1.saved_model.load(
                    self._session, ["serve"], str(folder), input_map=feeds
                )
            finally:
                tf.get_logger().setLevel(level)
        # Looking these up by name would add a fifth to each small request.
        tensor = self._session.graph.get_tensor_by_name
        self._fetches = [tensor(signature.outputs[name].name) for name in self.outputs]

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        """Returns the reply, or raises the graph's own `tf.errors.InvalidArgumentError`."""
        feeds = {feed: inputs[name] for name, feed in self._feeds.items()}
        return dict(zip(self.outputs, self._session.run(self._fetches, feeds), strict=True))

    def close(self) -> None:
        self._session.close()
