"""What an ensemble and each of its members would do. It runs eagerly, so it compiles nothing."""

import numpy as np
import tensorflow as tf

from zoo.market.candles import Candles
from zoo.trading.days import actions_by_position, own_choices, positions_taken, tensors
from zoo.trading.requests import POSITIONS, answerable
from zoo.trading.trader import Trader


def decide(
    trader: Trader, candles: Candles, rows: np.ndarray, choices: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Returns targets for `follow`: the ensemble's `[days, 3]`, the members' `[days, members, 3]`.

    Args:
        candles: With the trader's fundamentals. While one is missing, all are flat.
        choices: `[len(candles), 3]`, if the actions are rules to follow and not positions.
    """
    known = answerable(candles)[rows]
    members = np.zeros((len(rows), trader.config.members, len(POSITIONS)), dtype=int)
    if known.any():
        features, toll = trader.observe(**tensors(candles, rows[known]))
        options = (own_choices(candles) if choices is None else choices)[rows[known]]
        actions = actions_by_position(trader.network(features), toll.numpy(), options)
        members[known] = positions_taken(actions, options)
    ballots = members.swapaxes(0, 1).reshape(trader.config.members, -1) + 1
    held = tf.constant(np.tile(np.array(POSITIONS, np.int32), len(rows)))
    return trader.vote(ballots, held)["target"].numpy().reshape(len(rows), -1), members
