import shutil
import time

from export import versions
from zoo.files import read_json, write_json


def publish(export, base, **card):
    """Adds a copy of an export as the next version, whole, with changes to its card."""
    staged = base.with_name(f".{base.name}.staged")
    shutil.copytree(export, staged)
    write_json(staged / versions.CARD, {**read_json(staged / versions.CARD), **card})
    base.mkdir(exist_ok=True)
    return staged.rename(base / str(versions.next_version(base)))


def example(version):
    return read_json(version / versions.EXAMPLE)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
