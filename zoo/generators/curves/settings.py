"""What a generator's settings mean for curves, and which curves it can learn from."""

import dataclasses
from typing import Any

import numpy as np

from zoo.errors import UserError
from zoo.generators.config import GeneratorConfig
from zoo.generators.curves.fitting import check_length, daily_moves
from zoo.generators.curves.strips import return_kinds
from zoo.limits import MAX_CONTRACTS
from zoo.market.curves import Curves

# The curve layer stands in for the volatility filter, and keeps each contract's mean.
_IDLE = ("jump_filter", "drift", "trend", "volatility_filter", "coverage", "volatility_doubt")


def shape_of(config: GeneratorConfig, curves: Curves) -> dict[str, Any]:
    """Settles a model's `months` and `returns`."""
    kinds, assets = list(config.returns or return_kinds(curves)), len(curves.assets)
    if len(kinds) not in (1, assets):
        raise UserError(f"`returns` takes one value, or one for each of {assets} assets.")
    # The whole file's longest curve, so that a model can start from its test dates too.
    months = config.months or curves.prices.shape[2]
    return {"months": months, "returns": kinds * (assets // len(kinds))}


def check_curves(config: GeneratorConfig, curves: Curves) -> None:
    for field in dataclasses.fields(config):
        if field.name in _IDLE and getattr(config, field.name) != field.default:
            raise UserError(f"`{field.name}` has no effect on curves. Leave it out.")
    months, kinds = shape_of(config, curves).values()
    if len(kinds) * months > MAX_CONTRACTS:
        raise UserError(
            f"These curves have {len(kinds) * months:,} contracts, and a model takes "
            f"{MAX_CONTRACTS}. Keep the nearest with `months`, or pick assets with `columns`."
        )
    check_length(curves, months)
    _, moves, real = daily_moves(curves, np.array(kinds) == "log", months)
    for asset, days in zip(curves.assets, real.any(axis=2).sum(axis=0), strict=True):
        if days < len(moves) / 2:
            raise UserError(
                f"{asset!r} moves on only {days:,} of the {len(moves):,} training dates: on the "
                "others it has no usable quote, or stands still. Leave it out with `columns`, or "
                "`start` later."
            )
