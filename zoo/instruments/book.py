"""Many instruments, with those of one kind kept as columns so that one call prices them all."""

import collections
import dataclasses
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from zoo.instruments.forward import Instrument, Market


class Block(NamedTuple):
    """The `rows` of a book that differ only in strike, expiry and the `quantity` bought."""

    rows: np.ndarray
    instrument: Instrument
    quantity: np.ndarray


@dataclasses.dataclass(frozen=True)
class Book:
    blocks: tuple[Block, ...]

    @classmethod
    def of(cls, holdings: Iterable[tuple[float, Instrument]]) -> Self:
        """Gathers pairs of a quantity bought and an instrument."""
        kinds = collections.defaultdict(list)
        for row, (quantity, one) in enumerate(holdings):
            kind = dataclasses.replace(one, strike=0.0, expiry=None)
            kinds[kind].append((row, quantity, one.strike, np.datetime64(one.expiry, "D")))
        blocks = []
        for kind, members in kinds.items():
            rows, quantity, strike, expiry = map(np.array, zip(*members, strict=True))
            columns = dataclasses.replace(kind, strike=strike, expiry=expiry)
            blocks.append(Block(rows, columns, quantity))
        return cls(tuple(blocks))

    @property
    def names(self) -> list[str]:
        """The columns of prices that it depends on."""
        return list({leg.name: None for block in self.blocks for leg in block.instrument.legs})

    def values(self, market_for: Callable[[Instrument], Market]) -> np.ndarray:
        """Returns each row's worth, `[..., rows]`. Scenarios are a market's leading axes."""
        parts = [held * kind.value(market_for(kind)) for _, kind, held in self.blocks]
        order = np.concatenate([block.rows for block in self.blocks]).argsort()
        return np.concatenate(parts, -1)[..., order]
