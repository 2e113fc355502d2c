"""What a hedger hedges, and how it is trained."""

import dataclasses

from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.instruments.options import PAYOFFS
from zoo.limits import MAX_BATCH, MAX_HORIZON

# Simulated dates held in memory while training, at about 100 bytes each.
MAX_POOL_DATES = 30_000_000
YEAR_OF_PRICES = 253


@dataclasses.dataclass(frozen=True, kw_only=True)
class HedgerConfig(Config):
    payoff: str = setting(
        "call",
        "The option sold. A spread is a call on the sum of `weights` times prices, and an asian "
        "a call on the mean of the last `averaging_days` prices.",
        choices=tuple(PAYOFFS),
    )
    underlying: tuple[str, ...] = setting(
        (),
        "Assets in the payoff. By default the generator's first, or one for each weight. On "
        "curves, NG is any delivery month and NG+1 the next; a spread is by default between those.",
    )
    weights: tuple[float, ...] = setting(
        (),
        "Units of each underlying in the payoff, unit conversion included. By default 1, or 1,-1 "
        "for a spread.",
        minimum=-1e6,
        maximum=1e6,
    )
    instruments: tuple[str, ...] = setting(
        (), "Assets that may be traded. By default the underlying; others give a proxy hedge."
    )
    horizon: int = setting(
        30, "The option's longest life, in steps.", minimum=1, maximum=MAX_HORIZON
    )
    averaging_days: int = setting(
        0, "Fixings of an asian. By default, `horizon`.", minimum=0, maximum=MAX_HORIZON
    )
    cost_rate: tuple[float, ...] = setting(
        (0.0,),
        "Share of the absolute price paid on each unit traded: one value, or one an instrument.",
        minimum=0,
        maximum=0.2,
    )
    min_position: tuple[float, ...] = setting(
        (), "Fewest units held per option sold: one value, or one an instrument.", maximum=0
    )
    max_position: tuple[float, ...] = setting(
        (), "Most units held per option sold: one value, or one an instrument.", minimum=0
    )
    risk: str = setting(
        "variance",
        "What to minimise. Under cvar and entropic, which also weigh mean costs, the premium is "
        "the indifference price.",
        choices=("variance", "cvar", "entropic"),
    )
    risk_aversion: float = setting(
        20.0,
        "Of the entropic risk, for profit and loss as a share of the notional.",
        minimum=0.01,
        maximum=1000,
    )
    cvar_level: float = setting(
        0.95, "CVaR is the mean loss beyond this quantile.", minimum=0.5, maximum=0.99
    )
    history_length: int = setting(
        0,
        f"Prices that the hedger reads. By default {YEAR_OF_PRICES}, or a third of the training "
        "rows if that is less.",
        minimum=0,
        maximum=MAX_HORIZON,
    )
    hidden_units: tuple[int, ...] = setting(
        (24, 24), "Width of each ReLU layer.", minimum=1, maximum=1024
    )
    closed_form: bool = setting(
        True, "Learn a correction to the closed form. If false, learn the hedge from nothing."
    )
    position_input: bool = setting(
        False,
        "Show the network the position held. Slower; without it, the position counts through a "
        "band in which the hedger does not trade.",
    )
    initial_volatility: float = setting(
        1.0,
        "Multiplies the volatility that the untrained hedger assumes, to check that it learns.",
        minimum=0.1,
        maximum=10,
    )
    steps: int = setting(1000, "Training steps.", minimum=1, maximum=10_000_000)
    batch_size: int = setting(256, "Paths in a step.", minimum=2, maximum=MAX_BATCH)
    learning_rate: float = setting(
        3e-3, "Adam's first step size, which falls along a cosine.", minimum=0, maximum=1
    )
    pool_paths: int = setting(
        32_768,
        "Paths drawn from the generator and reused, with new strikes at each step.",
        minimum=2,
    )
    fresh_paths: bool = setting(False, "Draw a new pool whenever its paths have all been used.")
    strike_range: float = setting(
        2.5,
        "Training strikes lie within this many standard deviations of the money.",
        minimum=0,
        maximum=10,
    )
    volatility_stress: float = setting(
        4.0,
        "Half of the starting histories get their moves multiplied by up to this, or divided by "
        "up to its root, so that the hedger has met wilder and calmer markets. 1 turns it off.",
        minimum=1,
        maximum=20,
    )
    remove_drift: bool = setting(True, "Keep the hedger from speculating on the generator's drift.")

    @property
    def pool_batches(self) -> int:
        """Batches in the pool, which holds none that training would not reach."""
        return max(1, min(self.pool_paths // self.batch_size, self.steps))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.averaging_days and not PAYOFFS[self.payoff].averages:
            raise UserError("`averaging_days` is for an average-price option. Add `payoff=asian`.")
        if self.averaging_days > self.horizon:
            raise UserError(
                f"`averaging_days` is above `horizon`, {self.horizon}. Raise the latter."
            )
        if max(self.pool_paths, self.batch_size) * self.horizon > MAX_POOL_DATES:
            raise UserError(
                f"`pool_paths` times `horizon` is above {MAX_POOL_DATES:,}. Use fewer paths, with "
                "`fresh_paths` to see more of them."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class OptionConfig(Config):
    """The option that a backtest sells on each date."""

    days: int = setting(
        0, "Life of each option, in steps. By default the model's horizon.", minimum=0
    )
    moneyness: float = setting(
        1.0,
        "Strike over the price on the day of sale. For a spread, 1.1 is 10% of the notional above "
        "the spread.",
    )
    strike: float | None = setting(None, "One strike for all dates, in place of `moneyness`.")
    later_month: int = setting(
        0,
        "On curves: how many months after the first that outlasts the option it is written on.",
        minimum=0,
    )
    quantity: float = setting(1.0, "Options sold on each date, for `lot_size`.", minimum=1e-9)
    lot_size: tuple[float, ...] = setting(
        (),
        "Units in a lot: one value, or one an instrument. By default, hedges are not rounded.",
        minimum=1e-9,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strike is not None and self.moneyness != 1:
            raise UserError("`strike` and `moneyness` both set the strike. Give one.")
        if self.quantity != 1 and not self.lot_size:
            raise UserError("`quantity` counts only for rounding to lots. Add `lot_size`.")
