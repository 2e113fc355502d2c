"""Numbered versions under a base folder, as TF Serving lays them out."""

import contextlib
from pathlib import Path
from typing import Any

from filelock import FileLock

from zoo.errors import UserError
from zoo.files import read_json

EXTRAS = Path("assets.extra")
CARD = EXTRAS / "model_card.json"
EXAMPLE = EXTRAS / "example.json"
PROMOTION = "promotion.json"
SIGNATURE = "serving_default"


def list_versions(base: Path) -> list[int]:
    names = [child.name for child in base.iterdir()] if base.is_dir() else []
    return sorted(int(name) for name in names if name.isascii() and name.isdigit())


def next_version(*bases: Path) -> int:
    """Returns a number that none of the folders has used. Hold `lock` until it is taken."""
    return 1 + max((version for base in bases for version in list_versions(base)), default=0)


def lock(base: Path) -> FileLock:
    """Returns the lock that writers of one model's versions share."""
    # Beside the base path, where a server that polls it does not look.
    return FileLock(base.with_name(f".{base.name}.lock"))


def promoted_version(base: Path) -> int | None:
    record = read_promotion(base)
    return record["version"] if record else None


def read_promotion(base: Path) -> dict[str, Any] | None:
    """Returns the promoted `version`, the `earlier` ones in use and the `log`, if there is one."""
    path = base / PROMOTION
    if not path.exists():
        return None
    with contextlib.suppress(ValueError, KeyError, TypeError):
        record = {"earlier": [], "log": [], **read_json(path)}
        if type(record["version"]) is int:
            return record
    raise UserError(f"{path} is damaged. Restore it, or delete it and promote a version again.")


def resolve(model_dir: str | Path) -> Path:
    """Returns the version that `model_dir` stands for: itself, the promoted or the newest."""
    folder = Path(model_dir).expanduser().absolute()
    if versions := list_versions(folder):
        promoted = promoted_version(folder)
        if promoted is not None and promoted not in versions:
            raise UserError(
                f"Version {promoted} of {folder} is promoted but missing. Restore it, or choose "
                "another with tools.promote."
            )
        folder /= str(versions[-1] if promoted is None else promoted)
    if not (folder / CARD).is_file():
        raise UserError(
            f"{folder} holds no exported model. Give OUT/models/NAME or one of its versions."
        )
    return folder


def in_use(output_dir: str | Path) -> dict[str, Path]:
    """Returns the version in use of each model in an output folder, by name."""
    return {base.name: resolve(base) for base in model_bases(output_dir)}


def model_bases(output_dir: str | Path) -> list[Path]:
    """Returns `OUT/models/NAME` for each model that has a version."""
    folders = (Path(output_dir).expanduser().absolute() / "models").glob("[!.]*")
    found = sorted(folder for folder in folders if list_versions(folder))
    if not found:
        raise UserError(f"{output_dir} holds no models. Give the `output_dir` of a training run.")
    return found
