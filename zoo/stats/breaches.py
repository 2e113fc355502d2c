"""Tests of whether a VaR is breached as often as it should be."""

import itertools
import math
from collections.abc import Sequence


def kupiec(breaches: int, days: int, rate: float) -> tuple[float, float]:
    """Returns the likelihood ratio of Kupiec's test (1995), and its chi-squared p-value.

    >>> [round(value, 4) for value in kupiec(10, 250, 0.01)]
    [12.9555, 0.0003]
    """
    counts = (breaches, days * rate), (days - breaches, days * (1 - rate))
    ratio = max(0.0, 2 * sum(seen * math.log(seen / due) for seen, due in counts if seen))
    return ratio, math.erfc(math.sqrt(ratio / 2))


def christoffersen(breached: Sequence[bool]) -> tuple[float, float]:
    """Returns the likelihood ratio and p-value of Christoffersen's test of independence (1998).

    It asks whether a breach is likelier on the day after one.
    """
    pairs = list(itertools.pairwise(map(bool, breached)))
    rate = sum(today for _, today in pairs) / max(len(pairs), 1)
    after = ([today for before, today in pairs if before == state] for state in (False, True))
    ratio = sum(kupiec(sum(days), len(days), rate)[0] for days in after)
    return ratio, math.erfc(math.sqrt(ratio / 2))


def traffic_light(breaches: int, days: int, rate: float = 0.01) -> str:
    """Returns the Basel zone, by how unlikely so many breaches are under a right model.

    >>> [traffic_light(breaches, 250) for breaches in (4, 5, 9, 10)]
    ['green', 'amber', 'amber', 'red']
    """
    from scipy.special import bdtr  # Slow to import.

    at_most = bdtr(breaches, days, rate)
    return "green" if at_most < 0.95 or not breaches else "amber" if at_most < 0.9999 else "red"
