"""What every consumer knows about a model: its card and its signature."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from zoo.errors import UserError


class Model(Protocol):
    """A Keras model in memory, a SavedModel on disk or a model behind a server."""

    @property
    def card(self) -> Mapping[str, Any]:
        """At least `kind`, `assets` and `history_length`. `Card.of` types a plain dict."""

    def serve(self, **inputs: ArrayLike) -> dict[str, np.ndarray]:
        """Answers one request to `serving_default`, or raises `UserError`."""


def as_request(inputs: Mapping[str, Any], types: Mapping[str, DTypeLike]) -> dict[str, np.ndarray]:
    """Gives each input the signature's type, and refuses what that would change."""
    if set(inputs) != set(types):
        raise UserError(f"The model takes {', '.join(types)}, but was given {', '.join(inputs)}.")
    return {name: _cast(name, inputs[name], np.dtype(kind)) for name, kind in types.items()}


def refusal(message: str) -> UserError | None:
    """Picks a model's own refusal out of the text of an error from TensorFlow or a server."""
    own = re.search(r"assertion failed: \[(.*?)\](?!\S)", message)
    return UserError(f"{own[1]}.") if own else None


def _cast(name: str, value: ArrayLike, kind: np.dtype) -> np.ndarray:
    with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        array = np.asarray(value).astype(kind, copy=False)
        if kind.kind == "f" or np.array_equal(array, value):
            return array
    numbers = "numbers" if kind.kind == "f" else "whole numbers"
    raise UserError(f"{name} must be an array of {numbers} that fit in {kind}.")
