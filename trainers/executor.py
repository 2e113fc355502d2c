"""One `concurrent.futures` executor for independent jobs: local processes or a Dask cluster."""

import concurrent.futures
import contextlib
import dataclasses
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from trainers import runtime
from zoo.config import Config, setting
from zoo.errors import UserError


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClusterConfig(Config):
    workers: int = setting(
        0, "Local jobs to run at once; 0 fills the cores. Results do not depend on it.", minimum=0
    )
    scheduler: str = setting(
        "", "Address of a Dask scheduler to run the jobs on. Its workers must see the same files."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.workers and self.scheduler:
            raise UserError("A `scheduler` brings its own workers. Leave `workers` out.")


@contextlib.contextmanager
def open_executor(cluster: ClusterConfig, *, threads: int) -> Iterator[concurrent.futures.Executor]:
    """Yields an executor whose jobs run on `threads` threads each.

    A job is a module-level function with picklable arguments. Workers outlive their jobs, so
    what a module caches, such as a compiled loop, serves the next job too.
    """
    pool = _dask(cluster.scheduler) if cluster.scheduler else _local(cluster.workers, threads)
    with pool as executor:
        yield _Pinned(executor, threads)


class _Pinned(concurrent.futures.Executor):
    def __init__(self, executor: concurrent.futures.Executor, threads: int) -> None:
        self._executor, self._threads = executor, threads

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._executor.submit(_run_pinned, self._threads, fn, args, kwargs)


def _run_pinned(threads: int, job: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    pinned = runtime.settings()["threads"]
    if "tensorflow" in sys.modules and pinned not in (None, str(threads)):
        raise UserError(
            f"A worker already runs TensorFlow on {pinned} threads. Restart the workers, or "
            f"pass --threads={pinned}."
        )
    runtime.pin_threads(threads)
    return job(*args, **kwargs)


@contextlib.contextmanager
def _local(workers: int, threads: int) -> Iterator[concurrent.futures.Executor]:
    workers = workers or max(1, runtime.available_cores() // threads)
    # A forked process hangs once its parent has run TensorFlow.
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    with concurrent.futures.ProcessPoolExecutor(
        workers, context, _start_worker, (threads,)
    ) as pool:
        try:
            yield pool
        except BrokenProcessPool:
            raise UserError(
                "A worker was killed, perhaps for lack of memory. Run the same command to resume, "
                "with fewer --workers if need be."
            ) from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def _start_worker(threads: int) -> None:
    runtime.pin_threads(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    # An orphan would hold its run's folder against the command that resumes it.
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextlib.contextmanager
def _dask(address: str) -> Iterator[concurrent.futures.Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError('--scheduler needs Dask. Install it: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}. Check --scheduler.") from None
    with client:
        yield client.get_executor(pure=False)
