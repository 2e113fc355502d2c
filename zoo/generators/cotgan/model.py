"""COTGAN's networks and training step."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.cotgan import losses
from zoo.generators.cotgan.config import CotganConfig
from zoo.generators.cotgan.networks import Critic, LstmGenerator
from zoo.generators.deep import WindowGenerator
from zoo.generators.fitting import train
from zoo.training.data import Examples, TrainingData
from zoo.training.loop import Loop, Losses
from zoo.training.monitor import Monitor
from zoo.training.noise import substream
from zoo.training.optimizer import Adam


@keras.saving.register_keras_serializable(package="zoo")
class Cotgan(WindowGenerator[CotganConfig]):
    """A generator trained on a causal Sinkhorn divergence (Xu et al., 2020).

    The transport cost is between daily moves. Between price levels it would see little but each
    path's trend, and leave the paths flat.
    """

    config_class = CotganConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        super().create(assets, seeds)
        noise, width = max(self.settings.noise, assets), self.settings.width
        self.noise_size = 2 * noise
        self.generator = LstmGenerator(noise, assets, width, seeds)
        self.critic_h = Critic(assets, width, seeds)
        self.critic_m = Critic(assets, width, seeds)

    def window(self, noise: tf.Tensor, training: bool = False) -> tf.Tensor:
        fresh, lasting = tf.split(noise, 2, axis=1)
        inputs = tf.concat([fresh, lasting[:1] + tf.zeros_like(lasting)], axis=1)
        return self.generator(inputs, training=training)

    def learn_windows(self, windows: np.ndarray, monitor: Monitor) -> None:
        train(self, phases, examples(windows), monitor)


def examples(windows: np.ndarray) -> Examples:
    """Of scaled moves, `[windows, steps, assets]`, with the mean cost between two of them."""
    # Two independent windows lie twice the total variance apart, on average.
    return Examples([windows], 2 * np.float64(windows.var(axis=0).sum()))


def phases(model: Cotgan, data: TrainingData) -> list[Loop]:
    return [CotganTraining(model, data).loop()]


class CotganTraining:
    def __init__(self, model: Cotgan, data: TrainingData) -> None:
        self.model, self._data, config = model, data, model.settings
        self._noise = data.normal_table([config.horizon, model.noise_size, 2 * config.batch_size])
        critics = [*model.critic_h.weights, *model.critic_m.weights]
        self._generating, self._criticising = (
            Adam(weights, config.learning_rate, decay_steps=config.steps, beta_1=0.5)
            for weights in (model.generator.weights, critics)
        )

    def loop(self) -> Loop:
        state = [*self._generating.state, *self._criticising.state]
        return Loop("cotgan", self.step, losses=["divergence", "penalty"], state=state)

    def transport_costs(self, costs: tf.Tensor, epsilon: tf.Tensor) -> tf.Tensor:
        return losses.transport_cost(costs, epsilon, self.model.settings.sinkhorn_iterations)

    def step(self, index: tf.Tensor, seed: tf.Tensor) -> Losses:
        model, config = self.model, self.model.settings
        (real,) = self._data.batch(2 * config.batch_size, seed)
        epsilon = config.blur * self._data.facts
        with tf.GradientTape() as tape:
            fake = model.window(self._noise.draw(substream(seed, 1)), training=True)
            sides = tf.transpose(real), tf.transpose(fake, [1, 0, 2])
            batches = [batch for side in sides for batch in tf.split(side, 2, axis=2)]
            m, h = [*map(model.critic_m, batches[:3])], [*map(model.critic_h, batches[1:])]
            costs = self.transport_costs(losses.mixed_cost(batches, m, h), epsilon)
            divergence = losses.mixed_divergence(costs)
            penalty = losses.martingale_penalty(m[0])
            # The penalty does not depend on the generator, so one gradient serves both players.
            game = divergence - config.martingale_weight * penalty
        downhill, uphill = tape.gradient(
            game, [self._generating.weights, self._criticising.weights]
        )
        self._generating.apply(downhill)
        self._criticising.apply([-gradient for gradient in uphill])
        return {"divergence": divergence, "penalty": penalty}


MODEL = Cotgan
