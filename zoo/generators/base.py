"""What the seven generators share: the way between prices and scaled moves.

Inside a generator, moves are laid out as `[steps, assets, paths]`. With paths last, each small
product and each elementwise op runs over contiguous memory, about twice as fast as batch-first.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
import tensorflow as tf

from zoo.generators.config import DeepConfig
from zoo.generators.filtering.filter import VolatilityFilter, memory
from zoo.generators.filtering.market import Market
from zoo.generators.filtering.volatility import Forecaster
from zoo.generators.noise import draw_once, stateless_seed
from zoo.generators.path_model import PathModel, Settings
from zoo.generators.paths import draw_prices
from zoo.generators.windows import overlapping, prices_from
from zoo.market.flat_stretches import unquoted
from zoo.signature import Rule, Tensors
from zoo.training.monitor import Monitor
from zoo.training.seeds import seed_stream


class Generator(PathModel[Settings]):
    """A model of daily moves, each divided by its asset's root mean square in training.

    A subclass implements `create`, `learn` and `simulate`. If it looks further back than today's
    price it also sets `lags` in `create`, and may implement `condition`. With a `FilteredConfig`,
    the moves that it sees and draws are shocks, and the volatility filter does the rest.

    Args:
        config: The fields of `config_class`.
        legacy: Whether release 0.1 trained it. It then samples as it did there.
        filtered: Whether it may have that filter. Inside the curve layer it has none.
    """

    config_class: ClassVar[type[Any]]
    # Whether its own law keeps the mean at today's price, so that its paths need no centring.
    is_martingale: ClassVar[bool] = False

    def __init__(
        self, config: dict[str, Any], *, legacy: bool = False, filtered: bool = True, **labels: Any
    ) -> None:
        super().__init__(self.config_class(**config), **labels)
        self.legacy, self.filtered = legacy, filtered and self.settings.is_filtered
        self.lags, self.columns = 0, len(self.assets)
        self.scale = self.fixed("scale", self.columns)
        self.create(self.columns, seed_stream(self.seed, "weights"))
        self.filter: Any = self.create_filter() if self.filtered else None
        self.history_length = 1 + self.lags + (self.filter.days if self.filter else 0)
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "legacy": self.legacy, "filtered": self.filtered}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        if "legacy" not in config:
            then = {"drift": True, "volatility_filter": False}
            known = {name: value for name, value in then.items() if hasattr(cls.config_class, name)}
            config = {**config, "config": config["config"] | known, "legacy": True}
        return cls(**config)

    def create(self, assets: int, seeds: Iterator[int]) -> None:
        """Adds the layers and weights."""
        raise NotImplementedError

    def create_filter(self) -> Any:
        config, is_deep = self.settings, isinstance(self.settings, DeepConfig)
        recolour = getattr(config, "recolour", True)
        return VolatilityFilter(
            Forecaster(),
            assets=self.columns,
            days=memory(self.rows),
            horizon=config.horizon,
            drift=config.drift,
            recolour=recolour,
            reshape=is_deep and recolour,
        )

    def forecast(self, market: Market) -> tf.Tensor:
        """Returns the size of tomorrow's moves, as it would have a filter forecast them."""
        return market.forecast()

    def learn_forecaster(self, market: Market, following: np.ndarray, monitor: Monitor) -> None:
        """Trains `forecast`, if it has weights, on the moves after each state."""

    def learn(self, moves: np.ndarray, monitor: Monitor) -> None:
        """Trains on scaled moves, `[days, assets]`."""
        raise NotImplementedError

    def condition(self, past: tf.Tensor) -> tf.Tensor:
        """Sums up scaled moves `[lags, assets, B]` as a state `[k, assets, B]`."""
        return past

    def simulate(self, state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """Draws scaled moves `[steps, assets, paths]` from states `[k, assets, paths]`."""
        raise NotImplementedError

    def fit_moves(self, moves: np.ndarray, monitor: Monitor) -> None:
        scale = np.sqrt(np.mean(np.square(moves), axis=0))
        self.scale.assign(scale)
        moves = (moves / scale).astype(np.float32)
        if not self.filter:
            self.learn(moves, monitor)
            return

        def learn_shocks(shocks: np.ndarray, windows: int) -> np.ndarray:
            self.learn(shocks, monitor)
            return self.draw_windows(shocks, windows)

        self.filter.fit(
            moves,
            coverage=self.settings.to_dict()["coverage"],
            learn_forecaster=functools.partial(self.learn_forecaster, monitor=monitor),
            learn_shocks=learn_shocks,
            seed=stateless_seed(self.seed),
        )

    def draw_windows(self, moves: np.ndarray, count: int) -> np.ndarray:
        """Draws `[horizon, assets, count]`, from pasts all over the moves that it learned."""
        horizon = self.settings.horizon
        pasts = overlapping(moves, min(self.lags + horizon, len(moves)))[:, : self.lags]
        rows = np.linspace(0, len(pasts) - 1, count).astype(int)
        state = self.condition(tf.constant(pasts[rows].transpose(1, 2, 0)))
        return draw_once(lambda seed: self.simulate(state, horizon, seed), self.seed)

    def describe(self) -> dict[str, Any]:
        return {
            **super().describe(),
            "drift": self.settings.drift and not self.is_martingale,
            "mends_history": not self.legacy,
            "volatility_filter": self.filtered,
        }

    def example_inputs(self) -> dict[str, Any]:
        shape = (1, self.history_length - 1, len(self.assets))
        scale = self.scale.numpy()
        moves = np.random.default_rng(0).standard_normal(shape) * scale
        start = np.where(self.is_log, 50.0, 50 * scale)
        history = prices_from(moves, start, self.returns).astype(np.float32)
        return {"history": history, "num_paths": 2, "num_steps": 5, "seed": 1}

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        needed = inputs["history"][:, 0 if self.legacy else -1 :]
        positive = (
            tf.reduce_all((needed > 0) | ~self.is_log),
            "history must be positive for assets with log returns: for prices that reach zero, "
            "train with `returns=difference`",
        )
        return [*super().rules(**inputs), positive]

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        history, steps = tf.transpose(inputs["history"], [1, 2, 0]), inputs["num_steps"]
        moves = self._scaled_moves(history)
        draw, state = (
            self._filtered(moves) if self.filter else (self.simulate, self.condition(moves))
        )
        centred = not (self.settings.drift or self.is_martingale)
        paths = draw_prices(
            lambda rows, size, seed: draw(
                tf.gather(state, tf.repeat(rows, size), axis=2), steps, seed
            ),
            history[-1],
            scale=self.scale.value,
            is_log=self.is_log,
            centred=centred,
            horizon=self.settings.horizon,
            **{name: inputs[name] for name in ("num_paths", "num_steps", "seed")},
        )
        return {"paths": paths}

    def _filtered(self, past: tf.Tensor) -> tuple[Callable[..., tf.Tensor], tf.Tensor]:
        """Returns `simulate` inside the filter, and the joint state of the two."""
        outer, shocks = self.filter.condition(past)
        rows, horizon = outer.shape[0], self.settings.horizon

        def simulate(state: tf.Tensor, steps: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
            shocks = self.simulate(state[rows:], (steps + horizon - 1) // horizon * horizon, seed)
            return self.filter.call(shocks, state[:rows], steps=steps, seed=seed)

        return simulate, tf.concat([outer, self.condition(shocks)], axis=0)

    def _scaled_moves(self, history: tf.Tensor) -> tf.Tensor:
        before, after = history[:-1], history[1:]
        moves = tf.where(self.is_log[:, None], tf.math.log(after / before), after - before)
        moves = tf.clip_by_value(moves / self.scale[:, None], -1e6, 1e6)
        if self.legacy or self.history_length == 1:
            return moves
        is_stray = (tf.minimum(before, after) <= 0) & self.is_log[:, None]
        return _filled(moves, is_stray | unquoted(tf.equal(moves, 0), tf.pad))


def _filled(moves: tf.Tensor, missing: tf.Tensor) -> tf.Tensor:
    """Fills days with no move with noise as large as the other days' moves, or training's."""
    squares, days = (tf.reduce_sum(tf.where(missing, 0.0, each), 0) for each in (moves**2, 1.0))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (*moves.shape[:2], 1))
    return tf.where(missing, tf.sqrt((squares + 1) / (days + 1)) * signs, moves)
