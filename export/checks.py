"""What an export must pass before it is published: it must run as C++ and TF Serving run it."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tensorflow.core.framework import graph_pb2

from export.session import SessionModel
from export.versions import EXAMPLE
from zoo.errors import UserError
from zoo.files import read_json

TOLERANCE = 1e-5
# Ops of XLA, a GPU or Python, and those that draw numbers from a state of their own.
_UNSERVABLE = re.compile(
    r"_?Xla|Cudnn|.*PyFunc|(?!Stateless|.*PartitionedCall)"
    r".*(Random|Multinomial|TruncatedNormal|Stateful|Rng)"
)


def check_export(folder: Path) -> None:
    """Refuses a graph that a server could not run, or that does not reproduce its example."""
    example = read_json(folder / EXAMPLE)
    with contextlib.closing(SessionModel(folder)) as model:
        if faults := ", ".join(sorted(set(unservable_ops(model.meta_graph.graph_def)))):
            raise UserError(f"The model was not exported: TF Serving cannot run {faults}.")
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
    yield from filter(_UNSERVABLE.match, {node.op for node in nodes})
