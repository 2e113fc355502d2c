"""The GRU stack of which TSGAN has five."""

from collections.abc import Iterator

import tensorflow as tf

from zoo.generators.recurrent import Recurrent
from zoo.training.layers import Affine
from zoo.training.recurrence import State


class GruStack(Recurrent):
    """GRU layers and a dense one, which ends in a sigmoid unless it gives `logits`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        width: int,
        layers: int,
        seeds: Iterator[int],
        logits: bool = False,
    ) -> None:
        super().__init__()
        self.state_sizes = (width,) * layers
        self.from_input = [
            Affine(size, 3 * width, seeds, gain=3) for size in (inputs, *self.state_sizes[1:])
        ]
        self.from_state = [Affine(width, 3 * width, seeds) for _ in range(layers)]
        self.dense = Affine(width, outputs, seeds, gain=2)
        self.logits = logits
        self.built = True

    def step(self, x: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
        # Every input lies in (0, 1). Centred, it lets the gates start near their linear range.
        x = 2 * x - 1
        following = []
        for from_input, from_state, h in zip(self.from_input, self.from_state, state, strict=True):
            keep_x, reset_x, new_x = tf.split(from_input.call(x), 3)
            keep_h, reset_h, new_h = tf.split(from_state.call(h), 3)
            new = tf.tanh(new_x + tf.sigmoid(reset_x + reset_h) * new_h)
            x = new + tf.sigmoid(keep_x + keep_h) * (h - new)
            following.append(x)
        output = self.dense.call(x)
        return output if self.logits else tf.sigmoid(output), following
