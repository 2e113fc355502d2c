"""What an export must pass before it is published: it must run as C++ and TF Serving run it."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike
from tensorflow.core.framework import graph_pb2
from tensorflow.core.protobuf import config_pb2, saved_model_pb2
from tensorflow.python.framework import op_def_registry

from export.versions import EXAMPLE
from zoo.errors import UserError
from zoo.files import read_json

TOLERANCE = 1e-5
_RANDOM_WORDS = ("Random", "Multinomial", "TruncatedNormal", "Stateful", "Rng")


def check_export(folder: Path) -> None:
    """Refuses a graph that a server could not run, or that does not reproduce its example."""
    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    if faults := sorted(set(unservable_ops(saved.meta_graphs[0].graph_def))):
        raise UserError(f"The model was not exported: TF Serving cannot run {', '.join(faults)}.")
    example = read_json(folder / EXAMPLE)
    with session_signature(folder) as answer:
        reply = answer(example["inputs"])
    for name, expected in example["outputs"].items():
        if not np.allclose(reply[name], expected, rtol=TOLERANCE, atol=TOLERANCE):
            raise UserError(f"The model was not exported: its {name} differs outside Python.")


def unservable_ops(graph: graph_pb2.GraphDef) -> Iterator[str]:
    """Names what needs XLA, Python or a GPU, and what would answer one request in two ways."""
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    for item in (*functions, *nodes):
        if "_XlaMustCompile" in item.attr and item.attr["_XlaMustCompile"].b:
            yield "a function compiled with XLA"
    for op in {node.op for node in nodes}:
        if op.startswith(("Xla", "_Xla", "Cudnn")) or "PyFunc" in op:
            yield op
        elif any(word in op for word in _RANDOM_WORDS) and not op.endswith("PartitionedCall"):
            definition = op_def_registry.get(op)
            if definition is not None and definition.is_stateful:
                yield op


@contextlib.contextmanager
def session_signature(
    folder: Path,
) -> Iterator[Callable[[Mapping[str, ArrayLike]], dict[str, np.ndarray]]]:
    """Loads an export into a session, which, as in C++, enforces no shapes of its own."""
    level = tf.get_logger().level
    tf.get_logger().setLevel("ERROR")  # The loader announces that it is deprecated.
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        try:
            meta_graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        finally:
            tf.get_logger().setLevel(level)
        signature = meta_graph.signature_def["serving_default"]
        # Session.run would refuse a wrong shape in Python, before the graph saw it.
        run = session._make_callable_from_options(
            config_pb2.CallableOptions(
                feed=[signature.inputs[name].name for name in sorted(signature.inputs)],
                fetch=[signature.outputs[name].name for name in sorted(signature.outputs)],
            )
        )

        def answer(inputs: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
            feeds = [
                np.asarray(inputs[name], tf.as_dtype(signature.inputs[name].dtype).as_numpy_dtype)
                for name in sorted(signature.inputs)
            ]
            return dict(zip(sorted(signature.outputs), run(*feeds), strict=True))

        yield answer
