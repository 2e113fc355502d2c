"""Seeds that are passed down explicitly, so that no global random state is read or changed."""

import hashlib
from collections.abc import Iterator
from itertools import count


def derive_seed(seed: int, *labels: int | str) -> int:
    """Returns a positive int32 that is independent for each seed and list of labels.

    >>> derive_seed(0, "fold", 1) == derive_seed(0, "fold", 1) != derive_seed(1, "fold", 0)
    True
    """
    digest = hashlib.sha256("/".join(map(str, (seed, *labels))).encode()).digest()
    return int.from_bytes(digest[:8]) % (2**31 - 2) + 1


def seed_stream(seed: int, label: str) -> Iterator[int]:
    """Yields seeds for weight initialisers, one a layer."""
    return (derive_seed(seed, label, index) for index in count())
