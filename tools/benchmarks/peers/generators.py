"""TSGM's TimeGAN, with the networks and batch of our TSGAN."""

import os
import time
from typing import Any

import numpy as np

from tools.benchmarks.peers.timing import median_seconds

# Batch, steps, assets.
TSGAN_SHAPES = {"small": (128, 30, 4), "large": (256, 60, 12)}
TSGAN_LAYERS, TSGAN_WIDTH, PATHS = 3, 24, 10_000


def _timegan(size: str, batch: int) -> Any:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    from tsgm.models.architectures.zoo import BasicRecurrentArchitecture
    from tsgm.models.timeGAN import TimeGAN

    _, steps, assets = TSGAN_SHAPES[size]
    model = TimeGAN(steps, "gru", TSGAN_WIDTH, assets, TSGAN_LAYERS, batch)
    # TSGM gives the supervisor a layer more than the authors and we do.
    shorter = BasicRecurrentArchitecture(TSGAN_WIDTH, TSGAN_WIDTH, TSGAN_LAYERS - 1, "gru", "Sup")
    model.supervisor = shorter.build()
    model.compile()
    return model


def iteration(size: str, threads: int) -> float:
    """Times a step of each of the three phases, less what a call to `fit` costs anyway."""
    batch, *shape = TSGAN_SHAPES[size]
    model, data = _timegan(size, batch), np.random.default_rng(0).random((16 * batch, *shape))
    seconds = []
    for epochs in (1, 1, 5):
        started = time.perf_counter()
        model.fit(data, epochs)
        seconds.append(time.perf_counter() - started)
    return (seconds[2] - seconds[1]) / 4


def paths(size: str, threads: int, one_batch: bool) -> float:
    """Times `generate`, which works in training batches unless the model is built for more."""
    # It draws one batch more than fits into the sample.
    model = _timegan(size, PATHS + 1 if one_batch else TSGAN_SHAPES[size][0])
    model._define_timegan()
    model.generate(1)
    return median_seconds(lambda: model.generate(PATHS), warm_up=0)
