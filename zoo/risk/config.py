"""How a book is valued and hedged, beside how its risk is measured."""

import dataclasses

from zoo.config import setting
from zoo.errors import UserError
from zoo.generators.risk import RiskConfig
from zoo.generators.stresses import parse_table


@dataclasses.dataclass(frozen=True, kw_only=True)
class BookConfig(RiskConfig):
    rate: float = setting(
        0.0,
        "Interest as a fraction a year, continuously compounded. It discounts options, not "
        "futures. 0 is right for options that are margined like futures.",
        minimum=-0.1,
        maximum=0.5,
    )
    lot_size: tuple[str, ...] = setting(
        (),
        "Units in a lot of the hedges, as NG=10000,CL=1000. By default the book's multipliers, "
        "or else 1.",
        cumulative=True,
    )
    instruments: tuple[str, ...] = setting(
        (),
        "The only contracts to hedge with, such as NGG21,NGH21. The trades are those that leave "
        "the least variance over the scenarios. By default each month's own delta is flattened.",
        cumulative=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(size <= 0 for size in parse_table(self.lot_size, "lot_size").values()):
            raise UserError("Each size in `lot_size` must be above zero.")
