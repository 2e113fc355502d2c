"""The terms of an option and of its hedge, as they stand on a hedger's card."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from zoo.errors import UserError
from zoo.hedging.config import HedgerConfig
from zoo.market.prices import Prices


@dataclasses.dataclass(frozen=True)
class Contract:
    """Every payoff is a call on a weighted sum of prices: a put has negative weight and strike.

    Attributes:
        assets: The underlying, then the other instruments.
        returns: `log` or `difference`, for each asset.
        averaging_days: 1 unless the payoff is `asian`.
        min_position: For each instrument, or empty for no limit. So is `max_position`.
        typical_prices: Each asset's mean absolute training price, rounded. It stands for the
            price in the notional of a `difference` asset, which may be at zero.
    """

    assets: tuple[str, ...]
    returns: tuple[str, ...]
    payoff: str
    underlying: tuple[str, ...]
    weights: tuple[float, ...]
    instruments: tuple[str, ...]
    averaging_days: int
    cost_rate: tuple[float, ...]
    min_position: tuple[float, ...]
    max_position: tuple[float, ...]
    typical_prices: tuple[float, ...]

    @classmethod
    def settle(cls, config: HedgerConfig, prices: Prices, returns: Sequence[str]) -> Self:
        """Fills in the defaults, given the training prices and each asset's kind of returns."""
        is_spread = config.payoff == "spread"
        weights = config.weights or ((1.0, -1.0) if is_spread else (1.0,))
        underlying = config.underlying or tuple(prices.assets[: len(weights)])
        if len(underlying) > 1 and not is_spread:
            raise UserError(
                f"A {config.payoff} has one --underlying. For more, use --payoff=spread."
            )
        if len(weights) != len(underlying):
            raise UserError(
                f"The payoff has {len(weights)} --weights, but its --underlying is "
                f"{', '.join(underlying)}. Give one weight for each asset."
            )
        instruments = config.instruments or underlying
        for flag, names in (("underlying", underlying), ("instruments", instruments)):
            if len(set(names)) < len(names):
                raise UserError(f"--{flag} names an asset twice. Give each once.")
            if unknown := [name for name in names if name not in prices.assets]:
                raise UserError(
                    f"--{flag} names {unknown[0]!r}, which the generator does not simulate. "
                    f"Choose from {', '.join(prices.assets)}."
                )
        assets = tuple(dict.fromkeys(underlying + instruments))
        sizes = prices.select(assets).levels.abs().mean()
        return cls(
            assets=assets,
            returns=tuple(returns[prices.assets.index(name)] for name in assets),
            payoff=config.payoff,
            underlying=underlying,
            weights=weights,
            instruments=instruments,
            averaging_days=config.averaging_days or config.horizon
            if config.payoff == "asian"
            else 1,
            cost_rate=per_instrument("cost_rate", config.cost_rate or (0.0,), instruments),
            min_position=per_instrument("min_position", config.min_position, instruments),
            max_position=per_instrument("max_position", config.max_position, instruments),
            typical_prices=tuple(float(f"{size:.3g}") for size in sizes),
        )

    @classmethod
    def from_card(cls, card: Mapping[str, Any]) -> Self:
        if card["kind"] != "hedger":
            raise UserError(f"The model is a {card['kind']}. Give a hedger.")
        values: dict[str, Any] = {
            field.name: tuple(value) if isinstance(value := card[field.name], list) else value
            for field in dataclasses.fields(cls)
        }
        return cls(**values)

    def to_card(self) -> dict[str, Any]:
        return {key: list(v) if isinstance(v, tuple) else v for key, v in vars(self).items()}

    def position(self, units: Sequence[float]) -> np.ndarray:
        """Returns the units held of each instrument: none, unless they are given."""
        if len(units) not in (0, len(self.instruments)):
            raise UserError(
                f"--position takes one value for each of {', '.join(self.instruments)}."
            )
        return np.array(units, float) if len(units) else np.zeros(len(self.instruments))

    @property
    def sign(self) -> float:
        return -1.0 if self.payoff == "put" else 1.0

    @property
    def legs(self) -> np.ndarray:
        """The weight of each asset in the underlying, which is 0 for a proxy."""
        return np.pad(np.array(self.weights, float), (0, len(self.assets) - len(self.weights)))

    @property
    def traded(self) -> list[int]:
        """Where each instrument stands among the assets."""
        return [self.assets.index(name) for name in self.instruments]

    @property
    def is_log(self) -> np.ndarray:
        return np.array(self.returns) == "log"

    @property
    def is_lognormal(self) -> bool:
        return bool(self.is_log[: len(self.underlying)].all())

    @property
    def is_proxy(self) -> bool:
        return not set(self.underlying) <= set(self.instruments)

    @property
    def has_costs(self) -> bool:
        return any(self.cost_rate)

    @property
    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        unlimited = np.full(len(self.instruments), math.inf)
        return np.array(self.min_position or -unlimited), np.array(self.max_position or unlimited)


def per_instrument(flag: str, values: Sequence[float], names: Sequence[str]) -> tuple[float, ...]:
    """Repeats a single value for each instrument."""
    if len(values) not in (0, 1, len(names)):
        raise UserError(f"--{flag} takes one value, or one for each of {', '.join(names)}.")
    return tuple(map(float, values)) * (len(names) if len(values) == 1 else 1)
