"""Trains a hedger on a generator's paths."""

import dataclasses
import functools
import threading

import numpy as np
import tensorflow as tf

from zoo.hedging import ledger
from zoo.hedging.calibration import calibrate
from zoo.hedging.config import YEAR_OF_PRICES, HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.hedger import Hedger
from zoo.hedging.objectives import risk_loss
from zoo.hedging.policy import Policy, Tensors, within
from zoo.hedging.scenarios import Scenarios, draw_scenarios, generator_prices, without_drift
from zoo.market.prices import Prices
from zoo.model import Model
from zoo.training.loop import Loop
from zoo.training.monitor import Monitor
from zoo.training.optimizer import Descent
from zoo.training.seeds import derive_seed

STEPS_PER_CALL = 100
GENERATOR_FACTS = ("name", "trainer", "train_start", "train_end", "data_hash")


def train(
    config: HedgerConfig, generator: Model, prices: Prices, seed: int, monitor: Monitor | None
) -> Hedger:
    contract = Contract.settle(config, *generator_prices(generator.card, prices))
    length = config.history_length or max(1, min(YEAR_OF_PRICES, len(prices) // 3))
    config = dataclasses.replace(config, history_length=length)
    facts = {name: generator.card[name] for name in GENERATOR_FACTS if name in generator.card}
    hedger = Hedger(contract.to_card(), config.to_dict())
    hedger.record_origin(prices, config, seed, generator=facts)
    batches = max(1, config.pool_paths // config.batch_size)

    @functools.lru_cache(maxsize=1)
    def draw(number: int) -> Scenarios:
        scenarios = draw_scenarios(
            generator,
            prices,
            contract.assets,
            history_length=length,
            steps=config.horizon,
            count=batches * config.batch_size,
            seed=derive_seed(seed, "pool", number),
            stress=config.volatility_stress,
        )
        return without_drift(scenarios, contract.is_log) if config.remove_drift else scenarios

    calibrate(hedger, draw(0))
    trainer, loaded = trainer_for(contract, config), None

    def refill(done: int) -> None:
        nonlocal loaded
        number = done // batches if config.fresh_paths else 0
        if number != loaded:
            trainer.load(hedger, draw(number))
            loaded = number

    with trainer.lock:
        trainer.reset(derive_seed(seed, "weights"))
        trainer.loop.run(config.steps, seed=seed, monitor=monitor, before_call=refill)
        hedger.policy.set_weights(trainer.policy.get_weights())
    return hedger


class Trainer:
    """The compiled training step and the pool of paths that it reads."""

    def __init__(self, contract: Contract, config: HedgerConfig) -> None:
        self._contract, self._config = contract, config
        self._batches = max(1, config.pool_paths // config.batch_size)
        self._days_left = np.arange(config.horizon, 0, -1, dtype=np.int32)[:, None]
        self._pool: dict[str, tf.Variable] = {}
        self._covariance = tf.Variable(tf.zeros([len(contract.assets)] * 2))
        self.lock = threading.Lock()
        self.policy = Policy(contract, config)
        self._descent = Descent(
            self.policy.weights, config.learning_rate, decay_steps=config.steps, clip_norm=5.0
        )
        self.loop = Loop(
            "hedger",
            self._step,
            losses=["loss", "error"],
            state=self._descent.state,
            steps_per_call=self._batches if config.fresh_paths else STEPS_PER_CALL,
        )

    def reset(self, seed: int) -> None:
        for variable in self._descent.state:
            variable.assign(tf.zeros_like(variable))
        self.policy.initialise(seed)

    def load(self, hedger: Hedger, scenarios: Scenarios) -> None:
        """Reads every date of every path once, and lays the result out batch by batch."""
        read = hedger.market.read
        states = [read(tf.constant(part[:, :-1]), self._days_left) for part in scenarios.joined()]
        pool = {name: np.concatenate([state[name] for state in states], 1) for name in states[0]}
        pool["paths"] = scenarios.paths.swapaxes(0, 1)
        pool["notional"] = ledger.notional(hedger.contract, tf.constant(pool["paths"][:-1])).numpy()
        for name, values in pool.items():
            batched = values.reshape(len(values), self._batches, -1, *values.shape[2:]).swapaxes(
                0, 1
            )
            if name in self._pool:
                self._pool[name].assign(batched)
            else:
                self._pool[name] = tf.Variable(batched, trainable=False)
        self._covariance.assign(hedger.market.covariance.value)

    def _step(self, index: tf.Tensor, seed: tf.Tensor) -> Tensors:
        contract, config = self._contract, self._config
        state = {name: pool[index % self._batches] for name, pool in self._pool.items()}
        paths, notional = state.pop("paths"), state.pop("notional")
        strike, sold, live = self._sell(paths, state["daily_move"], seed)
        average = ledger.running_average(contract, paths)[:-1]
        frame = self.policy.frame(
            state, self._covariance, paths[:-1], strike, self._days_left, average
        )
        payoff = ledger.payoff(contract, paths, strike)
        unit = state["daily_move"] + 1e-4 * notional

        def at_sale(values: tf.Tensor) -> tf.Tensor:
            return values[0] if sold is None else tf.reduce_sum(values * sold, 0)

        with tf.GradientTape() as tape:
            outputs, hedges = self._roll_out(frame, live)
            positions = tf.pad(hedges[:-1], [[1, 0], [0, 0], [0, 0]])
            amounts = self.policy.premiums(frame, outputs, positions)
            gains, costs, _ = ledger.flows(contract, paths, hedges)
            net = gains - costs if contract.has_costs else gains
            pnl = tf.reduce_sum(net, 0) - payoff
            first = tf.nest.map_structure(at_sale, amounts)
            loss = risk_loss(config, first, pnl, notional=at_sale(notional), unit=at_sale(unit))
            if config.risk != "variance":
                # A forward's gains have no mean. Leaving them out leaves nothing to speculate on.
                earned = -costs if config.remove_drift else net
                loss -= tf.reduce_sum(earned, 0) / at_sale(unit)
            # Each later date prices the rest of the life, which teaches every shorter premium.
            rest = tf.stop_gradient(tf.cumsum(net, reverse=True) - payoff)
            later = risk_loss(config, amounts, rest, notional=notional, unit=unit)
            loss = tf.reduce_mean(loss) + tf.reduce_mean(later if live is None else later * live)
        self._descend(tape.gradient(loss, self.policy.weights), index)
        error = 100 * (first["premium"] + pnl) / at_sale(notional)
        return {"loss": loss, "error": tf.sqrt(tf.reduce_mean(tf.square(error)))}

    def _descend(self, gradients: list[tf.Tensor], index: tf.Tensor) -> None:
        """Mends overall levels first: a network that is far off learns bumps that stay."""
        if self._config.closed_form:
            shaping = tf.cast(index >= self._config.steps // 10, tf.float32)
            gradients = [shaping * gradient for gradient in gradients[:-1]] + gradients[-1:]
        self._descent.apply(gradients)

    def _sell(
        self, paths: tf.Tensor, daily_move: tf.Tensor, seed: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor | None, tf.Tensor | None]:
        """Draws the strikes, and marks the date of each sale and the dates from then on.

        Without costs every date is as good as a sale, so all options are sold on the first.
        """
        contract, config = self._contract, self._config
        draws = tf.random.stateless_uniform([2, config.batch_size], seed, -1, 1, alg="philox")
        reach = daily_move * (config.strike_range * np.sqrt(self._days_left))
        strikes = ledger.basket(contract, paths[:-1]) + draws[0] * reach
        if not contract.has_costs:
            return strikes[0], None, None
        # Half are sold late, to learn how much of a short-lived option is worth hedging at all.
        late = tf.floor(tf.nn.relu(draws[1]) * (config.horizon - contract.averaging_days + 1))
        age = np.arange(config.horizon, dtype=np.float32)[:, None] - late
        sold, live = tf.cast(tf.equal(age, 0), tf.float32), tf.cast(age >= 0, tf.float32)
        return tf.reduce_sum(strikes * sold, 0), sold, live

    def _roll_out(self, frame: Tensors, live: tf.Tensor | None) -> tuple[Tensors, tf.Tensor]:
        """Returns the network's outputs and the hedge on every date."""
        policy, flat = self.policy, tf.zeros_like(frame["unit_costs"][0])
        frame = frame if live is None else {**frame, "live": live[..., None]}

        def band(frame: Tensors, outputs: Tensors) -> tuple[tf.Tensor, ...]:
            edges = policy.band(frame, outputs)
            return edges if live is None else tuple(edge * frame["live"] for edge in edges)

        if not self._config.position_input:
            outputs = policy.network(frame, None)
            edges = band(frame, outputs)
            if live is None:
                return outputs, edges[0]
            return outputs, tf.scan(lambda held, edge: within(held, *edge), edges, flat)

        def trade(before: tuple[Tensors, tf.Tensor], today: Tensors) -> tuple[Tensors, tf.Tensor]:
            outputs = policy.network(today, before[1])
            lower, upper = band(today, outputs)
            return outputs, lower if live is None else within(before[1], lower, upper)

        shapes = policy.network({name: value[0] for name, value in frame.items()}, flat)
        return tf.scan(trade, frame, (tf.nest.map_structure(tf.zeros_like, shapes), flat))


def trainer_for(contract: Contract, config: HedgerConfig) -> Trainer:
    """Returns the last trainer again if only the assets' names and prices differ."""

    def numbered(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(contract.assets.index(name)) for name in names)

    names = {
        key: numbered(getattr(contract, key)) for key in ("assets", "underlying", "instruments")
    }
    return _last_trainer(
        dataclasses.replace(contract, typical_prices=(), **names),
        dataclasses.replace(config, underlying=(), instruments=()),
    )


_last_trainer = functools.lru_cache(maxsize=1)(Trainer)
