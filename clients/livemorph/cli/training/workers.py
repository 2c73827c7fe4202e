"""Where parts are built: in this process, on this machine's cores or on a Dask cluster."""

import math
import multiprocessing
import os
import signal
import statistics
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2

from .survey import Survey

# Rough costs in seconds, which decide only whether workers are worth starting.
_START, _PER_SAMPLE, _PER_SHAPE, _PER_FILE_BYTE = 1.5, 1e-3, 1e-4, 3e-8
_WAIT = 60  # seconds for a cluster's first worker
_RELEASE = metadata.version("livemorph")


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: Callable[[], int]
    """How many tasks run at once. A cluster grows and shrinks."""


class _Here(Executor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def worthwhile_jobs(survey: Survey) -> int:
    """As many as there are cores, while each has more work to do than it costs to start."""
    each = _PER_SHAPE
    if not survey.shapes_only:
        photos = [r.path for r in survey.typical if r.path and r.frame is None]
        size = statistics.fmean([path.stat().st_size for path in photos] or [0])
        each = _PER_SAMPLE + size * _PER_FILE_BYTE
    return max(min(_cores(), int(survey.count * each / _START)), 1)


def _cores() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    cores = len(allowed) or os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container sees all of its host's cores
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


@contextmanager
def local_workers(jobs: int) -> Iterator[Workers]:
    if jobs == 1:
        yield Workers(_Here(), lambda: 1)
        return
    # Not fork: OpenCV and the progress bar have threads by now.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield Workers(pool, lambda: jobs)
    except BrokenExecutor:
        raise ChildProcessError(
            "a worker process died, perhaps for lack of memory; try fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    cv2.setNumThreads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would outlive a killed parent for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def cluster_workers(address: str, on_wait: Callable[[str], object]) -> Iterator[Workers]:
    """The scheduler runs a lost worker's tasks again elsewhere."""
    try:
        import distributed
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'livemorph[cluster]'") from None
    try:
        client = distributed.Client(address, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            on_wait(f"Waiting up to {_WAIT} s for a worker to join {address}.")
            client.wait_for_workers(1, _WAIT)
        _check_releases(client)
        try:
            executor = client.get_executor(pure=False)
            yield Workers(executor, lambda: max(sum(client.nthreads().values()), 1))
        except distributed.KilledWorker as error:
            raise ChildProcessError(
                f"one part killed {error.allowed_failures + 1} workers in turn, perhaps for lack "
                f"of memory; see the log of {error.last_worker.address}"
            ) from None
        except (CancelledError, distributed.client.ClosedClientError):
            raise ConnectionError(f"lost the Dask scheduler at {address}") from None


def _check_releases(client: Any) -> None:
    releases = client.run(metadata.version, "livemorph", on_error="return")
    try:
        releases["the scheduler"] = client.run_on_scheduler(metadata.version, "livemorph")
    except ImportError:
        releases["the scheduler"] = None
    for place, release in releases.items():
        if release != _RELEASE and not isinstance(release, OSError):  # that worker has just left
            found = release if isinstance(release, str) else "none"
            raise ImportError(
                f"the whole cluster needs livemorph {_RELEASE}, but {place} has {found}"
            )
