"""Threads for the kernels, which are serial and release the GIL.

Numba's own parallel layers abort when two threads call in, or kill forked children.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from numbers import Integral
from typing import TypeVar

from fastcluster_metrics._errors import ArgumentError

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS = 1024  # They start on demand.
_LONG_JOB = 2**20  # elements


class _Worker(threading.local):
    # Once one of these is set, nobody waits for this thread's result any more.
    abandoned: tuple[threading.Event, ...] = ()


def _start_executor() -> None:
    global _executor
    _executor = ThreadPoolExecutor(_MOST_THREADS, "fastcluster_metrics")


_executor: ThreadPoolExecutor
_worker = _Worker()
_start_executor()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_executor)  # Threads do not survive a fork.


def thread_count(n_threads: int | None) -> int:
    """The user's choice, or else the number of CPUs that this process may use."""
    if n_threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if isinstance(n_threads, bool) or not isinstance(n_threads, Integral) or n_threads < 1:
        raise ArgumentError(
            f"n_threads must be a positive integer, or None for every CPU, not {n_threads!r}."
        )
    return min(int(n_threads), _MOST_THREADS)


def spans(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def while_wanted(tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks, until the caller of this thread fails or is interrupted."""
    for task in tasks:
        for event in _worker.abandoned:
            if event.is_set():
                raise CancelledError
        yield task


def run(work: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int) -> list[Result]:
    """`work(task)` for each task, in order. The calling thread takes its share."""
    if len(tasks) == 1:
        return [work(tasks[0])]
    results: dict[int, Result] = {}
    pending = enumerate(tasks)

    def drain() -> None:
        for index, task in while_wanted(pending):
            results[index] = work(task)

    abandoned = threading.Event()
    try:
        helpers = [_submit(drain, abandoned) for _ in range(min(n_threads, len(tasks)) - 1)]
        drain()
        for helper in helpers:
            if helper and not helper.cancel():
                _await(helper)
    finally:
        abandoned.set()
    return [results[index] for index in range(len(tasks))]


def interruptibly(work: Callable[[], Result], n_elements: int) -> Result:
    """`work()`, on another thread if it is long, so that Ctrl-C need not wait for native code."""
    if n_elements < _LONG_JOB or _worker.abandoned:
        return work()
    abandoned = threading.Event()
    try:
        helper = _submit(work, abandoned)
        return _await(helper) if helper else work()
    finally:
        abandoned.set()


def _submit(work: Callable[[], Result], abandoned: threading.Event) -> Future[Result] | None:
    events = (*_worker.abandoned, abandoned)

    def job() -> Result:
        _worker.abandoned = events
        return work()

    try:
        return _executor.submit(job)
    except RuntimeError:  # The interpreter is exiting, or can start no more threads.
        return None


def _await(helper: Future[Result]) -> Result:
    while not helper.done():
        wait([helper], timeout=0.1)  # An endless wait ignores Ctrl-C on Windows.
    return helper.result()
