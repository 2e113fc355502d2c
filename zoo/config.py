"""Settings declared once, as documented fields of frozen dataclasses.

Flags, their help, saved flagfiles and the Python API all come from these fields.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from zoo.errors import UserError


def setting(
    default: Any,
    help: str,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    choices: Sequence[str] | None = None,
    path: bool = False,
    keywords: Sequence[str] = (),
    cumulative: bool = False,
) -> Any:
    """Declares a field of a `Config`.

    Its type is `bool`, `int`, `float`, `str`, `float | None` or `tuple[X, ...]`. Bounds and
    choices apply to each item of a tuple. A `path` is saved to flagfiles in absolute form, unless
    it is one of the `keywords`. The lines of one flagfile add up for a `cumulative` list, where
    otherwise the last wins.
    """
    bounds = {"minimum": minimum, "maximum": maximum, "choices": choices}
    saving = {"path": path, "keywords": keywords, "cumulative": cumulative}
    return dataclasses.field(default=default, metadata={"help": help, **bounds, **saving})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config:
    """Base of all settings: checks each field against its declaration."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(field.default, tuple):
                items = tuple(value) if isinstance(value, list | tuple) else (value,)
                object.__setattr__(self, field.name, items)
            else:
                items = () if value is None else (value,)
            for item in items:
                _check(field, item)

    def to_dict(self) -> dict[str, Any]:
        """Returns plain values that survive JSON and rebuild the config as `Class(**values)`."""
        values = dataclasses.asdict(self)
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def _check(field: dataclasses.Field[Any], value: Any) -> None:
    minimum, maximum, choices = (field.metadata[key] for key in ("minimum", "maximum", "choices"))
    if isinstance(value, float) and not math.isfinite(value):
        remedy = "a finite number"
    elif minimum is not None and value < minimum:
        remedy = f"at least {minimum:,}"
    elif maximum is not None and value > maximum:
        remedy = f"at most {maximum:,}"
    elif choices is not None and value not in choices:
        remedy = "one of " + ", ".join(choice for choice in choices if choice)
    else:
        return
    raise UserError(f"`{field.name}` is {value!r}; it must be {remedy}.")
