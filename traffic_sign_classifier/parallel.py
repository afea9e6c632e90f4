"""Using the cores that this process may use."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from operator import length_hint
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")
MOST_PROCESSES = 4
IDLE_SECONDS = 10  # after which a worker ends, so that none outlives a killed parent


def usable_cores() -> int:
    """Count the cores that `taskset` and a container's quota leave to this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # no such file, or "max"
        quota, period = map(int, CGROUP_QUOTA.read_text().split())
        cores = min(cores or 1, -(-quota // period))
    return cores or 1


def threads_for(items: Iterable[object], most: int) -> int:
    """None for a single item: it has nothing to overlap with, and a new thread starts slowly."""
    return 0 if length_hint(items) == 1 else most


def map_ahead(function: Callable[[T], R], items: Iterable[T], threads: int = 2) -> Iterator[R]:
    """Like `map`, in threads that work at most one item each ahead of the reader."""
    if threads:
        yield from _map_in(ThreadPoolExecutor(threads), threads, function, items)
    else:
        yield from map(function, items)


def map_in_processes(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map_ahead`, for work that holds Python's lock. It takes half a second to start."""
    from loky import ProcessPoolExecutor  # multiprocessing's would run the caller's script again

    workers = min(usable_cores(), MOST_PROCESSES)
    pool = ProcessPoolExecutor(
        workers,
        timeout=IDLE_SECONDS,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),  # Ctrl-C is this process's to answer
    )
    yield from _map_in(pool, 2 * workers, function, items)


def _map_in(
    pool: Executor, ahead: int, function: Callable[[T], R], items: Iterable[T]
) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    iterator, failure = iter(items), None
    try:
        while True:
            try:
                pending.append(pool.submit(function, next(iterator)))
            except StopIteration:
                break
            except Exception as error:  # what came before it still counts
                failure = error
                break
            while pending and (len(pending) > ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        if failure:
            raise failure
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown()
