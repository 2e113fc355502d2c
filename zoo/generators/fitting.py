"""Trains a generator by gradient, on steps that are compiled once for all folds and seeds."""

from collections.abc import Callable, Sequence
from typing import Any

from zoo.generators.base import Generator
from zoo.training.cache import compiled
from zoo.training.data import Examples, TrainingData
from zoo.training.loop import Loop
from zoo.training.monitor import Monitor

# May read the model's settings, number of assets and weights. All else comes from the data.
Phases = Callable[[Any, TrainingData], Sequence[Loop]]

# Enough for a study that tries every generator on each fold, in two settings.
_KEPT = 10


class _Trainer:
    """The steps of a stand-in model, into which each fit copies its weights and examples."""

    def __init__(self, phases: Phases, model: Generator, examples: Examples) -> None:
        self.model = type(model).from_config(model.get_config())
        self.data = TrainingData(examples, model.seed)
        self.loops = phases(self.model, self.data)


def train(model: Generator, phases: Phases, examples: Examples, monitor: Monitor) -> None:
    """Runs each of the phases for the model's `steps`."""
    key: Any = phases, type(model), model.settings, len(model.assets), examples.layout
    with compiled(_Trainer, phases, model, examples, key=key, kept=_KEPT) as trainer:
        # The weights left out have a row for each training day. Only sampling reads them.
        pairs = zip(trainer.model.weights, model.weights, strict=True)
        shared = [(stand_in, own) for stand_in, own in pairs if stand_in.shape == own.shape]
        for stand_in, own in shared:
            stand_in.assign(own)
        trainer.data.load(examples, model.seed)
        for loop in trainer.loops:
            loop.run(model.settings.steps, seed=model.seed, monitor=monitor)
        for stand_in, own in shared:
            own.assign(stand_in)
