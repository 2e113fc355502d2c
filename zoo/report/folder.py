"""Saves a section of the report as plain files."""

from pathlib import Path

from zoo.files import replacing, to_csv, write_text
from zoo.report.figures import to_png
from zoo.report.parts import Section, Table


def save_section(section: Section, folder: Path) -> None:
    """Writes each table as `NAME.csv` and each plot as `NAME.png`."""
    for part in section.parts:
        if isinstance(part, Table):
            write_text(folder / f"{part.name}.csv", to_csv(part.frame))
        else:
            with replacing(folder / f"{part.name}.png") as scratch:
                scratch.write_bytes(to_png(part.figure))
