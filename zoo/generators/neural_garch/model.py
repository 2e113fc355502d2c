"""neural_garch: paths from today's volatility, trend and correlation, which are uncertain."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from zoo.generators.base import YEAR, Generator, normals
from zoo.generators.deep import draw_once
from zoo.generators.fitting import train
from zoo.generators.matrices import cholesky, matrix_power, transport_map
from zoo.generators.neural_garch.config import NeuralGarchConfig
from zoo.generators.neural_garch.dynamics import Forecaster, Market, advance, remember
from zoo.generators.residuals import ResidualPool
from zoo.generators.windows import overlapping
from zoo.training.monitor import Monitor
from zoo.training.recurrence import State, scan

_MEMORY = len(Market._fields)
# A path's volatility stays below this many times today's, or the year's if that is higher.
# Past the horizon that falls by half, or a few long paths would run away.
_CEILING = 3.0
_SPILLOVER_DECAY = 0.75
# Single days favour a short memory. By the horizon, the year's volatility gets this much more say.
_PULL_TO_YEAR = 0.2
_CALIBRATION_ORIGINS, _CALIBRATION_PATHS = 250, 100


@keras.saving.register_keras_serializable(package="zoo")
class NeuralGarch(Generator[NeuralGarchConfig]):
    """A daily model trained by likelihood, and widened until its bands hold over the horizon.

    Shocks are resampled whole days of residuals, given a correlation half-way between the
    training period's and the past year's. Each path also draws its own lasting errors in the
    volatility and the drift, which a model fitted to single days would take as known. Past the
    horizon, where nothing checks them, those errors and the trend fade away.
    """

    config_class = NeuralGarchConfig

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        self.history_length = min(YEAR, self.rows // 3) + 1
        self.forecaster = Forecaster(assets, self.settings.width, seeds)
        self.pool = ResidualPool(self.rows - self.history_length, assets)
        self.correlation = self.fixed("correlation", assets, assets)
        self.shock_scale = self.fixed("shock_scale", assets, 1)
        self.lasting_factor = self.fixed("lasting_factor", assets, assets)
        self.spillover = self.fixed("spillover", assets, assets)
        self.volatility_bias = self.fixed("volatility_bias", assets, 1)
        self.drift_uncertainty = self.fixed("drift_uncertainty", assets, 1)

    def condition(self, past: tf.Tensor) -> tf.Tensor:
        """Returns the `Market`, then the columns of the shocks' Cholesky factor."""
        market, surprises = remember(past)
        by_history = tf.transpose(surprises, [2, 1, 0])
        # The tiny ridge makes an asset that has stood still uncorrelated with the others.
        ridge = 1e-3 * tf.eye(len(self.assets))
        products = tf.matmul(by_history, by_history, transpose_b=True) + ridge
        unit = tf.math.rsqrt(tf.linalg.diag_part(products))
        correlation = (products * unit[:, None] * unit[..., None] + self.correlation) / 2
        factor = tf.linalg.cholesky(correlation + ridge)
        return tf.concat([tf.stack(market), tf.transpose(factor, [2, 1, 0])], axis=0)

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        config, assets, paths = self.settings, len(self.assets), tf.shape(state)[2]
        today = Market(*tf.unstack(state[:_MEMORY], _MEMORY))
        white = tf.transpose(self.pool.draw(steps, paths, seed), [1, 0, 2])
        correlated = tf.matmul(white, tf.transpose(state[_MEMORY:], [2, 0, 1]))
        shocks = tf.transpose(correlated, [1, 2, 0]) * self.shock_scale
        drift, error = tf.unstack(self.lasting_factor @ normals([2, assets, paths], seed, 1), 2)
        drift, error = self.drift_uncertainty * drift, config.volatility_doubt * error
        ceiling = _CEILING * tf.maximum(self.forecaster.volatility(today), today.year)

        def step(shock: tf.Tensor, carried: State) -> tuple[tf.Tensor, State]:
            market, recent, age = Market(*carried[:_MEMORY]), *carried[_MEMORY:]
            fade = tf.exp(tf.minimum(1 - age, 0.0))
            # Tomorrow's volatility is known best, so the error in it grows over the horizon.
            factor = tf.exp(tf.sqrt(tf.minimum(age, 1.0)) * (fade * error - self.volatility_bias))
            volatility = self.forecaster.volatility(market)
            volatility += _PULL_TO_YEAR * tf.minimum(age, 1.0) * (today.year - volatility)
            volatility = tf.minimum(volatility * factor, ceiling * (1 + fade) / 2)
            mean = drift + self.forecaster.expected_move(market) if config.trend else drift
            move = volatility * (shock + tf.matmul(self.spillover, recent) + fade * mean)
            recent = shock + _SPILLOVER_DECAY * (recent - shock)
            return move, [*advance(market, move), recent, age + 1 / config.horizon]

        return scan(step, shocks, [*today, tf.zeros_like(today.year), tf.constant(0.0)])

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        from zoo.generators.neural_garch import likelihood  # Sampling does not need TFP.

        config, days = self.settings, self.history_length - 1
        pasts = overlapping(moves[:-1], days).transpose(1, 2, 0)
        # In pieces, since the overlapping years of a long, wide table would fill the memory.
        pieces = np.array_split(pasts, 1 + pasts.size // 2**22, axis=2)
        market = Market(
            *tf.unstack(tf.concat([tf.stack(remember(tf.constant(x))[0]) for x in pieces], 2))
        )
        correlation = _correlation(market.surprise.numpy())
        self.correlation.assign(correlation)
        peers = correlation * (1 - np.eye(len(correlation)))
        self.forecaster.peers.assign(peers / np.maximum(np.abs(peers).sum(1, keepdims=True), 0.5))
        following = moves[days:].T
        train(self, likelihood.phases, likelihood.examples(market, following, correlation), monitor)

        shocks = likelihood.residuals(self.forecaster, market, following, config.trend)[0].numpy()
        scale = np.maximum(shocks.std(axis=1, keepdims=True), 1e-3)
        self.shock_scale.assign(scale)
        self.pool.fill((matrix_power(_correlation(shocks), -0.5) @ (shocks / scale)).T, self.seed)
        if config.trend:
            self.spillover.assign(_spillover(shocks, config.horizon))
        # Assets agree more over weeks than over a day, and lasting errors follow the former.
        totals = overlapping(market.surprise.numpy().T, config.horizon).sum(axis=1)
        self.lasting_factor.assign(cholesky(_correlation(totals.T)))
        self._calibrate(pasts, overlapping(moves[days:], config.horizon).transpose(1, 2, 0))

    def _calibrate(self, pasts: np.ndarray, futures: np.ndarray) -> None:
        """Matches paths to the moves `[horizon, assets, dates]` that followed the training dates.

        First their volatility, which runs high when a daily model is iterated. Then the least
        uncertainty in the drift at which the 90% band covers enough.
        """
        config, count = self.settings, futures.shape[2]
        rows = np.arange(count)[:: -(-count // _CALIBRATION_ORIGINS)]
        real, state = futures[..., rows], self.condition(tf.constant(pasts[..., rows]))
        state = tf.repeat(state, _CALIBRATION_PATHS, axis=2)

        def draw() -> np.ndarray:
            moves = draw_once(lambda seed: self.simulate(state, config.horizon, seed), self.seed)
            return moves.reshape(*real.shape, -1)

        realised, forecast = (np.sqrt(np.square(x).mean(axis=0)) for x in (real, draw()))
        bias = np.log(forecast.mean(axis=(1, 2)) / np.maximum(realised.mean(axis=1), 1e-3))
        # The error grows over the horizon and feeds back, which together pass it on about once.
        self.volatility_bias.assign(np.clip(bias, -0.3, 0.3)[:, None])

        totals = draw().sum(axis=0)
        middle = np.median(totals, axis=2)
        half_width = (
            np.diff(np.quantile(totals, [0.05, 0.95], axis=2, method="weibull"), axis=0)[0] / 2
        )
        misses = np.abs(real.sum(axis=0) - middle) / np.maximum(half_width, 1e-6)
        # Each asset has few independent windows, so it goes half-way to the common figure.
        needed = (
            np.quantile(misses, config.coverage, axis=1) + np.quantile(misses, config.coverage)
        ) / 2
        # A drift of x volatilities a day multiplies the variance by about 1 + horizon x^2.
        uncertainty = np.sqrt(np.clip(needed**2 - 1, 0, 3) / config.horizon)
        self.drift_uncertainty.assign(uncertainty[:, None])


def _spillover(shocks: np.ndarray, horizon: int) -> np.ndarray:
    """Returns how much of each asset's shock reaches each other asset over the following days.

    Thin markets follow liquid ones with a lag that is too diffuse for the daily likelihood to
    find. This is the least response that turns the daily correlation into that over the horizon.
    """
    daily, lasting = _correlation(shocks), _correlation(overlapping(shocks.T, horizon).sum(1).T)
    windows = shocks.shape[1] / horizon
    trust = windows / (windows + 3 * len(shocks))
    return trust * (transport_map(daily, lasting) - np.eye(len(shocks)))


def _correlation(values: np.ndarray) -> np.ndarray:
    """Of `[assets, days]`, drawn slightly towards none so that it can always be inverted."""
    covariance = np.atleast_2d(np.cov(values)) + 1e-6 * np.eye(len(values))
    unit = np.diag(covariance) ** -0.5
    return 0.999 * covariance * unit * unit[:, None] + 0.001 * np.eye(len(values))


MODEL = NeuralGarch
