"""What every consumer knows about a model: its card and its signature."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike


class Model(Protocol):
    """A Keras model in memory, a SavedModel on disk or a model behind a server."""

    @property
    def card(self) -> Mapping[str, Any]:
        """At least `kind`, `assets` and `history_length`. `Card.of` types a plain dict."""

    def serve(self, **inputs: ArrayLike) -> dict[str, np.ndarray]:
        """Answers one request to `serving_default`, or raises `UserError`."""
