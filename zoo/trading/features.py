"""What an agent sees, as TensorFlow ops on the signature's raw inputs.

Each of the four frames holds what was known at one day's open, oldest first. Prices enter only
as differences over volatility: the level of a series adjusted for rolls contains later rolls.
"""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from zoo.trading.requests import FRAMES, HISTORY_LENGTH, LOOKBACK

RETURN_DAYS = {"return_1m": 21, "return_2m": 42, "return_3m": LOOKBACK}
PRICE_FEATURES = ("open", "high", "low", "close", "macd", *RETURN_DAYS)
MARKET_FEATURES = (*PRICE_FEATURES, "rsi", "volume_rsi", "volume")
RSI_DAYS = 14
VOLUME_DAYS = 21
VOLATILITY_HALF_LIFE = 21
# Bounds, in volatilities and then in standard deviations, so that a bad print cannot dominate.
RAW_LIMIT = 20.0
LIMIT = 5.0


def feature_names(fundamentals: Sequence[str]) -> list[str]:
    """Names the features of one frame."""
    taken = (*MARKET_FEATURES, "first_component")
    named = [f"{name} (fundamental)" if name in taken else name for name in fundamentals]
    return [*MARKET_FEATURES, *named, taken[-1]]


def _decaying(days: int, decay: float) -> np.ndarray:
    weights = decay ** np.arange(days)[::-1]
    return weights / weights.sum()


def _price_weights() -> np.ndarray:
    """Every price feature is a weighted sum of the window's prices and today's open."""
    weights = np.zeros((HISTORY_LENGTH + 1, 4, FRAMES, len(PRICE_FEATURES)))
    opens, highs, lows, closes = weights.swapaxes(0, 1)
    macd = _decaying(LOOKBACK, 1 - 2 / 13) - _decaying(LOOKBACK, 1 - 2 / 27)
    for frame in range(FRAMES):
        day = LOOKBACK + 1 + frame
        opens[day, frame, 0], closes[day - 1, frame, 0] = 1, -1
        for column, prices in enumerate((highs, lows, closes), 1):
            prices[day - 1, frame, column], opens[day - 1, frame, column] = 1, -1
        closes[day - LOOKBACK : day, frame, 4] = macd
        for column, days in enumerate(RETURN_DAYS.values(), 5):
            opens[day, frame, column] = days**-0.5
            closes[day - days, frame, column] = -(days**-0.5)
    # Today's open is subtracted from all prices first, so its own row drops out.
    return weights[:-1].reshape(HISTORY_LENGTH * 4, -1).astype(np.float32)


def _trailing_mean(rows: int, days: int) -> np.ndarray:
    """`[rows, frames]`: averages the last `days` rows before each frame's open."""
    age = rows - FRAMES + np.arange(FRAMES) - np.arange(rows)[:, None]
    return (((age >= 0) & (age < days)) / days).astype(np.float32)


def _strength(changes: tf.Tensor) -> tf.Tensor:
    """Cutler's RSI, moved from 0..100 to -1..1."""
    window = _trailing_mean(HISTORY_LENGTH - 1, RSI_DAYS)
    return tf.math.divide_no_nan(changes @ window, tf.abs(changes) @ window)


def raw_features(
    candles: tf.Tensor, open: tf.Tensor, fundamentals: tf.Tensor | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns unscaled features `[B, frames, features - 1]` and the daily volatility `[B]`."""
    candles = tf.convert_to_tensor(candles)
    daily = candles[:, 1:] - candles[:, :-1]
    moves, volume = daily[:, :, 3], candles[:, :, 4]
    weights = _decaying(HISTORY_LENGTH - 1, 0.5 ** (1 / VOLATILITY_HALF_LIFE)).astype(np.float32)
    # The floor only matters for prices that have stood still for three months.
    volatility = tf.maximum(tf.sqrt(tf.reduce_sum(tf.square(moves) * weights, axis=1)), 1e-9)

    prices = tf.reshape(candles[:, :, :4] - open[:, None, None], [-1, HISTORY_LENGTH * 4])
    from_prices = prices @ _price_weights() / volatility[:, None]
    usual_volume = volume @ _trailing_mean(HISTORY_LENGTH, VOLUME_DAYS)
    relative_volume = tf.math.divide_no_nan(volume[:, -FRAMES:], usual_volume)
    parts = [
        tf.reshape(
            tf.clip_by_value(from_prices, -RAW_LIMIT, RAW_LIMIT), [-1, FRAMES, len(PRICE_FEATURES)]
        ),
        tf.stack([_strength(moves), _strength(daily[:, :, 4]), relative_volume], axis=2),
    ]
    if fundamentals is not None:
        parts.append(fundamentals[:, -FRAMES:])
    return tf.concat(parts, axis=2), volatility


class Scaler(keras.layers.Layer):
    """Standardises raw features, adds their first principal component and joins the frames."""

    def __init__(self, features: int) -> None:
        super().__init__(name="scaler")
        self.mean, self.inverse_scale, self.component = (
            self.add_weight(shape=(features,), initializer="zeros", trainable=False, name=name)
            for name in ("mean", "inverse_scale", "component")
        )
        self.width = FRAMES * (features + 1)
        self.built = True

    def adapt(self, raw: np.ndarray) -> None:
        """Fits to the training window. A feature that is constant there is ignored for good."""
        from sklearn.decomposition import PCA

        today = raw[:, -1].astype(float)
        varies = np.ptp(today, axis=0) > 0
        self.mean.assign(today.mean(axis=0))
        self.inverse_scale.assign(varies / np.where(varies, today.std(axis=0), 1.0))
        pca = PCA(1, svd_solver="full").fit(self._standardise(raw[:, -1]).numpy().astype(float))
        self.component.assign(pca.components_[0] / pca.explained_variance_[0] ** 0.5)

    def call(self, raw: tf.Tensor) -> tf.Tensor:
        standard = self._standardise(raw)
        first = tf.reduce_sum(standard * self.component, axis=2, keepdims=True)
        return tf.reshape(tf.concat([standard, first], axis=2), [-1, self.width])

    def _standardise(self, raw: tf.Tensor) -> tf.Tensor:
        return tf.clip_by_value(tf.subtract(raw, self.mean) * self.inverse_scale, -LIMIT, LIMIT)
