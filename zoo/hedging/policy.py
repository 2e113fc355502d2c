"""The trained part of the hedger: one small network for all dates."""

import itertools

import keras
import numpy as np
import tensorflow as tf

from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.signature import Tensors
from zoo.training.layers import Affine, Store, adopt

# The last layer's biases set overall levels, such as the volatility's, and move this much faster.
LEVEL_GAIN = 6.0


class Policy(keras.layers.Layer):
    """Maps `[features, dates, options]` to named corrections, each `[dates, options, size]`."""

    def __init__(
        self, contract: Contract, config: HedgerConfig, market_inputs: int, *, legacy: bool = False
    ) -> None:
        super().__init__(name="policy")
        count = len(contract.instruments)
        sizes = {
            "volatility": 1,
            "shift": count,
            "beta": count * (contract.is_proxy and config.closed_form),
            "below": count * contract.has_costs,
            "above": count * contract.has_costs,
            "loading": int(legacy and (contract.has_costs or config.risk != "variance")),
            "threshold": int(config.risk == "cvar"),
        }
        self.heads = tuple((name, size) for name, size in sizes.items() if size)
        self._gain = LEVEL_GAIN if config.closed_form else 1.0
        # Two say how far the option is from the money, and two more which side it is on.
        inputs = market_inputs + (2 if legacy or contract.has_parity else 4)
        widths = [inputs + count * config.position_input, *config.hidden_units, sum(sizes.values())]
        self.dense = [Affine(*shape) for shape in itertools.pairwise(widths)]
        self.built = True

    def load_own_variables(self, store: Store) -> None:
        adopt(self.dense, store)

    def initialise(self, seed: int) -> None:
        """Draws the hidden layers. The last stays at zero, which gives the closed form."""
        random = np.random.default_rng(seed)
        for kernel in (layer.kernel for layer in self.dense[:-1]):
            kernel.assign(random.normal(0, (2 / kernel.shape[1]) ** 0.5, kernel.shape))

    def call(self, inputs: tf.Tensor) -> Tensors:
        (*hidden, last), (width, dates, _) = self.dense, inputs.shape
        values = tf.reshape(inputs, [width, -1])
        for layer in hidden:
            values = tf.nn.relu(layer.call(values))
        values = last.call(values) + (self._gain - 1) * last.bias
        names, sizes = zip(*self.heads, strict=True)
        heads = tf.split(tf.reshape(values, [sum(sizes), dates, -1]), list(sizes))
        return {name: tf.transpose(x, [1, 2, 0]) for name, x in zip(names, heads, strict=True)}
