import subprocess
import sys

from tests.support import ROOT

SCRIPT = """
import os, random
import keras, numpy as np, tensorflow as tf

def settings():
    return (
        tf.keras.Model, keras.Model, keras.config.floatx(), os.environ.get("TF_USE_LEGACY_KERAS"),
        random.getstate(), np.random.get_state()[1].tolist(), tf.get_logger().level,
    )

before = settings()
from zoo.generators import NeuralGarchConfig, fit_generator
from zoo.market import demo_candles, demo_prices
from zoo.trading import TraderConfig, fit_trader

fit_generator(NeuralGarchConfig(steps=5), demo_prices())
fit_trader(TraderConfig(steps=20, members=2), demo_candles())
changed = [index for index, pair in enumerate(zip(before, settings())) if pair[0] != pair[1]]
assert not changed, changed
assert isinstance(tf.keras.layers.Dense(1), keras.layers.Layer)
"""


def test_a_process_that_imported_tensorflow_first_keeps_its_keras_and_its_random_state():
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
