"""The model card: what a consumer or a validator needs to know about an export."""

import importlib.metadata
import platform
from pathlib import Path

from export.versions import CARD, resolve
from zoo.cards import Card
from zoo.errors import UserError
from zoo.files import read_json

FORMAT_VERSION = 1
_PACKAGES = ("commodity-zoo", "tensorflow", "keras", "tensorflow-probability", "tf-agents", "numpy")


def read_card(model_dir: str | Path, *, kind: str | None = None) -> Card:
    """Reads a card without importing TensorFlow. With `kind`, refuses any other kind of model."""
    path = resolve(model_dir) / CARD
    try:
        entries = read_json(path)
    except ValueError:
        entries = None
    match entries:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise UserError(
                f"{model_dir} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade commodity-zoo."
            )
        case {"format_version": int(), "kind": str(found)}:
            if kind and found != kind:
                raise UserError(f"{model_dir} is a {found}. Give the folder of a {kind}.")
            return Card.of(entries)
    raise UserError(f"{path} is damaged. Restore it, or export the model again.")


def refitted(version: Path) -> Path | None:
    """Returns the version that `refit` trained on all rows after testing this one."""
    following = version.with_name(str(int(version.name) + 1)) if version.name.isdigit() else version
    return following if (following / CARD).is_file() and read_card(following).refit else None


def package_versions() -> dict[str, str]:
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return {"python": platform.python_version(), **versions}
