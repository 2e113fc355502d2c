"""Process settings that must be made before TensorFlow is imported."""

import dataclasses
import os

from threadpoolctl import threadpool_limits

from zoo.config import Config, setting

THREAD_VARIABLES = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ThreadsConfig(Config):
    """A command that takes this config, or one derived from it, has its threads pinned."""

    threads: int = setting(
        1,
        "Threads for each job. The networks are small, so more gain little. Weights repeat bit "
        "for bit at one thread count.",
        minimum=1,
        maximum=256,
    )


def silence_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ["KERAS_BACKEND"] = "tensorflow"


def one_thread_an_op() -> None:
    """Suits a process that answers requests. Its pieces and requests already run side by side,
    and splitting their small ops as well can halve the speed."""
    os.environ.setdefault(THREAD_VARIABLES[0], "1")


def pin_threads(threads: int) -> None:
    """Fixes the thread count, on which the last bits of trained weights depend."""
    silence_tensorflow()
    for name in THREAD_VARIABLES:
        os.environ[name] = str(threads)
    threadpool_limits(threads)


def settings() -> dict[str, str | None]:
    """Returns what a model card records so that a run can be repeated bit for bit."""
    names = {"threads": THREAD_VARIABLES[0], "onednn": "TF_ENABLE_ONEDNN_OPTS"}
    return {key: os.environ.get(name) for key, name in names.items()}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
