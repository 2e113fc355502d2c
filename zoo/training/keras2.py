"""Lets TensorFlow Probability and TF-Agents load, which need Keras 2. Our models stay Keras 3."""

import contextlib
import io
import os
from collections.abc import Iterator
from unittest import mock

import keras  # noqa: F401  Loaded first, so that it does not see the switch below.
import tensorflow as tf
import tf_keras


@contextlib.contextmanager
def keras2_imports() -> Iterator[None]:
    """Points `tf.keras` at Keras 2 for the imports in the block, and then puts it back."""
    with (
        mock.patch.dict(os.environ, TF_USE_LEGACY_KERAS="1"),
        mock.patch.object(tf, "keras", tf_keras),
        # gym, which TF-Agents imports and we do not use, prints a notice.
        contextlib.redirect_stderr(io.StringIO()),
    ):
        yield
