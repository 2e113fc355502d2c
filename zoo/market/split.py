"""The line between the dates that training may see and the test period."""

import dataclasses
import datetime

import pandas as pd

from zoo.config import Config, setting
from zoo.errors import UserError

HELD_OUT_SHARE = 0.2


@dataclasses.dataclass(frozen=True)
class Split:
    """The first and last training row, and the last row of all."""

    start: pd.Timestamp
    train_end: pd.Timestamp
    end: pd.Timestamp

    @property
    def has_test(self) -> bool:
        return self.end > self.train_end


@dataclasses.dataclass(frozen=True, kw_only=True)
class SplitConfig(Config):
    start: str = setting("", "First date that training may see, as YYYY-MM-DD.")
    train_end: str = setting(
        "",
        "Last date that training may see, as YYYY-MM-DD; later rows are the test period. By "
        "default the last 20% of rows is held out. 'last' trains on all and gives no test scores.",
    )

    def resolve(self, dates: pd.DatetimeIndex) -> Split:
        """Places the split on rows of the data."""
        span = f"the data runs from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}"
        usable = dates[dates >= parse_date("start", self.start)] if self.start else dates
        if self.train_end == "last":
            training = usable
        elif self.train_end:
            training = usable[usable <= parse_date("train_end", self.train_end)]
            if len(training) and training[-1] == dates[-1]:
                raise UserError(
                    f"`train_end={self.train_end}` leaves a test period with no rows: {span}. "
                    "Choose an earlier date, or `train_end=last` to train on all."
                )
        else:
            training = usable[: len(usable) - round(HELD_OUT_SHARE * len(usable))]
        if not len(training):
            raise UserError(f"`start` and `train_end` leave no rows to train on: {span}.")
        return Split(training[0], training[-1], dates[-1])


def optional_date(name: str, text: str) -> pd.Timestamp | None:
    return parse_date(name, text) if text else None


def parse_date(name: str, text: str) -> pd.Timestamp:
    """Reads a date setting. Only ISO is taken, since 01/02/2020 reads both ways."""
    try:
        return pd.Timestamp(datetime.date.fromisoformat(text))
    except ValueError:
        raise UserError(f"`{name}` is {text!r}; write the date as YYYY-MM-DD.") from None
