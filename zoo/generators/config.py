"""Settings that generators share."""

import dataclasses
from typing import Any, ClassVar

from zoo.config import Config, setting
from zoo.limits import MAX_CONTRACTS, MAX_HORIZON, MAX_PATHS, MAX_STEPS
from zoo.market.prices import RETURN_KINDS


def steps(default: int, meaning: str = "Training steps.") -> Any:
    return setting(default, meaning, minimum=1, maximum=10_000_000)


def batch_size(default: int, meaning: str = "Paths in a training step.") -> Any:
    return setting(default, meaning, minimum=2, maximum=8192)


def learning_rate(default: float) -> Any:
    return setting(default, "Adam's first step size, which falls along a cosine.", minimum=0)


def width(default: int) -> Any:
    return setting(default, "Units in a hidden layer.", minimum=1, maximum=512)


def layers(default: int, meaning: str = "Hidden layers.") -> Any:
    return setting(default, meaning, minimum=1, maximum=16)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PathConfig(Config):
    horizon: int = setting(30, "Steps in a training path.", minimum=2, maximum=MAX_HORIZON)
    returns: tuple[str, ...] = setting(
        (),
        "How moves are measured, for all assets or for each. By default log, unless an asset's "
        "training prices reach zero or below.",
        choices=RETURN_KINDS,
    )
    jump_filter: bool = setting(
        False, "Spread the largest 5% of training moves over later days. It thins the tails."
    )
    months: int = setting(
        0,
        "With `curves`, the contracts to model of each commodity; 0 for all.",
        minimum=0,
        maximum=MAX_CONTRACTS,
    )
    drift: bool = setting(
        False,
        "Let the mean path go where the model takes it, which for gbm is nowhere. By default it "
        "stays at today's price, as a forward's does.",
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class GeneratorConfig(PathConfig):
    """`generator` names the folder whose `model.py` has the class `MODEL`."""

    generator: ClassVar[str]

    steps: int = steps(1, "Has no effect: this model is fitted to convergence.")

    @property
    def is_filtered(self) -> bool:
        """Whether it learns rolled series inside the volatility filter."""
        return isinstance(self, FilteredConfig) and getattr(self, "volatility_filter", True)


@dataclasses.dataclass(frozen=True, kw_only=True)
class FilteredConfig(GeneratorConfig):
    """Of a generator that learns inside the volatility filter."""

    coverage: float = setting(
        0.92,
        "Share of training windows that the volatility filter widens the 90% band at the horizon "
        "to cover. Bands cover less on new dates.",
        minimum=0,
        maximum=0.99,
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class FilterSwitch(Config):
    volatility_filter: bool = setting(
        True,
        "Let a deep generator learn moves divided by the volatility known the day before, so that "
        "its paths follow today's market. The paper's models have no filter.",
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class DeepConfig(FilterSwitch, FilteredConfig):
    recolour: bool = setting(
        True,
        "After training, map the network's moves onto the real tails and today's correlations or, "
        "with no filter, onto the mean and covariance of the training windows.",
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ScoreConfig(Config):
    score_origins: int = setting(
        120, "The most test dates to forecast from, evenly spaced.", minimum=1
    )
    score_paths: int = setting(500, "Paths from each of them.", minimum=20, maximum=100_000)


@dataclasses.dataclass(frozen=True, kw_only=True)
class SampleConfig(Config):
    num_paths: int = setting(1000, "Paths to draw.", minimum=1, maximum=MAX_PATHS)
    num_steps: int = setting(
        0, "Steps in a path; 0 for the model's horizon.", minimum=0, maximum=MAX_STEPS
    )
    seed: int = setting(0, "Seed of the draws.", minimum=-(2**63), maximum=2**63 - 1)
