"""What XLA's compiler for CPUs needs to be told. Nothing here may enter an export."""

import os
from typing import TypeVar

import tensorflow as tf

Nest = TypeVar("Nest")


def prefer_wide_vectors() -> None:
    """Lets XLA use AVX-512 where the CPU has it. It reads its flags when it first compiles."""
    flag, given = "--xla_cpu_prefer_vector_width", os.environ.get("XLA_FLAGS", "")
    # A value that does not start with a dash names a file of flags.
    if flag not in given and given.strip()[:1] in ("", "-"):
        os.environ["XLA_FLAGS"] = f"{given} {flag}=512".strip()


def in_memory(tensors: Nest) -> Nest:
    """Makes XLA store these tensors, which take no gradient.

    Otherwise it works them out again inside each op that reads them, and slicing there can keep
    a whole chain of ops from being vectorised: the hedger's step then takes a third longer.
    """
    flat = tf.nest.flatten(tensors)
    types = tf.compat.v1.AttrValue(list={"type": [x.dtype.as_datatype_enum for x in flat]})
    graph = tf.compat.v1.get_default_graph()
    barrier = graph.create_op("XlaOptimizationBarrier", flat, attrs={"T": types})
    return tf.nest.pack_sequence_as(tensors, barrier.outputs)
