"""What an export must pass before it is published: it must run as C++ and TF Serving run it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tensorflow.core.framework import graph_pb2
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import op_def_registry

from export.session import SessionModel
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
    with contextlib.closing(SessionModel(folder)) as model:
        reply = model.run(example["inputs"])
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
