"""Settings of the accounts, the agents and a walk-forward study."""

import dataclasses

from zoo.config import Config, setting
from zoo.errors import UserError

# Settings compared on real prices before the defaults were fixed; docs/results/trading.md.
SETTINGS_TRIED = 34
MAX_UNITS = 16_384
MAX_REPLAY = 5_000_000
DERIVED = ("carry", "season")
RULES = ("long", "short", "macd", "bollinger")
LEARNED_BASELINES = ("selector", "regression", "forest")


@dataclasses.dataclass(frozen=True, kw_only=True)
class AccountConfig(Config):
    """How positions become P&L, and P&L a verdict."""

    cost: float | None = setting(
        None,
        "Cost of changing the position by one unit, in price units. By default 0.2% of the day's "
        "price.",
        minimum=0,
        maximum=1e9,
    )
    lot_size: float = setting(
        1.0, "Cash that one position earns when the price rises by 1.", minimum=1e-9, maximum=1e15
    )
    capital: float | None = setting(
        None,
        "Cash against which drawdown is measured. By default one lot at the period's mean price.",
        minimum=1e-9,
    )
    thin_volume: float = setting(
        0.1,
        "A stretch is too thin to trade if its median volume is below this share of the period's.",
        minimum=0,
        maximum=1,
    )
    trials: int = setting(
        SETTINGS_TRIED,
        "Settings tried so far, for the deflated Sharpe ratio. The default counts those behind "
        "the other defaults; add your own.",
        minimum=1,
        maximum=10**9,
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class TraderConfig(AccountConfig):
    """An ensemble of Q-learning agents."""

    agent: str = setting(
        "dqn",
        "apex adds graded exploration, prioritised replay, 3-step returns, double Q and a "
        "duelling head.",
        choices=("dqn", "apex"),
    )
    members: int = setting(10, "Agents trained side by side.", minimum=1, maximum=64)
    hidden: tuple[int, ...] = setting((64, 32), "Units in each layer.", minimum=1, maximum=1024)
    steps: int = setting(2000, "Updates of each agent.", minimum=1, maximum=10**8)
    batch_size: int = setting(64, "Days in one agent's update.", minimum=1, maximum=4096)
    learning_rate: float = setting(2e-3, "Adam's first step size.", minimum=1e-9, maximum=10)
    discount: float = setting(0.9, "Weight of tomorrow's value.", minimum=0, maximum=1)
    tau: float = setting(0.01, "Rate of the soft target update.", minimum=1e-9, maximum=1)
    actors: int = setting(
        32, "Episodes that each agent plays at once, a day an update.", minimum=1, maximum=256
    )
    replay_steps: int = setting(
        256, "Days of each actor that replay remembers.", minimum=1, maximum=4096
    )
    episode_days: int = setting(252, "Days in an episode.", minimum=2, maximum=100_000)
    sharpe_weight: float = setting(
        0.1, "Weight of an episode's Sharpe ratio in its last reward.", minimum=0, maximum=1000
    )
    noise: float = setting(
        0.01, "Noise on features in training, as a share of their scale.", minimum=0, maximum=10
    )
    all_actions: bool = setting(
        True, "Learn from what all three positions would have earned on each replayed day."
    )
    penalty: float = setting(
        1.0,
        "Lasso penalty on the network's paths, divided by the root of the training days.",
        minimum=0,
        maximum=1000,
    )
    margin: float = setting(
        0.0,
        "Gain beyond its cost that an agent asks of each unit traded, in daily volatilities.",
        minimum=0,
        maximum=100,
    )
    derived: tuple[str, ...] = setting(
        (), "Further features: the last roll's gap, and the time of year.", choices=DERIVED
    )
    threshold: float = setting(
        0.5, "The ensemble acts when more than this share agrees.", minimum=0.5, maximum=0.99
    )
    fall_back: float = setting(
        0.25,
        "An agent is dropped if its rolling training score gives back more than this share of "
        "its rise.",
        minimum=0,
        maximum=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= len(self.hidden) <= 8:
            raise UserError("`hidden` takes from one to eight sizes, such as 64,32.")
        if self.members * sum(self.hidden) > MAX_UNITS:
            raise UserError(
                f"An ensemble has at most {MAX_UNITS:,} units. Lower `members` or `hidden`."
            )
        if self.members * self.actors * self.replay_steps > MAX_REPLAY:
            raise UserError(
                f"Replay holds at most {MAX_REPLAY:,} days. Lower `actors` or `replay_steps`."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyConfig(Config):
    """A walk-forward study: each calendar year is traded by models fitted on earlier ones."""

    scheme: tuple[str, ...] = setting(
        ("sliding",),
        "Whether the training window keeps its length or its start. Name both to compare them.",
        choices=("sliding", "anchored"),
    )
    train_years: int = setting(4, "Years in the first training window.", minimum=1, maximum=90)
    first_year: int = setting(
        0, "First test year. By default the first with a full training window.", minimum=0
    )
    last_year: int = setting(0, "Last test year. By default the data's.", minimum=0)
    seeds: int = setting(
        1, "Times to repeat all that is random, from `seed` upwards.", minimum=1, maximum=1000
    )
    baselines: tuple[str, ...] = setting(
        (*RULES, *LEARNED_BASELINES),
        "What to show beside the agents.",
        choices=(*RULES, *LEARNED_BASELINES),
    )
    ablation: bool = setting(False, "Also train the agents, regression and forest on prices alone.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.scheme:
            raise UserError("`scheme` is empty; it must be sliding, anchored or both.")
