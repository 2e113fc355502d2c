"""Losses whose minimum over the premium is the price under each risk measure.

They are optimised certainty equivalents (Buehler et al., 2019), one value a path. The term
`-pnl` is left out of CVaR and entropic risk: the caller adds the part of it that is not drift.
"""

import tensorflow as tf

from zoo.hedging.config import HedgerConfig

# Beyond this exponent the entropic loss grows linearly: under heavy tails its mean is infinite.
LARGEST_EXPONENT = 6.0


def risk_loss(
    config: HedgerConfig,
    amounts: dict[str, tf.Tensor],
    pnl: tf.Tensor,
    *,
    notional: tf.Tensor,
    unit: tf.Tensor,
) -> tf.Tensor:
    """Returns the loss, in multiples of `unit`, of charging `amounts` for an uncertain `pnl`."""
    if config.risk == "variance":
        return tf.square((amounts["premium"] + pnl) / unit)
    if config.risk == "entropic":
        aversion = config.risk_aversion / notional
        exponent = -aversion * (amounts["premium"] + pnl)
        capped = tf.minimum(exponent, LARGEST_EXPONENT)
        growth = tf.math.expm1(capped) + tf.exp(LARGEST_EXPONENT) * (exponent - capped)
        return (growth - exponent) / (aversion * unit)
    margin = amounts["threshold"] + pnl
    excess = tf.nn.relu(-margin) / (1 - config.cvar_level)
    # The premium is the mean of this estimate of CVaR, and moves nothing else.
    estimate = tf.stop_gradient(amounts["threshold"] + excess)
    pricing = tf.square((amounts["premium"] - estimate) / unit) * (1 - config.cvar_level)
    return (margin + excess) / unit + pricing
