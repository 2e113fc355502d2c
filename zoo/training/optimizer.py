"""Adam as every model here uses it."""

from collections.abc import Iterable, Sequence

import keras
import tensorflow as tf


class Adam:
    """Minimises a loss over fixed weights.

    Args:
        weights: What to move.
        learning_rate: The first step size.
        decay_steps: If given, the step size falls along a cosine to 2% over this many updates.
        clip_norm: If given, the largest norm of the whole gradient.
        beta_1: Adam's momentum.
    """

    def __init__(
        self,
        weights: Sequence[keras.Variable],
        learning_rate: float,
        *,
        decay_steps: int | None = None,
        clip_norm: float | None = None,
        beta_1: float = 0.9,
    ) -> None:
        self.weights = list(weights)
        rate = learning_rate
        if decay_steps:
            rate = keras.optimizers.schedules.CosineDecay(learning_rate, decay_steps, alpha=0.02)
        self._adam = keras.optimizers.Adam(rate, beta_1=beta_1, global_clipnorm=clip_norm)
        self._adam.build(self.weights)

    @property
    def state(self) -> list[keras.Variable]:
        """The weights and Adam's own variables, for a `Loop` to checkpoint."""
        return [*self.weights, *self._adam.variables]

    def minimise(self, loss: tf.Tensor, tape: tf.GradientTape) -> None:
        self.apply(tape.gradient(loss, self.weights))

    def apply(self, gradients: Sequence[tf.Tensor]) -> None:
        self._adam.apply(gradients, self.weights)

    def apply_gradients(self, pairs: Iterable[tuple[tf.Tensor, tf.Variable]]) -> None:
        """As `apply`, in the form that TF-Agents calls."""
        self.apply([gradient for gradient, _ in pairs])
