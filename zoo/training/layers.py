"""The one dense layer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

Store = Mapping[str, Any]


class Affine(keras.layers.Layer):
    """`kernel @ x + bias` on `[features, batch]`, which XLA runs faster for narrow layers.

    `.keras` files hold a list's layers under their class's name, so this name must stay.

    Args:
        inputs: Features in.
        units: Features out.
        seeds: Gives the seed of Glorot's initial weights. Without it they are zero.
        gain: Scales the initial weights.
        stack: Leading axes, such as `[members]`, of layers that share no weight.
        features_last: `x @ kernel + bias` on `[batch, features]`, for rows gathered from a table.
    """

    def __init__(
        self,
        inputs: int,
        units: int,
        seeds: Iterator[int] | None = None,
        *,
        gain: float = 1.0,
        stack: Sequence[int] = (),
        features_last: bool = False,
    ) -> None:
        super().__init__()
        self.features_last = features_last
        kernel, bias = (
            ((inputs, units), (1, units)) if features_last else ((units, inputs), (units, 1))
        )
        bound = gain * (6 / (inputs + units)) ** 0.5
        start = keras.initializers.RandomUniform(-bound, bound, next(seeds)) if seeds else "zeros"
        self.kernel = self.add_weight((*stack, *kernel), start, name="kernel")
        self.bias = self.add_weight((*stack, *bias), "zeros", name="bias")
        self._adopted: Store = {}
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        product = tf.matmul(x, self.kernel) if self.features_last else tf.matmul(self.kernel, x)
        return product + self.bias

    def load_own_variables(self, store: Store) -> None:
        """Also reads the weights of a Keras `Dense`, and those that `adopt` found."""
        store, self._adopted = self._adopted or store, {}
        if len(store) == 2 and len(store["1"].shape) == 1:
            store = {"0": np.transpose(store["0"]), "1": np.reshape(store["1"], (-1, 1))}
        super().load_own_variables(store)


def adopt(layers: Sequence[Affine], store: Store) -> None:
    """Hands on the kernels and biases that release 0.1 stored with the owner of `layers`.

    The owner calls this as its `load_own_variables`. Later files hold nothing there.
    """
    if stored := [np.asarray(store[str(index)]) for index in range(len(store))]:
        for layer, kernel, bias in zip(layers, stored[::2], stored[1::2], strict=True):
            layer._adopted = {"0": kernel, "1": bias}
