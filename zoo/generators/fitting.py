"""Trains generators on steps that are compiled once for all folds and seeds.

Compiling takes seconds, and TensorFlow never frees the result. So the steps are built for a
stand-in model and for `TrainingData`, and each fit copies its weights and examples in.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from zoo.generators.base import Generator
from zoo.training.data import Examples, TrainingData
from zoo.training.loop import Loop
from zoo.training.monitor import Monitor

# May read the model's settings, number of assets and weights. All else comes from the data.
Phases = Callable[[Any, TrainingData], Sequence[Loop]]

# Enough for a study that tries every generator on each fold, in two settings.
_KEPT = 10


class _Workbench:
    def __init__(self, phases: Phases, model: Generator, examples: Examples) -> None:
        self._lock = threading.Lock()
        self._model = type(model).from_config(model.get_config())
        self._data = TrainingData(examples, model.seed)
        self._loops = phases(self._model, self._data)
        self._blank = [(held, held.numpy()) for loop in self._loops for held in loop.state]

    def train(self, model: Generator, examples: Examples, monitor: Monitor) -> None:
        # The weights left out have a row for each training day. Only sampling reads them.
        pairs = zip(self._model.weights, model.weights, strict=True)
        shared = [(stand_in, own) for stand_in, own in pairs if stand_in.shape == own.shape]
        with self._lock:
            for held, value in (*self._blank, *shared):
                held.assign(value)
            self._data.load(examples, model.seed)
            for loop in self._loops:
                loop.run(model.settings.steps, seed=model.seed, monitor=monitor)
            for stand_in, own in shared:
                own.assign(stand_in)


_workbenches: dict[Hashable, _Workbench] = {}


def train(model: Generator, phases: Phases, examples: Examples, monitor: Monitor) -> None:
    """Runs each of the phases for the model's `steps`."""
    key: Any = phases, type(model), model.settings, len(model.assets), examples.layout
    # Taken out and put back, so that the last used stand last.
    workbench = _workbenches.pop(key, None) or _Workbench(phases, model, examples)
    _workbenches[key] = workbench
    for unused in list(_workbenches)[:-_KEPT]:
        _workbenches.pop(unused, None)
    workbench.train(model, examples, monitor)
