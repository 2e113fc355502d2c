"""Tests of whether a VaR is breached as often as it should be."""

import math


def kupiec(breaches: int, days: int, rate: float) -> tuple[float, float]:
    """Returns the likelihood ratio of Kupiec's test (1995), and its chi-squared p-value.

    >>> [round(value, 4) for value in kupiec(10, 250, 0.01)]
    [12.9555, 0.0003]
    """
    counts = (breaches, days * rate), (days - breaches, days * (1 - rate))
    ratio = max(0.0, 2 * sum(seen * math.log(seen / due) for seen, due in counts if seen))
    return ratio, math.erfc(math.sqrt(ratio / 2))
