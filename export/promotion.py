"""Chooses the version of a model that is in use, and keeps a log of each choice."""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import Any

from export import server_settings, versions
from export.card import read_card
from zoo.errors import UserError
from zoo.files import write_json


def model_base(model_dir: str | Path) -> Path:
    base = Path(model_dir).expanduser().absolute()
    if not versions.list_versions(base):
        raise UserError(f"{base} holds no versions. Give OUT/models/NAME, without a version.")
    return base


def version_folder(base: Path, version: int) -> Path:
    if version not in (present := versions.list_versions(base)):
        raise UserError(
            f"{base} has no version {version}. Choose one of {', '.join(map(str, present))}."
        )
    return base / str(version)


def promote(
    model_dir: str | Path,
    version: int,
    *,
    reason: str = "",
    comparison: dict[str, Any] | None = None,
) -> None:
    """Puts a version in use, and keeps it there whatever is trained later."""

    def push(used: list[int]) -> list[int]:
        return used if used[-1] == version else [*used, version]

    _change(model_base(model_dir), push, "promote", reason=reason, comparison=comparison)


def roll_back(model_dir: str | Path, *, reason: str = "") -> int:
    """Returns to the version that was in use before this one. Each call goes one further back."""
    base = model_base(model_dir)

    def pop(used: list[int]) -> list[int]:
        present = set(versions.list_versions(base)) - {used[-1]}
        while used and used[-1] not in present:
            used = used[:-1]
        if not used:
            raise UserError(f"No earlier version of {base} was in use. Choose a `version`.")
        return used

    return _change(base, pop, "rollback", reason=reason)


def read_log(model_dir: str | Path) -> list[dict[str, Any]]:
    """Returns each choice, oldest first: `time`, `action`, `from`, `to` and `reason`."""
    record = versions.read_promotion(model_base(model_dir))
    return record["log"] if record else []


def _change(base: Path, step: Callable[[list[int]], list[int]], action: str, **notes: Any) -> int:
    """Applies `step` to the versions that have been in use, of which the last is now."""
    with versions.lock(base):
        record = versions.read_promotion(base)
        # Until the first promotion, each version was in use while it was the newest.
        used = [*record["earlier"], record["version"]] if record else versions.list_versions(base)
        *earlier, version = step(used)
        _require_whole(version_folder(base, version))
        time = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        entry = {"time": time, "action": action, "from": used[-1], "to": version, **notes}
        log = [*(record["log"] if record else []), entry]
        write_json(base / versions.PROMOTION, {"version": version, "earlier": earlier, "log": log})
        # A TF Serving that was started by hand follows this file.
        output = base.parent.parent
        if (output / server_settings.SETTINGS / server_settings.MODELS_CONFIG).exists():
            server_settings.write_settings(output)
    return version


def _require_whole(folder: Path) -> None:
    read_card(folder)
    for part in ("saved_model.pb", "variables/variables.index"):
        if not (folder / part).is_file():
            raise UserError(f"{folder} has lost its {part}. Restore it, or choose another version.")
