"""Model cards: what a consumer or a validator needs to know about a model, typed by its kind."""

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

from zoo.errors import UserError
from zoo.files import plain

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class MissingEntry(UserError, AttributeError):
    """A card lacks an entry that has no default."""


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Card(dict[str, Any]):
    """A card's entries as attributes. docs/signatures.md says what each means.

    It is also the read-only dict of exactly the entries that it was made from, known or not, so
    it compares and writes as its JSON does. An attribute holds a tuple where the entry is a list,
    and its default where the entry is absent.

    >>> card = Card.of({"kind": "generator", "assets": ["gas"], "desk": "LNG"})
    >>> type(card).__name__, card.assets, card.train_end, card["assets"], card["desk"]
    ('GeneratorCard', ('gas',), None, ['gas'], 'LNG')
    """

    expected_kind: ClassVar[str] = ""
    # The entries that say what the tensors mean, bar the length of history.
    labels: ClassVar[tuple[str, ...]] = ("kind", "assets")
    # The score that sums the model up.
    headline: ClassVar[str] = ""

    kind: str
    assets: tuple[str, ...]
    history_length: int
    mends_history: bool = False
    # What it was trained on. The card of another maker's model may not say.
    simulated: bool | None = None
    train_start: str | None = None
    train_end: str | None = None
    data_hash: str = ""
    data_sketch: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    data_notes: tuple[str, ...] = ()
    flags: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    # What an export adds.
    format_version: int | None = None
    name: str = ""
    trainer: str = ""
    test_start: str | None = None
    test_end: str | None = None
    refit: bool = False
    scores: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    versions: Mapping[str, str] = dataclasses.field(default_factory=dict)
    runtime: Mapping[str, str | None] = dataclasses.field(default_factory=dict)

    def __init__(self, entries: Mapping[str, Any] = _NOTHING, /, **more: Any) -> None:
        super().__init__(plain({**entries, **more}))
        for field in dataclasses.fields(self):
            if field.name in self:
                value = self[field.name]
                vars(self)[field.name] = tuple(value) if isinstance(value, list) else value
            elif field.default_factory is not dataclasses.MISSING:
                vars(self)[field.name] = field.default_factory()

    @classmethod
    def of(cls, card: Mapping[str, Any]) -> Self:
        """Types any card, such as the plain dict of a user's own model.

        `Card.of` picks the class by the card's kind; `HedgerCard.of` refuses any other kind.
        """
        kind = card.get("kind", cls.expected_kind)
        if cls.expected_kind not in ("", kind):
            raise UserError(f"The model is a {kind}. Give a {cls.expected_kind}.")
        typed: Any = next((one for one in cls.__subclasses__() if one.expected_kind == kind), cls)
        return card if isinstance(card, typed) else typed(card)

    @property
    def last_seen(self) -> str | None:
        """The last date that had a part in the weights."""
        return self.train_end

    def differences(self, other: Mapping[str, Any], *entries: str) -> list[str]:
        return [entry for entry in entries if self.get(entry) != other.get(entry)]

    if not TYPE_CHECKING:  # A type checker would accept any attribute.

        def __getattr__(self, name):
            raise MissingEntry(f"The model's card has no {name!r}. Add that entry.")

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, Any]]]:
        return type(self), (dict(self),)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A card is read-only. Change a copy: dict(card).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class GeneratorCard(Card):
    expected_kind = "generator"
    labels = (*Card.labels, "returns", "months")
    headline = "crps"

    horizon: int
    generator: str | None = None
    # Empty if the card does not say.
    returns: tuple[str, ...] = ()
    # Contracts of each asset, for a model of whole curves.
    months: int = 0
    jump_filter: bool = False
    drift: bool = True
    volatility_filter: bool = False
    flat_rows: int = 0
    parameters: Mapping[str, list[float]] = dataclasses.field(default_factory=dict)
    limits: Mapping[str, int] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class HedgerCard(Card):
    expected_kind = "hedger"
    option: ClassVar = ("payoff", "underlying", "weights", "instruments", "averaging_days")
    labels = (*Card.labels, "returns", *option)
    headline = "risk"

    horizon: int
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
    risk: str
    risk_aversion: float
    cvar_level: float
    # The right that it also answers for, in outputs named after it.
    other_right: str | None = None
    takes_implied_vol: bool = False
    # The weights that it gives its own forecast and the implied volatility.
    trust: Mapping[str, float] = dataclasses.field(default_factory=dict)
    # The share of its corrections to the closed form that the network kept.
    network_say: float = 1.0
    # For a hedger of delivery months: its generator's months, and the columns of its history.
    months: int = 0
    contracts: tuple[str, ...] = ()
    # Some entries of the card of the generator that it trained on.
    generator: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def last_seen(self) -> str | None:
        return max(filter(None, [self.train_end, self.generator.get("train_end")]), default=None)


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class TraderCard(Card):
    expected_kind = "trader"
    labels = (*Card.labels, "fundamentals", "closes_only")
    headline = "sharpe"

    fundamentals: tuple[str, ...]
    derived: tuple[str, ...]
    closes_only: bool
    cost: float | None
    agent: str
    members: int
    members_kept: int
