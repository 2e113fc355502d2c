"""Trains a hedger on a generator's paths."""

import dataclasses
import functools
from typing import Any, cast

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from zoo.cards import GeneratorCard
from zoo.hedging.calibration import calibrate
from zoo.hedging.config import YEAR_OF_PRICES, HedgerConfig, OptionConfig
from zoo.hedging.contract import Contract
from zoo.hedging.episodes import Episodes
from zoo.hedging.hedger import Hedger
from zoo.hedging.implied import implied_trust
from zoo.hedging.market_state import MarketState
from zoo.hedging.policy import Policy
from zoo.hedging.premium import Premium
from zoo.hedging.replay import Replay
from zoo.hedging.scenarios import Scenarios, draw_scenarios, generator_prices, without_drift
from zoo.hedging.tempering import temper
from zoo.market.checks import check_data
from zoo.market.curves import Curves
from zoo.market.misprints import closes
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.signature import Tensors
from zoo.stats.calendar import days_a_year
from zoo.training.cache import compiled
from zoo.training.loop import Loop
from zoo.training.monitor import Monitor
from zoo.training.optimizer import Adam
from zoo.training.seeds import derive_seed
from zoo.training.xla import in_memory

STEPS_PER_CALL = 50
# Values in one layer of the network at a time: 1 MB.
CACHED_VALUES = 2**18
GENERATOR_FACTS = ("name", "trainer", "train_start", "train_end", "data_hash")


def train(
    config: HedgerConfig,
    generator: Model,
    prices: Prices | Curves,
    implied_vol: pd.DataFrame | None,
    seed: int,
    monitor: Monitor | None,
) -> Hedger:
    card = GeneratorCard.of(generator.card)
    check_data(card, prices)
    contract = Contract.settle(config, *generator_prices(card, prices), card.months)
    length = config.history_length or max(1, min(YEAR_OF_PRICES, len(prices) // 3))
    config = dataclasses.replace(config, history_length=length)
    takes_implied = implied_vol is not None
    hedger = Hedger(
        contract.to_card(), config.to_dict(), legacy=False, takes_implied_vol=takes_implied
    )
    facts = {} if implied_vol is None else {"trust": _learn_trust(hedger, prices, implied_vol)}

    @functools.lru_cache(maxsize=1)
    def draw(number: int) -> Scenarios:
        scenarios = draw_scenarios(
            generator,
            prices,
            contract.assets,
            history_length=length,
            steps=config.horizon,
            count=config.pool_batches * config.batch_size,
            seed=derive_seed(seed, "pool", number),
            stress=config.volatility_stress,
        )
        return without_drift(scenarios, contract.is_log) if config.remove_drift else scenarios

    first_pool = draw(0)
    calibrate(hedger, first_pool)
    with compiled(Trainer, *_unnamed(hedger.learned, config)) as trainer:
        load = functools.lru_cache(maxsize=1)(lambda number: trainer.load(hedger, draw(number)))
        trainer.policy.initialise(derive_seed(seed, "weights"))
        trainer.loops[0].run(
            config.steps,
            seed=seed,
            monitor=monitor,
            before_call=lambda done: load(done // config.pool_batches if config.fresh_paths else 0),
        )
        hedger.policy.set_weights(trainer.policy.get_weights())
        hedger.premium.set_weights(trainer.premium.get_weights())
    own, option = prices.select(hedger.card.assets), OptionConfig(days=config.horizon)
    replay = Replay(contract, option, own, implied_vol, length, len(prices))
    say = temper(hedger, first_pool, replay)
    source = {name: card[name] for name in GENERATOR_FACTS if name in card}
    hedger.record_origin(prices, config, seed, generator=source, network_say=say, **facts)
    return hedger


def _learn_trust(
    hedger: Hedger, data: Prices | Curves, implied_vol: pd.DataFrame
) -> dict[str, float]:
    prices = closes(data)
    trust = implied_trust(hedger.contract, prices, implied_vol)
    hedger.market.trust.assign(trust / [1, days_a_year(prices.dates) ** 0.5])
    return dict(zip(("forecast", "implied_vol"), trust.round(3), strict=True))


class Trainer:
    """The compiled training step and the pool of paths that it reads."""

    def __init__(self, contract: Contract, config: HedgerConfig) -> None:
        self._config, self._parts = config, _parts(config)
        # XLA runs one program on one core, so a large batch is shared between two programs.
        self._lanes = 2 - self._parts % 2
        self._pool: dict[str, tf.Variable] = {}
        inputs = MarketState.feature_count(contract, config.history_length)
        self.policy, self.premium = Policy(contract, config, inputs), Premium(contract, config)
        covariance = tf.Variable(tf.zeros([len(contract.assets)] * 2), trainable=False)
        self._episodes = Episodes(contract, config, self.policy, self.premium, covariance)
        self._adam = Adam(
            self._episodes.weights, config.learning_rate, decay_steps=config.steps, clip_norm=5.0
        )
        loop = Loop(
            "hedger",
            self._step,
            losses=["loss", "error"],
            state=self._adam.state,
            steps_per_call=config.pool_batches if config.fresh_paths else STEPS_PER_CALL,
            jit=self._lanes == 1,
        )
        self.loops = [loop]

    def load(self, hedger: Hedger, scenarios: Scenarios) -> None:
        """Reads every date of every path once, and lays the result out part by part."""
        days_left, option, pieces = self._episodes.days_left, hedger.contract.option(), []
        market = cast(MarketState, hedger.market)
        for prices, contract_days in scenarios.joined():
            paths = prices[:, -len(days_left) - 1 :]
            known = {"paths": paths}
            if option.averages:
                known["average"] = option.settlements(paths[:, :-1], 1)
            by_date = {name: x.swapaxes(0, 1).astype(np.float32) for name, x in known.items()}
            state = market.call(tf.constant(prices[:, :-1]), days_left, contract_days)
            pieces.append(by_date | state)
        for name in pieces[0]:
            axis = 2 if name == "features" else 1
            values = tf.concat([piece[name] for piece in pieces], axis)
            parts = tf.stack(tf.split(values, self._config.pool_batches * self._parts, axis))
            parts = tf.reshape(parts, [-1, self._parts // self._lanes, *parts.shape[1:]])
            if name in self._pool:
                self._pool[name].assign(parts)
            else:
                self._pool[name] = tf.Variable(parts, trainable=False)
        self._episodes.covariance.assign(hedger.market.covariance.value)

    def _add_up(self, parts: Tensors, draws: tf.Tensor, read: list[Any]) -> list[tf.Tensor]:
        """Returns the summed losses and gradients of some parts of a batch.

        It is handed values: a program locks the variables that it reads, and would be compiled
        again for each row of the pool that it was told to slice.
        """
        covariance, weights = read
        episodes = dataclasses.replace(self._episodes, covariance=covariance)

        def add_part(part: tf.Tensor, *totals: tf.Tensor) -> list[tf.Tensor]:
            batch = {name: values[part] for name, values in parts.items()}
            with keras.StatelessScope(list(zip(episodes.weights, weights, strict=True))):
                added = tf.nest.flatten(episodes.play(*in_memory((batch, draws[part]))))
            return [part + 1, *map(tf.add, totals, added)]

        totals = [0, tf.zeros(2), *map(tf.zeros_like, weights)]
        return tf.while_loop(lambda part, *_: part < draws.shape[0], add_part, totals)[1:]

    def _step(self, index: tf.Tensor, seed: tf.Tensor) -> Tensors:
        config, parts, each = self._config, self._parts, self._parts // self._lanes
        shape = [self._lanes, each, 3, config.batch_size // parts]
        draws = tf.unstack(tf.random.stateless_uniform(shape, seed, -1, 1, alg="philox"))
        add_up, update = self._add_up, self._update
        if self._lanes > 1:
            add_up = tf.function(add_up, jit_compile=True, autograph=False)
            update = tf.function(update, jit_compile=True, autograph=False)
        variables, sums = [self._episodes.covariance, self._episodes.weights], []
        read = tf.nest.map_structure(tf.convert_to_tensor, variables)
        for lane, drawn in enumerate(draws):
            row = index % config.pool_batches * self._lanes + lane
            sums.append(add_up({name: x[row] for name, x in self._pool.items()}, drawn, read))
        return update(index, sums)

    def _update(self, index: tf.Tensor, sums: list[list[tf.Tensor]]) -> Tensors:
        config = self._config
        losses, *gradients = (tf.add_n(each) / self._parts for each in zip(*sums, strict=True))
        if config.closed_form:
            # Overall levels are mended first: a network that is far off learns bumps that stay.
            shaping = tf.cast(index >= config.steps // 10, tf.float32)
            gradients = [shaping * gradient for gradient in gradients[:-3]] + gradients[-3:]
        self._adam.apply(gradients)
        return {"loss": losses[0], "error": tf.sqrt(losses[1])}


def _parts(config: HedgerConfig) -> int:
    """Returns how many equal parts a batch is cut into, so that each stays in the CPU's cache.

    That is an even number, or 1.
    """
    dates = 1 if config.position_input else config.horizon
    wanted = -(-config.batch_size * dates * max(config.hidden_units, default=1) // CACHED_VALUES)
    is_large = (
        config.batch_size * config.horizon * max(config.hidden_units, default=1) > CACHED_VALUES
    )
    counts = range(wanted + wanted % 2, 2 * wanted + 1, 2) if is_large else ()
    return next((parts for parts in counts if config.batch_size % parts == 0), 1)


def _unnamed(contract: Contract, config: HedgerConfig) -> tuple[Contract, HedgerConfig]:
    """Lets hedgers share a trainer if only their assets' names and prices differ."""

    def numbered(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(contract.assets.index(name)) for name in names)

    unnamed = dataclasses.replace(
        contract,
        assets=numbered(contract.assets),
        underlying=numbered(contract.underlying),
        instruments=numbered(contract.instruments),
        typical_prices=(),
    )
    return unnamed, dataclasses.replace(config, underlying=(), instruments=())
