"""The terms of an option and of its hedge, as they stand on a hedger's card."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.files import plain
from zoo.hedging.config import HedgerConfig
from zoo.hedging.deliveries import split_leg
from zoo.instruments import Forward
from zoo.instruments.options import PAYOFFS, BaseOption, option_named
from zoo.market.curves import Curves
from zoo.market.misprints import closes
from zoo.market.prices import Prices
from zoo.pricing import Array, Namespace
from zoo.pricing.formulas import TINY


@dataclasses.dataclass(frozen=True)
class Contract:
    """Prices have a last axis with an entry for each of `assets`.

    Attributes:
        assets: The underlying, then the other instruments.
        returns: `log` or `difference`, for each asset.
        averaging_days: 1 unless the option averages.
        min_position: For each instrument, or empty for no limit. So is `max_position`.
        typical_prices: Each asset's mean absolute training price, rounded. It stands for the
            price in the notional of a `difference` asset, which may be at zero.
        months: Contracts of each commodity that it was trained on, or 0 for rolled series. With
            any, an asset is a leg such as `NG+1`: the month after the option's delivery month.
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
    months: int = 0

    @classmethod
    def settle(
        cls, config: HedgerConfig, data: Prices | Curves, returns: Sequence[str], months: int = 0
    ) -> Self:
        """Fills in the defaults, given the training data and each asset's kind of returns."""
        kind, names = PAYOFFS[config.payoff], data.assets
        weights = config.weights or kind.default_weights
        if isinstance(data, Curves):
            months = months or data.prices.shape[2]
            names = [names[0], *(f"{names[0]}+{later}" for later in range(1, len(weights)))]
        underlying = config.underlying or tuple(names[: len(weights)])
        # An option on one leg refuses several.
        kind.terms(tuple(map(Forward, underlying)), 1)
        if len(weights) != len(underlying):
            raise UserError(
                f"The payoff has {len(weights)} `weights`, but its `underlying` is "
                f"{', '.join(underlying)}. Give one weight for each asset."
            )
        instruments = config.instruments or underlying
        assets = tuple(dict.fromkeys(underlying + instruments))
        legs = {name: split_leg(name) if months else (name, 0) for name in assets}
        for setting, listed in (("underlying", underlying), ("instruments", instruments)):
            if len({legs[name] for name in listed}) < len(listed):
                raise UserError(f"`{setting}` names an asset twice. Give each once.")
            for name in listed:
                if legs[name][0] not in data.assets or (months and legs[name][1] >= months):
                    later = f", or up to {months - 1} months later, as in {data.assets[0]}+1"
                    raise UserError(
                        f"`{setting}` names {name!r}, which the generator does not simulate. "
                        f"Choose from {', '.join(data.assets)}{later * bool(months)}."
                    )
        commodities = [commodity for commodity, _ in legs.values()]
        sizes = closes(data).levels.abs().mean()[commodities]
        return cls(
            assets=assets,
            returns=tuple(returns[data.assets.index(name)] for name in commodities),
            payoff=config.payoff,
            underlying=underlying,
            weights=weights,
            instruments=instruments,
            averaging_days=(config.averaging_days or config.horizon) if kind.averages else 1,
            cost_rate=per_instrument("cost_rate", config.cost_rate or (0.0,), instruments),
            min_position=per_instrument("min_position", config.min_position, instruments),
            max_position=per_instrument("max_position", config.max_position, instruments),
            typical_prices=tuple(float(f"{size:.3g}") for size in sizes),
            months=months,
        )

    @classmethod
    def from_card(cls, card: Mapping[str, Any]) -> Self:
        card = HedgerCard.of(card)
        terms = {field.name: getattr(card, field.name) for field in dataclasses.fields(cls)}
        if card.months:
            kinds = dict(zip(card.assets, card.returns, strict=True))
            returns = tuple(kinds[split_leg(name)[0]] for name in card.contracts)
            terms |= {"assets": card.contracts, "returns": returns}
        return cls(**terms)

    def to_card(self) -> dict[str, Any]:
        """A card's `assets` are those of the data, so for curves the legs are its `contracts`."""
        terms = plain(vars(self))
        if not terms.pop("months"):
            return terms
        kinds = dict(zip(self.commodities, self.returns, strict=True))
        own = {"assets": [*kinds], "returns": [*kinds.values()], "contracts": [*self.assets]}
        return {**terms, **own, "months": self.months}

    def as_call(self) -> Self:
        """A put's model is the call's, asked for the other side, whose limits are mirrored."""
        if self.payoff != "put":
            return self
        least, most = (tuple(-x for x in each) for each in (self.max_position, self.min_position))
        return dataclasses.replace(self, payoff="call", min_position=least, max_position=most)

    def option(self, strike: Array = 0.0, expiry: Array = None) -> BaseOption:
        option = option_named(self.payoff, self.underlying, self.weights, self.averaging_days)
        return dataclasses.replace(option, strike=strike, expiry=expiry)

    def of_instruments(self, values: Array, xp: Namespace = np) -> Array:
        if self.instruments == self.assets:
            return values
        return xp.stack([values[..., index] for index in self.traded], -1)

    def unit_costs(self, prices: Array, xp: Namespace = np) -> Array:
        """Returns the cost of trading a unit of each instrument, which is no rebate below zero."""
        return xp.abs(self.of_instruments(prices, xp)) * np.array(self.cost_rate)

    def move_units(self, prices: Array, xp: Namespace = np) -> Array:
        """Returns the price change that a move of 1 stands for: the price, for a `log` asset."""
        return xp.abs(prices) if self.is_log.all() else xp.where(self.is_log, xp.abs(prices), 1.0)

    def are_priced(self, prices: np.ndarray) -> Array:
        """Marks where every asset has a price, and one above zero if it has log returns."""
        return (prices > np.where(self.is_log, 0, -np.inf)).all(-1)

    def moves(self, prices: np.ndarray) -> np.ndarray:
        """Returns the moves along `[..., dates, assets]`."""
        return np.diff(np.log(prices, out=prices.copy(), where=self.is_log), axis=-2)

    def loadings(self, prices: np.ndarray) -> np.ndarray:
        """Returns each asset's share in a move of the underlying. The largest is 1 or -1."""
        values = self.legs * self.move_units(prices)
        return values / np.maximum(np.abs(values).max(-1, keepdims=True), TINY)

    def notional(self, prices: Array, xp: Namespace = np) -> Array:
        """Returns the value of the largest leg, which errors and aversion are measured against."""
        sizes = prices * (1.0 * self.is_log) + np.where(self.is_log, 0, self.typical_prices)
        return xp.max(sizes * (np.abs(self.legs) if self.legs.any() else 1.0), -1)

    def position(self, units: Sequence[float]) -> np.ndarray:
        """Returns the units held of each instrument: none, unless they are given."""
        if len(units) not in (0, len(self.instruments)):
            raise UserError(
                f"`position` takes one value for each of {', '.join(self.instruments)}."
            )
        return np.array(units, float) if len(units) else np.zeros(len(self.instruments))

    @property
    def formula(self) -> str:
        is_calendar = len(set(self.commodities[: len(self.underlying)])) < len(self.underlying)
        return self.option().formula(self.is_lognormal and not is_calendar)

    @property
    def commodities(self) -> list[str]:
        """The data's name for each asset."""
        return [split_leg(name)[0] if self.months else name for name in self.assets]

    @property
    def legs(self) -> np.ndarray:
        """The weight of each asset in the underlying, which is 0 for a proxy."""
        return self.option().weights(len(self.assets))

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
    def has_limits(self) -> bool:
        return bool(self.min_position or self.max_position)

    @property
    def is_incomplete(self) -> bool:
        """Whether even an option that is sure to pay may leave a risk."""
        return self.is_proxy or self.has_limits

    @property
    def has_parity(self) -> bool:
        """Whether a put is hedged exactly as a call less the underlying."""
        return not (self.has_costs or self.is_incomplete)

    @property
    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        unlimited = np.full(len(self.instruments), np.inf)
        return np.array(self.min_position or -unlimited), np.array(self.max_position or unlimited)


def per_instrument(
    setting: str, values: Sequence[float], names: Sequence[str]
) -> tuple[float, ...]:
    """Repeats a single value for each instrument."""
    if len(values) not in (0, 1, len(names)):
        raise UserError(f"`{setting}` takes one value, or one for each of {', '.join(names)}.")
    return tuple(map(float, values)) * (len(names) if len(values) == 1 else 1)
