"""Threads for the kernels, which are serial and release the GIL.

Numba's own parallel layers abort when two threads call in, or kill forked children.
"""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 1024  # They start on demand.
_LONG_JOB = 2**20  # elements


class _Flag:
    raised = False


class _Worker(threading.local):
    # A flag for each caller above this thread. It is raised when that caller stops waiting.
    abandoned: tuple[_Flag, ...] = ()


def _start_executor() -> None:
    global _executor
    _executor = ThreadPoolExecutor(MOST_THREADS, "fastcluster_metrics")


_executor: ThreadPoolExecutor
_worker = _Worker()
_start_executor()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_executor)  # Threads do not survive a fork.


def spans(length: int, size: int) -> list[slice]:
    if 0 < length <= size:
        return [slice(0, length)]
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def while_wanted(tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks, until the caller of this thread fails or is interrupted."""
    for task in tasks:
        for flag in _worker.abandoned:
            if flag.raised:
                raise CancelledError
        yield task


def run(work: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int) -> list[Result]:
    """`work(task)` for each task, in order. The calling thread takes its share."""
    if len(tasks) == 1:
        return [work(tasks[0])]
    if n_threads == 1:
        return [work(task) for task in while_wanted(tasks)]
    results: dict[int, Result] = {}
    pending = enumerate(tasks)

    def drain() -> None:
        for index, task in while_wanted(pending):
            results[index] = work(task)

    abandoned = _Flag()
    try:
        helpers = [_submit(drain, abandoned) for _ in range(min(n_threads, len(tasks)) - 1)]
        drain()
        for helper in helpers:
            if helper and not helper.cancel():
                _await(helper)
    finally:
        abandoned.raised = True
    return [results[index] for index in range(len(tasks))]


def interruptibly(work: Callable[[], Result], n_elements: int) -> Result:
    """`work()`, on another thread if it is long, so that Ctrl-C need not wait for native code."""
    if n_elements < _LONG_JOB or _worker.abandoned:
        return work()
    abandoned = _Flag()
    try:
        helper = _submit(work, abandoned)
        return _await(helper) if helper else work()
    finally:
        abandoned.raised = True


def ahead(items: Iterable[Task], n_ahead: int) -> Generator[Task, None, None]:
    """The items, of which another thread makes up to this many in advance. None is no item."""
    pending = iter(items)
    first = list(itertools.islice(pending, min(n_ahead, 2)))
    if len(first) < 2:  # A single item is not worth a thread.
        yield from itertools.chain(first, pending)
        return
    maker = ThreadPoolExecutor(1, "fastcluster_metrics")
    try:
        futures = deque(maker.submit(next, pending, None) for _ in range(n_ahead - 1))
        while first:
            yield first.pop(0)
        while (item := _await(futures.popleft())) is not None:
            futures.append(maker.submit(next, pending, None))
            yield item
    finally:
        maker.shutdown(cancel_futures=True)


def _submit(work: Callable[[], Result], abandoned: _Flag) -> Future[Result] | None:
    flags = (*_worker.abandoned, abandoned)

    def job() -> Result:
        _worker.abandoned = flags
        return work()

    try:
        return _executor.submit(job)
    except RuntimeError:  # The interpreter is exiting, or can start no more threads.
        return None


def _await(helper: Future[Result]) -> Result:
    while not helper.done():
        with suppress(TimeoutError):
            helper.exception(timeout=0.1)  # An endless wait ignores Ctrl-C on Windows.
    return helper.result()
