"""Sells options on a batch of simulated paths, hedges them, and gives the loss to minimise."""

import dataclasses

import numpy as np
import tensorflow as tf
from keras import ops

from zoo.hedging.config import HedgerConfig
from zoo.hedging.contract import Contract
from zoo.hedging.features import describe, with_position, within
from zoo.hedging.ledger import flows
from zoo.hedging.objectives import risk_loss
from zoo.hedging.policy import Policy
from zoo.hedging.quotes import Quotes
from zoo.signature import Tensors
from zoo.training.recurrence import State, differentiable_scan
from zoo.training.xla import in_memory


@dataclasses.dataclass(frozen=True)
class Episodes:
    contract: Contract
    config: HedgerConfig
    policy: Policy
    covariance: tf.Variable

    @property
    def days_left(self) -> np.ndarray:
        return np.arange(self.config.horizon, 0, -1, dtype=np.int32)[:, None]

    def play(self, batch: Tensors, draws: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Returns the loss and the mean squared error in % of the notional, and the gradients.

        Args:
            batch: The market's state on each date, with the `paths` and their `notional`.
            draws: Uniform from -1 to 1, `[2, paths]`.
        """
        contract, config, policy = self.contract, self.config, self.policy
        paths, notional = batch["paths"], batch["notional"]
        strike, sold, live = self._sell(paths, batch["daily_move"], draws)
        strike = in_memory(strike)
        features = describe(contract, batch, self.covariance, paths[:-1], strike, self.days_left)
        payoff = contract.option(strike).payoff(tf.transpose(paths, [1, 0, 2]), ops)
        unit = batch["daily_move"] + 1e-4 * notional

        def at_sale(values: tf.Tensor) -> tf.Tensor:
            return values[0] if sold is None else tf.reduce_sum(values * sold, 0)

        with tf.GradientTape() as tape:
            outputs, hedges = self._hedge(features, live)
            held = tf.pad(hedges[:-1], [[1, 0], [0, 0], [0, 0]])
            amounts = Quotes(contract, config.closed_form, features, outputs).premiums(held)
            gains, costs, _ = flows(contract, paths, hedges, ops)
            net = gains - costs if contract.has_costs else gains
            pnl = tf.reduce_sum(net, 0) - payoff
            first = tf.nest.map_structure(at_sale, amounts)
            loss = risk_loss(config, first, pnl, notional=at_sale(notional), unit=at_sale(unit))
            if config.risk != "variance":
                # A forward's gains have no mean. Leaving them out leaves nothing to speculate on.
                earned = -costs if config.remove_drift else net
                loss -= tf.reduce_sum(earned, 0) / at_sale(unit)
            # Each later date prices the rest of the life, which teaches every shorter premium.
            from_each_date = np.triu(np.ones((config.horizon, config.horizon), np.float32))
            rest = tf.stop_gradient(tf.matmul(from_each_date, net) - payoff)
            later = risk_loss(config, amounts, rest, notional=notional, unit=unit)
            loss = tf.reduce_mean(loss) + tf.reduce_mean(later if live is None else later * live)
        error = 100 * (first["premium"] + pnl) / at_sale(notional)
        losses = tf.stack([loss, tf.reduce_mean(tf.square(error))])
        return losses, tape.gradient(loss, policy.weights)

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
