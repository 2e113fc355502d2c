"""TSGAN's three phases: embedding, supervision, then all five networks together."""

from typing import Any, Protocol

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.tsgan import losses
from zoo.generators.tsgan.config import TsganConfig
from zoo.generators.tsgan.networks import GruStack
from zoo.training.data import Examples, TrainingData
from zoo.training.loop import Loop, Losses
from zoo.training.noise import substream
from zoo.training.optimizer import Adam

MOVES_PER_LOGIT = 2.0
# Below this loss the discriminator is far ahead, and waits for the generator.
_DISCRIMINATOR_LEAD = 0.15


class Networks(Protocol):
    settings: TsganConfig
    noise_size: int
    embedder: GruStack
    recovery: GruStack
    generator: GruStack
    supervisor: GruStack
    discriminator: GruStack


def uniform(normal: tf.Tensor) -> tf.Tensor:
    return 0.5 + 0.5 * tf.math.erf(normal * 0.5**0.5)


def examples(windows: np.ndarray) -> Examples:
    """Of scaled moves, `[windows, steps, assets]`."""
    moves = tf.constant(windows, tf.float32)
    moments = losses.Moments.of(losses.path_features(tf.transpose(moves, [1, 2, 0])))
    return Examples([tf.sigmoid(moves / MOVES_PER_LOGIT)], moments)


def phases(model: Networks, data: TrainingData) -> list[Loop]:
    return TsganTraining(model, data).phases()


class TsganTraining:
    def __init__(self, model: Networks, data: TrainingData) -> None:
        self.model, self._data, config = model, data, model.settings
        self._noise = data.normal_table([config.horizon, model.noise_size, config.batch_size])

        def optimizer(updates: int, *networks: keras.layers.Layer) -> Adam:
            weights = [weight for network in networks for weight in network.weights]
            return Adam(weights, config.learning_rate, decay_steps=updates * config.steps)

        self.autoencoding = optimizer(3, model.embedder, model.recovery)
        self.supervising = optimizer(1, model.supervisor)
        self.generating = optimizer(2, model.generator, model.supervisor)
        self.discriminating = optimizer(1, model.discriminator)

    def phases(self) -> list[Loop]:
        optimizers = (self.autoencoding, self.generating, self.discriminating)
        joint_state = [variable for optimizer in optimizers for variable in optimizer.state]
        names = ["reconstruction", "supervised", "moments", "fooling", "discriminator"]
        return [
            Loop("embedding", self.embed, losses=names[:1], state=self.autoencoding.state),
            Loop("supervision", self.supervise, losses=names[1:2], state=self.supervising.state),
            Loop("joint", self.joint, losses=names, state=joint_state, steps_per_call=10),
        ]

    def embed(self, index: tf.Tensor, seed: tf.Tensor) -> Losses:
        real = self._batch(seed)
        with tf.GradientTape() as tape:
            error = self._reconstruction(real, self.model.embedder(real, training=True))
            loss = 10 * error
        self.autoencoding.minimise(loss, tape)
        return {"reconstruction": error}

    def supervise(self, index: tf.Tensor, seed: tf.Tensor) -> Losses:
        latent = self.model.embedder(self._batch(seed))
        with tf.GradientTape() as tape:
            error = self._supervised(latent)
            loss = tf.square(error)
        self.supervising.minimise(loss, tape)
        return {"supervised": error}

    def joint(self, index: tf.Tensor, seed: tf.Tensor) -> Losses:
        """Updates the generator and the autoencoder twice, then the discriminator."""
        config, width = self.model.settings, self.model.embedder.state_sizes[0]

        def again(turn: tf.Tensor, *_: Any) -> tuple[tf.Tensor, Losses, tf.Tensor]:
            return turn + 1, *self.generate(seed + tf.stack([2 * turn, 0]))

        blank = dict.fromkeys(["reconstruction", "supervised", "moments", "fooling"], 0.0)
        initial = (0, blank, tf.zeros([config.horizon, width, 3 * config.batch_size]))
        # A loop, so that the largest part of the graph is compiled once.
        _, parts, latents = tf.while_loop(lambda turn, *_: turn < 2, again, initial)
        return {**parts, "discriminator": self.discriminate(latents)}

    def generate(self, seed: tf.Tensor) -> tuple[Losses, tf.Tensor]:
        """Returns the losses, and the latent paths `H`, `G` and `E` side by side."""
        model, real = self.model, self._batch(seed)
        noise = uniform(self._noise.draw(substream(seed, 1)))
        with tf.GradientTape(persistent=True) as tape:
            latent = model.embedder(real, training=True)
            drafted = model.generator(noise, training=True)
            generated = model.supervisor(drafted, training=True)
            fakes = tf.concat([generated, drafted], axis=2)
            moves = MOVES_PER_LOGIT * model.recovery(generated, training=True)
            parts = {
                "reconstruction": self._reconstruction(real, latent),
                "supervised": self._supervised(latent),
                "moments": losses.moment_loss(
                    losses.Moments.of(losses.path_features(moves)), self._data.facts
                ),
                "fooling": losses.fooling_loss(model.discriminator(fakes, training=True)),
            }
            moments = model.settings.moment_weight * parts["moments"]
            generator_loss = parts["fooling"] + 100 * parts["supervised"] + moments
            embedder_loss = 10 * parts["reconstruction"] + 0.1 * tf.square(parts["supervised"])
        to_autoencoder = tape.gradient(embedder_loss, self.autoencoding.weights)
        self.generating.minimise(generator_loss, tape)
        self.autoencoding.apply(to_autoencoder)
        return parts, tf.concat([latent, fakes], axis=2)

    def discriminate(self, latents: tf.Tensor) -> tf.Tensor:
        batch = self.model.settings.batch_size
        with tf.GradientTape() as tape:
            logits = self.model.discriminator(latents, training=True)
            loss = losses.discriminator_loss(logits[..., :batch], logits[..., batch:])
        gradients = tape.gradient(loss, self.discriminating.weights)
        tf.cond(
            loss > _DISCRIMINATOR_LEAD, lambda: self.discriminating.apply(gradients), lambda: None
        )
        return loss

    def _batch(self, seed: tf.Tensor) -> tf.Tensor:
        return tf.transpose(self._data.batch(self.model.settings.batch_size, seed)[0], [1, 2, 0])

    def _reconstruction(self, real: tf.Tensor, latent: tf.Tensor) -> tf.Tensor:
        return losses.root_mean_square(
            real - tf.sigmoid(self.model.recovery(latent, training=True))
        )

    def _supervised(self, latent: tf.Tensor) -> tf.Tensor:
        predicted = self.model.supervisor(latent, training=True)
        return losses.root_mean_square(losses.supervised_gap(latent, predicted))
