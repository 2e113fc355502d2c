"""Which sections a set of saved results makes, and in which order."""

import dataclasses
import functools
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from zoo.report import curves, generators, hedgers, trading
from zoo.report.parts import Result, Section, Table


@dataclasses.dataclass(frozen=True)
class Contents:
    """`pipeline` holds a pipeline run's `matrix`, `validation` and `failures`, if there was one."""

    results: list[Result]
    pipeline: Mapping[str, Any]

    @property
    def simulated(self) -> bool:
        return any(result.card.simulated for result in self.results)

    @property
    def failures(self) -> Mapping[str, str]:
        return self.pipeline.get("failures", {})

    @functools.cached_property
    def sections(self) -> list[Section]:
        traders = [
            (trading.section(result.metrics), result.name) for result in self._scored("trader")
        ]
        groups = self._comparable("generator", "origins")
        rolled, whole = (
            [
                (kind.section({result.name: result.metrics for result in group}), _names(group))
                for group in groups
                if ("months" in group[0].metrics) == (kind is curves)
            ]
            for kind in (generators, curves)
        )
        hedging = [
            (hedgers.section(group, self.pipeline), hedgers.label(group))
            for group in self._comparable("hedger", "dates", "terms")
        ]
        return [
            dataclasses.replace(section, title=f"{section.title} ({label})")
            if len(kind) > 1
            else section
            for kind in (rolled, whole, hedging, traders)
            for section, label in kind
        ]

    def dates(self) -> Table:
        """Returns a row for each set of data and dates that a model was trained on."""
        groups: dict[tuple[Any, ...], list[Result]] = defaultdict(list)
        for result in self.results:
            card = result.card
            trained = _span(card.train_start, card.train_end)
            trained += ", refitted after the test" * card.refit
            groups[trained, _span(card.test_start, card.test_end), card.data_hash].append(result)
        rows = [
            {
                "Assets": ", ".join(dict.fromkeys(a for r in group for a in r.card.assets)),
                "Training (in sample)": trained,
                "Test (out of sample)": tested,
                "Data hash": digest[:12],
                "Models": _names(group),
            }
            for (trained, tested, digest), group in groups.items()
        ]
        return Table("dates", "What each model was trained and tested on.", pd.DataFrame(rows))

    def notes(self) -> list[str]:
        """Returns what the reader found in the data, each line once."""
        return list(dict.fromkeys(n for r in self.results for n in r.card.data_notes))

    def summary(self) -> str:
        """Returns each section's answer and first table, for a terminal."""
        blocks = ["All figures are from the simulated demo market."] * self.simulated
        for section in self.sections:
            tables = [part for part in section.parts if isinstance(part, Table)]
            shown = tables if tables and tables[0].name.startswith("paper") else tables[:1]
            blocks.append(f"{section.title}\n{textwrap.fill(section.answer, 100)}")
            blocks += [table.formatted().to_string(index=False) for table in shown]
        return "\n\n".join(blocks)

    def _scored(self, kind: str) -> list[Result]:
        return [result for result in self.results if result.card.kind == kind and result.metrics]

    def _comparable(self, kind: str, dates: str, *keys: str) -> list[list[Result]]:
        """Groups models that were tested on the same prices and `dates`, and agree in `keys`."""
        groups = defaultdict(list)
        for result in self._scored(kind):
            card: Any = result.card
            shared = [card.data_hash, card.test_end, card.horizon, result.metrics.get("months")]
            tested = (result.metrics["test"] or {}).get(dates)
            groups[repr([shared, tested, [result.metrics[key] for key in keys]])].append(result)
        return list(groups.values())


def _span(first: str | None, last: str | None) -> str:
    return f"{first} to {last}" if first else "none"


def _names(results: list[Result]) -> str:
    return ", ".join(result.name for result in results)
