"""Numbered versions under a base folder, as TF Serving lays them out."""

from pathlib import Path

from filelock import FileLock

from zoo.errors import UserError
from zoo.files import read_json

EXTRAS = Path("assets.extra")
CARD = EXTRAS / "model_card.json"
EXAMPLE = EXTRAS / "example.json"
PROMOTION = "promotion.json"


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
    record = base / PROMOTION
    return read_json(record)["version"] if record.exists() else None


def resolve(model_dir: str | Path) -> Path:
    """Returns the version that `model_dir` stands for: itself, the promoted or the newest."""
    folder = Path(model_dir).expanduser().absolute()
    if versions := list_versions(folder):
        folder /= str(promoted_version(folder) or versions[-1])
    if not (folder / CARD).is_file():
        raise UserError(
            f"{folder} holds no exported model. Give OUT/models/NAME or one of its versions."
        )
    return folder


def in_use(output_dir: str | Path) -> dict[str, Path]:
    """Returns the version in use of each model in an output folder, by name."""
    bases = sorted((Path(output_dir) / "models").glob("[!.]*"))
    found = {base.name: resolve(base) for base in bases if list_versions(base)}
    if not found:
        raise UserError(f"{output_dir} holds no models. Give the --output_dir of a training run.")
    return found


def refitted(version: Path) -> Path | None:
    """Returns the version that `--refit` trained on all rows after testing this one."""
    following = version.with_name(str(int(version.name) + 1)) if version.name.isdigit() else version
    is_refit = (following / CARD).is_file() and read_json(following / CARD).get("refit")
    return following if is_refit else None
