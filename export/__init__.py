"""Writing, checking and loading SavedModels. TensorFlow is imported on first use."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from export.card import read_card
from export.versions import resolve

if TYPE_CHECKING:
    from export.loading import ExportedModel
    from zoo.signature import ServedModel

__all__ = ["load", "load_keras", "read_card", "resolve", "save"]


def load(model_dir: str | Path) -> "ExportedModel":
    """Loads one version, or from `OUT/models/NAME` the promoted or else the newest one."""
    version = resolve(model_dir)
    card = read_card(version)
    from export.loading import ExportedModel

    return ExportedModel(version, card)


def load_keras(path: str | Path) -> "ServedModel":
    """Loads a run's `model.keras`, in safe mode."""
    from export.loading import read_keras

    return read_keras(Path(path))


def save(model: "ServedModel", base: str | Path, **facts: Any) -> Path:
    """Exports a model as the next version under `base`, and returns that version's folder.

    The version appears whole, after it has passed the checks. `facts` go on its card.
    """
    from export.writing import publish

    return publish(model, Path(base), facts)
