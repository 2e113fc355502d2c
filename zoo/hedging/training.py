"""Trains a hedger on a generator's paths."""

import dataclasses
import functools

import numpy as np
import tensorflow as tf

from zoo.hedging.calibration import calibrate
from zoo.hedging.config import YEAR_OF_PRICES, HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.episodes import Episodes
from zoo.hedging.hedger import Hedger
from zoo.hedging.policy import Policy
from zoo.hedging.scenarios import Scenarios, draw_scenarios, generator_prices, without_drift
from zoo.market.checks import check_data
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.signature import Tensors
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
    config: HedgerConfig, generator: Model, prices: Prices, seed: int, monitor: Monitor | None
) -> Hedger:
    check_data(generator.card, prices)
    contract = Contract.settle(config, *generator_prices(generator.card, prices))
    length = config.history_length or max(1, min(YEAR_OF_PRICES, len(prices) // 3))
    config = dataclasses.replace(config, history_length=length)
    facts = {name: generator.card[name] for name in GENERATOR_FACTS if name in generator.card}
    hedger = Hedger(contract.to_card(), config.to_dict(), mends_history=True)
    hedger.record_origin(prices, config, seed, generator=facts)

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

    calibrate(hedger, draw(0))
    with compiled(Trainer, *_unnamed(contract, config)) as trainer:
        load = functools.lru_cache(maxsize=1)(lambda number: trainer.load(hedger, draw(number)))
        trainer.policy.initialise(derive_seed(seed, "weights"))
        trainer.loops[0].run(
            config.steps,
            seed=seed,
            monitor=monitor,
            before_call=lambda done: load(done // config.pool_batches if config.fresh_paths else 0),
        )
        hedger.policy.set_weights(trainer.policy.get_weights())
    return hedger


class Trainer:
    """The compiled training step and the pool of paths that it reads."""

    def __init__(self, contract: Contract, config: HedgerConfig) -> None:
        self._config, self._parts = config, _parts(config)
        self._pool: dict[str, tf.Variable] = {}
        self.policy = Policy(contract, config)
        covariance = tf.Variable(tf.zeros([len(contract.assets)] * 2), trainable=False)
        self._episodes = Episodes(contract, config, self.policy, covariance)
        self._adam = Adam(
            self.policy.weights, config.learning_rate, decay_steps=config.steps, clip_norm=5.0
        )
        loop = Loop(
            "hedger",
            self._step,
            losses=["loss", "error"],
            state=self._adam.state,
            steps_per_call=config.pool_batches if config.fresh_paths else STEPS_PER_CALL,
        )
        self.loops = [loop]

    def load(self, hedger: Hedger, scenarios: Scenarios) -> None:
        """Reads every date of every path once, and lays the result out part by part."""
        days_left, option, pieces = self._episodes.days_left, hedger.contract.option(), []
        for prices in scenarios.joined():
            paths = prices[:, -len(days_left) - 1 :]
            known = {"paths": paths, "notional": hedger.contract.notional(paths[:, :-1])}
            if option.averages:
                known["average"] = option.settlements(paths[:, :-1], 1)
            by_date = {name: x.swapaxes(0, 1).astype(np.float32) for name, x in known.items()}
            pieces.append(by_date | hedger.market.call(tf.constant(prices[:, :-1]), days_left))
        for name in pieces[0]:
            axis = 2 if name == "features" else 1
            values = tf.concat([piece[name] for piece in pieces], axis)
            parts = tf.stack(tf.split(values, self._config.pool_batches * self._parts, axis))
            if name in self._pool:
                self._pool[name].assign(parts)
            else:
                self._pool[name] = tf.Variable(parts, trainable=False)
        self._episodes.covariance.assign(hedger.market.covariance.value)

    def _step(self, index: tf.Tensor, seed: tf.Tensor) -> Tensors:
        config, parts = self._config, self._parts
        shape = [parts, 2, config.batch_size // parts]
        draws = tf.random.stateless_uniform(shape, seed, -1, 1, alg="philox")

        def add_part(part: tf.Tensor, *totals: tf.Tensor) -> list[tf.Tensor]:
            row = index % config.pool_batches * parts + part
            batch = {name: values[row] for name, values in self._pool.items()}
            added = tf.nest.flatten(self._episodes.play(*in_memory((batch, draws[part]))))
            return [
                part + 1,
                *(total + new / parts for total, new in zip(totals, added, strict=True)),
            ]

        totals = [0, tf.zeros(2), *map(tf.zeros_like, self.policy.weights)]
        _, losses, *gradients = tf.while_loop(lambda part, *_: part < parts, add_part, totals)
        if config.closed_form:
            # Overall levels are mended first: a network that is far off learns bumps that stay.
            shaping = tf.cast(index >= config.steps // 10, tf.float32)
            gradients = [shaping * gradient for gradient in gradients[:-1]] + gradients[-1:]
        self._adam.apply(gradients)
        return {"loss": losses[0], "error": tf.sqrt(losses[1])}


def _parts(config: HedgerConfig) -> int:
    """Returns how many equal parts a batch is cut into, so that each stays in the CPU's cache."""
    dates = 1 if config.position_input else config.horizon
    wanted = -(-config.batch_size * dates * max(config.hidden_units, default=1) // CACHED_VALUES)
    divisors = (parts for parts in range(wanted, 2 * wanted) if config.batch_size % parts == 0)
    return next(divisors, 1)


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
