"""Process settings that must be made before TensorFlow is imported."""

import os

THREADS_VARIABLE = "TF_NUM_INTRAOP_THREADS"


def silence_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ["KERAS_BACKEND"] = "tensorflow"


def pin_threads(threads: int) -> None:
    """Fixes the thread count, on which the last bits of trained weights depend."""
    silence_tensorflow()
    for name in (THREADS_VARIABLE, "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"):
        os.environ[name] = str(threads)


def settings() -> dict[str, str | None]:
    """Returns what a model card records so that a run can be repeated bit for bit."""
    names = {"threads": THREADS_VARIABLE, "onednn": "TF_ENABLE_ONEDNN_OPTS"}
    return {key: os.environ.get(name) for key, name in names.items()}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
