"""Writes report.html for the models in use in an output folder, from their saved results."""

import dataclasses

from export.versions import in_use
from trainers import cli
from zoo.config import Config, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    output_dir: str = setting("out", "The --output_dir of a training run.", path=True)


def main(tool: ToolConfig) -> None:
    in_use(tool.output_dir)  # Refuses an empty folder before the slow imports.
    from trainers.report import write_report

    print(write_report(tool.output_dir))


if __name__ == "__main__":
    cli.run(main, ToolConfig)
