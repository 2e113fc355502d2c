"""What a validator signs: each generator's checks, and what its network adds to the filter."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from zoo.generators.scores.rolling import crps_gap
from zoo.report.parts import Table

# Each tested generator's metrics, by name.
Results = Mapping[str, Mapping[str, Any]]


def tables(results: Results) -> list[Table]:
    return [table for table in (_checks(results), _networks(results)) if len(table.frame)]


def sentences(results: Results) -> list[str]:
    """Speaks of the checks of the first generator, and of the networks of all."""
    metrics, said = next(iter(results.values())), []
    if checks := metrics.get("checks"):
        failed = ", ".join(dict.fromkeys(c["name"] for c in checks if not c["passed"]))
        said.append(f"It fails these checks: {failed}." if failed else "It passes every check.")
    gaps = _network_gaps(results)
    if helped := [name for name, (_, (_, high)) in gaps.items() if high < 0]:
        said.append(f"The network adds more than chance would in {', '.join(helped)}.")
    if idle := [name for name in gaps if name not in helped]:
        said.append(
            f"In {', '.join(idle)} the volatility filter and the linear recolouring do the work: "
            "resampled days in place of the network score no worse, beyond chance."
        )
    return said


def _checks(results: Results) -> Table:
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for name, metrics in results.items():
        for check in metrics.get("checks", ()):
            period = f"{check['period']} ({check['dates']})"
            row = rows.setdefault(
                (period, check["name"]),
                {
                    "Dates": period,
                    "Check": f"{check['name']}: {check['measure']}",
                    "Passes at": _threshold(check["low"], check["high"]),
                },
            )
            row[name] = f"{'pass' if check['passed'] else 'FAIL'} {check['value']:.3g}"
    caption = (
        "Out of sample: each check with its threshold and figure, over all test dates and over "
        "the quarter of them whose last month was the most volatile."
    )
    return Table("generator_checks", caption, pd.DataFrame(rows.values()))


def _threshold(low: float | None, high: float | None) -> str:
    # JSON has no infinity.
    has_low, has_high = (bound is not None and np.isfinite(bound) for bound in (low, high))
    if has_low and has_high:
        return f"{low:.3g} to {high:.3g}"
    return f"{low:.3g} or more" if has_low else f"{high:.3g} or less"


def _network_gaps(results: Results) -> dict[str, tuple[float, np.ndarray]]:
    return {
        name: crps_gap(metrics["test"], metrics["without_network"])
        for name, metrics in results.items()
        if "without_network" in metrics
    }


def _networks(results: Results) -> Table:
    rows = [
        {
            "Generator": name,
            "CRPS": np.mean(results[name]["test"]["by_origin"]["crps"]),
            "Without the network": np.mean(results[name]["without_network"]["by_origin"]["crps"]),
            "Change from the network, %": f"{gap:+.1f} ({low:+.1f} to {high:+.1f})",
        }
        for name, (gap, (low, high)) in _network_gaps(results).items()
    ]
    caption = (
        "Out of sample: each deep generator beside the same volatility filter and recolouring, "
        "driven by resampled days of the filter's residuals. Below zero the network helps. "
        "Brackets hold paired 95% intervals."
    )
    return Table("generator_networks", caption, pd.DataFrame(rows))
