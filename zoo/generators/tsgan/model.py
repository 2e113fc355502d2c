"""TSGAN's five networks."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.deep import WindowGenerator
from zoo.generators.fitting import train
from zoo.generators.tsgan.config import TsganConfig
from zoo.generators.tsgan.networks import GruStack
from zoo.generators.tsgan.training import MOVES_PER_LOGIT, examples, phases, uniform
from zoo.training.monitor import Monitor


@keras.saving.register_keras_serializable(package="zoo")
class Tsgan(WindowGenerator[TsganConfig]):
    """A GAN in a latent space that is learned with it (Yoon, Jarrett and van der Schaar, 2019).

    It models daily moves, put into (0, 1) by a sigmoid. Unlike min-max scaling, that lets a path
    leave the training range.
    """

    config_class = TsganConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        super().create(assets, seeds)
        width, layers = max(self.settings.width, 2 * assets), self.settings.layers
        self.noise_size = 2 * assets

        def stack(inputs: int, outputs: int, layers: int, logits: bool = False) -> GruStack:
            return GruStack(inputs, outputs, width=width, layers=layers, seeds=seeds, logits=logits)

        self.embedder = stack(assets, width, layers)
        self.recovery = stack(width, assets, layers, logits=True)
        self.generator = stack(self.noise_size, width, layers)
        self.supervisor = stack(width, width, max(1, layers - 1))
        self.discriminator = stack(width, 1, layers, logits=True)

    def window(self, noise: tf.Tensor) -> tf.Tensor:
        return MOVES_PER_LOGIT * self.recovery(self.supervisor(self.generator(uniform(noise))))

    def learn_windows(self, windows: np.ndarray, monitor: Monitor) -> None:
        train(self, phases, examples(windows), monitor)


MODEL = Tsgan
