"""Fits neural_garch's forecaster to daily moves by maximum likelihood."""

from typing import Any

import numpy as np
import tensorflow as tf

from zoo.generators.filtering.market import Market
from zoo.generators.matrices import matrix_power
from zoo.training.data import Examples, TrainingData
from zoo.training.keras2 import keras2_imports
from zoo.training.loop import Loop, Losses
from zoo.training.optimizer import Adam

with keras2_imports():
    from tensorflow_probability.python.distributions import StudentT

# Heavy enough that a jump does not steer the fit. Fitted freely, days with no quote would drive
# it towards a distribution with no variance.
DEGREES_OF_FREEDOM = 6.0


def log_likelihood(shocks: tf.Tensor, volatility: tf.Tensor, whitening: tf.Tensor) -> tf.Tensor:
    """Of each day, up to a constant, when decorrelated shocks are Student's t with variance 1."""
    white = tf.matmul(whitening, shocks)
    law = StudentT(DEGREES_OF_FREEDOM, 0.0, (1 - 2 / DEGREES_OF_FREEDOM) ** 0.5)
    return tf.reduce_sum(law.log_prob(white) - tf.math.log(volatility), axis=0)


def examples(market: Market, moves: np.ndarray, correlation: np.ndarray) -> Examples:
    """Pairs each day's `Market` with its next move, `[assets, days]`."""
    days = np.stack([*market, moves]).transpose(2, 0, 1)
    return Examples([days], matrix_power(correlation, -0.5).astype(np.float32))


def phases(model: Any, data: TrainingData) -> list[Loop]:
    config, forecaster, assets = model.settings, model.forecaster, len(model.assets)
    # With no expected move, the penalty alone gives its weights a gradient.
    optimizer = Adam(forecaster.trainable_weights, config.learning_rate, decay_steps=config.steps)

    def step(index: tf.Tensor, seed: tf.Tensor) -> Losses:
        batch = tf.transpose(data.batch(config.batch_size, seed)[0], [1, 2, 0])
        *state, following = tf.unstack(batch)
        days = tf.cast(data.count, tf.float32)
        with tf.GradientTape() as tape:
            volatility, mean = (
                forecaster.call(Market(*state)),
                forecaster.expected_move(Market(*state)),
            )
            shocks = following / volatility - (0.0 if mean is None else mean)
            misfit = -tf.reduce_mean(log_likelihood(shocks, volatility, data.facts)) / assets
            loss = misfit + config.shrinkage * forecaster.penalty() / (assets * days)
        optimizer.minimise(loss, tape)
        return {"negative_log_likelihood": misfit}

    return [Loop("neural_garch", step, losses=["negative_log_likelihood"], state=optimizer.state)]
