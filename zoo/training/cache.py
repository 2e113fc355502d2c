"""The one cache of compiled training steps.

Compiling takes seconds, and TensorFlow never frees the result. So steps are built once, on
variables of their own, and each fold and seed copies its weights and data in.
"""

import collections
import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class _Entry:
    def __init__(self, trainer: Any) -> None:
        self.trainer, self.lock = trainer, threading.Lock()
        self.blank = [(held, held.numpy()) for loop in trainer.loops for held in loop.state]


_entries: dict[Hashable, dict[Hashable, _Entry]] = collections.defaultdict(dict)
_lock = threading.Lock()


@contextlib.contextmanager
def compiled(
    build: Callable[..., T], *arguments: Any, key: Hashable = None, kept: int = 1
) -> Iterator[T]:
    """Lends `build(*arguments)` to one thread at a time, with its loops' state as first built.

    Args:
        build: Makes the trainer, unless one is kept: any object with a list of `loops`.
        *arguments: For `build`.
        key: Equal for calls that can share a trainer. By default, the arguments.
        kept: How many of `build`'s trainers stay in memory, the last used.
    """
    key = arguments if key is None else key
    with _lock:
        entries = _entries[build]
        # Taken out and put back, so that the last used stand last.
        entry = entries.pop(key) if key in entries else _Entry(build(*arguments))
        entries[key] = entry
        for unused in list(entries)[:-kept]:
            del entries[unused]
    with entry.lock:
        for held, value in entry.blank:
            held.assign(value)
        yield entry.trainer


def clear() -> None:
    """Forgets every trainer."""
    with _lock:
        _entries.clear()
