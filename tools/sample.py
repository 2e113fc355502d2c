"""Writes paths from a generator to CSV, Parquet or .npy, from the last date of the data."""

import dataclasses
import math
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import export
from trainers import cli
from trainers.inputs import announce, data_for, prices_for, refuse_overwriting
from trainers.progress import bar
from trainers.runs import require_writable
from zoo.cards import GeneratorCard
from zoo.config import Config, setting
from zoo.errors import UserError
from zoo.files import as_text, asset_columns, replacing
from zoo.generators.config import SampleConfig
from zoo.generators.sampling import draw, start_of
from zoo.market.config import DataConfig
from zoo.market.split import optional_date

FORMATS = (".csv", ".parquet", ".npy")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ToolConfig(Config):
    model: str = setting("", "The generator's MODEL_DIR.", path=True)
    output: str = setting(
        "paths.csv",
        "File to write. CSV and Parquet have columns path, step and one an asset or a contract; "
        ".npy holds float32 [paths, steps + 1, columns].",
        path=True,
    )
    date: str = setting("", "Start from the last row up to this date, as YYYY-MM-DD.")


def main(tool: ToolConfig, config: SampleConfig, data: DataConfig) -> None:
    output = Path(tool.output).expanduser()
    if output.suffix.lower() not in FORMATS:
        raise UserError(f"--output is {tool.output!r}; its name must end in {', '.join(FORMATS)}.")
    card = GeneratorCard.of(export.read_card(tool.model, kind="generator"))
    refuse_overwriting(output, data_for(card, data).sources)
    prices = announce(prices_for([card], data, optional_date("date", tool.date)))
    start = start_of(card, prices)
    shape = (config.num_paths, (config.num_steps or card.horizon) + 1, len(start.names))
    require_writable(output.parent)
    if 4 * math.prod(shape) > shutil.disk_usage(output.parent).free:
        raise UserError(f"The paths would not fit on the disk of {output}. Lower --num_paths.")

    model = export.load(tool.model)
    pieces = _counted(draw(model, start, config), config.num_paths)
    with replacing(output) as scratch:
        if output.suffix.lower() == ".npy":
            _write_array(scratch, pieces, shape)
        else:
            _write_table(scratch, pieces, asset_columns(start.names, ("as_of", "path", "step")))
    market = " of the simulated demo market" if prices.simulated else ""
    print(
        f"Wrote {shape[0]:,} paths{market} of {shape[1] - 1} steps from "
        f"{prices.dates[-1]:%Y-%m-%d} to {output}"
    )


def _counted(pieces: Iterator[np.ndarray], total: int) -> Iterator[np.ndarray]:
    with bar("sample", total, unit="path") as progress:
        for piece in pieces:
            yield piece
            progress.update(len(piece))


def _write_array(path: Path, pieces: Iterator[np.ndarray], shape: tuple[int, ...]) -> None:
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces:
            file.write(piece.data)


def _write_table(path: Path, pieces: Iterator[np.ndarray], assets: list[str]) -> None:
    is_csv = path.suffix.lower() == ".csv"
    fields = [(as_text(asset) if is_csv else asset, pa.float32()) for asset in assets]
    schema = pa.schema([("path", pa.int32()), ("step", pa.int32()), *fields])
    if is_csv:
        writer = pyarrow.csv.CSVWriter(path, schema)
    else:
        # Prices are nearly all distinct, so a dictionary of them only costs time.
        writer = pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=["path", "step"])
    first = 0
    with writer:
        for piece in pieces:
            numbers, steps = np.indices(piece.shape[:2], np.int32).reshape(2, -1)
            columns = [first + numbers, steps, *piece.reshape(len(steps), -1).T]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
            first += len(piece)


if __name__ == "__main__":
    cli.run(main, ToolConfig, SampleConfig, DataConfig)
