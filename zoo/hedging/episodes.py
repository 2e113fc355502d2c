"""Sells options on a batch of simulated paths, hedges them, and gives the loss to minimise."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.features import describe, premium_terms, with_position, within
from zoo.hedging.ledger import flows
from zoo.hedging.objectives import risk_loss
from zoo.hedging.policy import Policy
from zoo.hedging.premium import Premium
from zoo.hedging.quotes import Quotes
from zoo.instruments import Right
from zoo.signature import Tensors
from zoo.training.recurrence import State, differentiable_scan
from zoo.training.xla import in_memory

PRICED_LIVES = 6


@dataclasses.dataclass(frozen=True)
class Episodes:
    contract: Contract
    config: HedgerConfig
    policy: Policy
    premium: Premium
    covariance: tf.Variable | tf.Tensor

    @property
    def days_left(self) -> np.ndarray:
        return np.arange(self.config.horizon, 0, -1, dtype=np.int32)[:, None]

    def play(self, batch: Tensors, draws: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Returns the loss and the mean squared error in % of the notional, and the gradients.

        Args:
            batch: The market's state on each date, with the `paths`.
            draws: Uniform from -1 to 1, `[3, paths]`.
        """
        contract, config, paths = self.contract, self.config, batch["paths"]
        strike, sold, live = self._sell(paths, batch["daily_move"], draws)
        strike, by_path = in_memory(strike), tf.transpose(paths, [1, 0, 2])
        payoff = contract.option(strike).payoff(by_path, ops)
        if not contract.has_parity:
            put = dataclasses.replace(contract.option(strike), right=Right.PUT)
            payoff = tf.where(draws[2] < 0, put.payoff(by_path, ops), payoff)
            batch = {**batch, "side": tf.where(draws[2] < 0, -1.0, 1.0)}
        features = describe(contract, batch, self.covariance, paths[:-1], strike, self.days_left)

        def at_sale(values: tf.Tensor) -> tf.Tensor:
            return values[:1] if sold is None else tf.reduce_sum(values * sold, 0, keepdims=True)

        def when_priced(values: tf.Tensor) -> tf.Tensor:
            return tf.concat([at_sale(values), tf.gather(values, self._later_dates)], 0)

        terms = premium_terms(contract, batch, features, self.days_left)
        terms = in_memory(tf.nest.map_structure(when_priced, terms))
        notional = terms["notional"]
        unit = when_priced(batch["daily_move"]) + 1e-4 * notional
        weights = [weight.value for weight in self.weights]
        with tf.GradientTape() as tape:
            tape.watch(weights)
            outputs, hedges = self._hedge(features, live)
            quotes = Quotes(contract, config.closed_form, features, outputs)
            gains, costs, _ = flows(contract, paths, hedges, ops)
            net = gains - costs if contract.has_costs else gains
            # Later dates price the rest of the life, which teaches the shorter premiums.
            after = np.float32(np.arange(config.horizon) >= self._later_dates[:, None])
            rest = tf.stop_gradient(tf.matmul(after, net))
            pnl = tf.concat([tf.reduce_sum(net, 0, keepdims=True), rest], 0) - payoff
            amounts = {"premium": self.premium.call(terms)}
            if contract.has_costs:
                held = tf.pad(hedges[:-1], [[1, 0], [0, 0], [0, 0]])
                amounts["premium"] -= tf.stop_gradient(when_priced(quotes.saving(held)))
            if "threshold" in outputs:
                margin = when_priced(quotes.relevance() * outputs["threshold"][..., 0])
                amounts["threshold"] = (
                    tf.stop_gradient(amounts["premium"]) + terms["life_move"] * margin
                )
            losses = risk_loss(config, amounts, pnl, notional=notional, unit=unit)
            first, later = losses[0], losses[1:]
            if config.risk != "variance":
                # A forward's gains have no mean. Leaving them out leaves nothing to speculate on.
                first -= tf.reduce_sum(-costs if config.remove_drift else net, 0) / unit[0]
            later = later if live is None else later * tf.gather(live, self._later_dates)
            loss = tf.reduce_mean(first) + tf.reduce_mean(later)
        error = 100 * (amounts["premium"] + pnl)[0] / notional[0]
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        return tf.stack([loss, tf.reduce_mean(tf.square(error))]), gradients

    @property
    def weights(self) -> list[keras.Variable]:
        """The last three set overall levels."""
        return [*self.policy.weights, *self.premium.weights]

    @property
    def _later_dates(self) -> np.ndarray:
        horizon = self.config.horizon
        return horizon - np.unique(np.geomspace(1, horizon, PRICED_LIVES).round()).astype(np.int32)

    def _sell(
        self, paths: tf.Tensor, daily_move: tf.Tensor, draws: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor | None, tf.Tensor | None]:
        """Returns the strikes, and marks the date of each sale and the dates from then on.

        Without costs every date is as good as a sale, so all options are sold on the first.
        """
        contract, config = self.contract, self.config
        reach = daily_move * (config.strike_range * np.sqrt(self.days_left))
        strikes = contract.option().level(paths[:-1], ops) + draws[0] * reach
        if not contract.has_costs:
            return strikes[0], None, None
        # Half are sold late, to learn how much of a short-lived option is worth hedging at all.
        late = tf.floor(tf.nn.relu(draws[1]) * (config.horizon - contract.averaging_days + 1))
        age = np.arange(config.horizon, dtype=np.float32)[:, None] - late
        sold, live = tf.cast(tf.equal(age, 0), tf.float32), tf.cast(age >= 0, tf.float32)
        return tf.reduce_sum(strikes * sold, 0), sold, live

    def _hedge(self, features: Tensors, live: tf.Tensor | None) -> tuple[Tensors, tf.Tensor]:
        """Returns the network's outputs and the hedge on every date."""
        policy, flat = self.policy, tf.zeros_like(features["unit_costs"][0])
        features = features if live is None else {**features, "live": live[..., None]}

        def band(features: Tensors, outputs: Tensors) -> tuple[tf.Tensor, ...]:
            edges = Quotes(self.contract, self.config.closed_form, features, outputs).band()
            return edges if live is None else tuple(edge * features["live"] for edge in edges)

        if not self.config.position_input:
            outputs = policy.call(features["inputs"])
            edges = band(features, outputs)
            if live is None:
                return outputs, edges[0]
            return outputs, tf.scan(lambda held, edge: within(held, *edge), edges, flat)

        # Each step of the scan sees the tensors of one date, and gives `[values, options]`.
        dates = {name: value[:, None] for name, value in features.items() if name != "inputs"}

        def trade(inputs: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
            held, date = state
            row = tf.cast(date, tf.int32)
            today = in_memory({name: values[row] for name, values in dates.items()})
            outputs = policy.call(
                with_position(self.contract, {**today, "inputs": inputs[:, None]}, held)
            )
            lower, upper = band(today, outputs)
            hedge = lower if live is None else within(held, lower, upper)
            rows = [tf.transpose(values[0]) for values in (*outputs.values(), hedge)]
            return tf.concat(rows, 0), [hedge, date + 1]

        inputs, start = tf.transpose(features["inputs"], [1, 0, 2]), [flat[None], tf.constant(0.0)]
        rows = differentiable_scan(trade, inputs, start, policy.weights)
        names, sizes = zip(*policy.heads, strict=True)
        *outputs, hedges = tf.split(tf.transpose(rows, [0, 2, 1]), [*sizes, -1], 2)
        return dict(zip(names, outputs, strict=True)), hedges
