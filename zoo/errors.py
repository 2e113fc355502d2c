"""Errors that a user can mend. Commands print them as one line, without a traceback.

A message names a setting as Python knows it, in backticks: `horizon`, or `returns=difference`.
A command words those as its flags.
"""

import contextlib
import re
from collections.abc import Callable, Iterator

# Users' text stands in quotes, and is passed over.
_QUOTE_OR_SETTING = re.compile(r"""(?<!\w)('[^']*'|"[^"]*")(?!\w)|`([a-z][\w.]*)(=[^`]*)?`""")


class UserError(ValueError):
    """Bad input or settings. The message names the cause and the remedy."""


class TrainingDiverged(UserError):
    """A loss stopped being finite, so the model is not worth keeping."""


def reword(text: str, wording: Callable[[str, str], str]) -> str:
    """Replaces each setting in `text` by the `wording` of its name and of any `=value`.

    >>> reword("Leave '`a`' out, or set `jump_filter=false`.", lambda *parts: "".join(parts))
    "Leave '`a`' out, or set jump_filter=false."
    """
    return _QUOTE_OR_SETTING.sub(lambda found: found[1] or wording(found[2], found[3] or ""), text)


@contextlib.contextmanager
def renaming(**names: str) -> Iterator[None]:
    """Gives the settings in the block's errors the names that the caller knows them by."""
    try:
        yield
    except UserError as error:
        error.args = (reword(str(error), lambda name, value: f"`{names.get(name, name)}{value}`"),)
        raise
