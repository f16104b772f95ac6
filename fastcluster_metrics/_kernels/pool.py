"""Spreading tasks over threads. The kernels are serial, and release the GIL.

Numba's own parallel layers abort when two threads call in, or kill forked children.
"""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from queue import SimpleQueue
from typing import Generic, TypeVar

from .workers import Caller, Job, receive, this_thread

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_THREADS = 1024  # They start on demand.
_LONG_JOB = 2**20  # elements


def spans(length: int, size: int) -> list[slice]:
    if 0 < length <= size:
        return [slice(0, length)]
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def while_wanted(tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks, until the caller of this thread fails or is interrupted."""
    for task in tasks:
        for caller in this_thread.callers:
            if caller.has_left:
                raise CancelledError
        yield task


class Backlog(Generic[Task]):
    """Tasks that several threads iterate over, each task going to one of them.

    Without the GIL, a shared iterator would give some tasks twice and skip others.
    """

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._tasks = deque(tasks)

    def __iter__(self) -> Iterator[Task]:
        return while_wanted(self._popped())

    def _popped(self) -> Iterator[Task]:
        while True:
            try:
                task = self._tasks.popleft()
            except IndexError:
                return
            yield task

    def clear(self) -> None:
        self._tasks.clear()


def run(work: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int) -> list[Result]:
    """`work(task)` for each task, in order. The calling thread takes its share."""
    if len(tasks) == 1:
        return [work(tasks[0])]
    if n_threads == 1:
        return [work(task) for task in while_wanted(tasks)]
    results: dict[int, Result] = {}
    backlog, caller = Backlog(range(len(tasks))), Caller()

    def drain() -> None:
        try:
            for index in backlog:
                results[index] = work(tasks[index])
        finally:
            backlog.clear()  # After an error, the other threads stop too.

    try:
        jobs = [Job(drain, caller) for _ in range(min(n_threads, len(tasks)) - 1)]
        drain()
        for job in jobs:
            if not job.withdraw():
                job.result()
    finally:
        caller.has_left = True
    return [results[index] for index in range(len(tasks))]


def interruptibly(work: Callable[[], Result], n_elements: int) -> Result:
    """`work()`, on another thread if it is long, so that Ctrl-C need not wait for native code."""
    if n_elements < _LONG_JOB or this_thread.callers:
        return work()
    caller = Caller()
    try:
        job = Job(work, caller)
        return job.result() if job.has_worker else work()
    finally:
        caller.has_left = True


def ahead(items: Iterable[Task], n_ahead: int) -> Generator[Task, None, None]:
    """The items, of which another thread makes up to this many in advance. None is no item."""
    pending = iter(items)
    first = list(itertools.islice(pending, min(n_ahead, 2)))
    wants_another, made = SimpleQueue[bool](), SimpleQueue[Task | None]()
    caller, has_ended = Caller(), False

    def make() -> None:
        nonlocal has_ended
        try:
            while wants_another.get() and not caller.has_left:
                if (item := next(pending, None)) is None:
                    break
                made.put(item)
        finally:
            has_ended = True
            made.put(None)

    # A single item is not worth a thread.
    if len(first) < 2 or not (job := Job(make, caller)).has_worker:
        yield from itertools.chain(first, pending)
        return
    try:
        for _ in range(n_ahead - 1):
            wants_another.put(True)
        while first:
            yield first.pop(0)
        while (item := receive(made)) is not None:
            wants_another.put(True)
            yield item
        job.result()
    finally:
        caller.has_left = True
        wants_another.put(False)
        while not has_ended:  # The caller may close the source of the items after this.
            receive(made)
