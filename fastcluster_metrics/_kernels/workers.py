"""Worker threads that Ctrl-C cannot deadlock.

An interrupt can leave a lock of `threading` or `concurrent.futures` held for ever, as their methods
are written in Python. So a caller touches only lists and `SimpleQueue`, whose methods are atomic.
"""

import _thread
import atexit
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

_POLL_SECONDS = 0.1  # An endless wait ignores Ctrl-C on Windows.
_EXIT_SECONDS = 5


class Caller:
    """A call that hands out jobs. Its workers stop at their next task once it has left."""

    has_left = False


class _ThisThread(threading.local):
    callers: tuple[Caller, ...] = ()  # every call above the job that this thread runs


this_thread = _ThisThread()
_idle: list["SimpleQueue[Job[Any]]"] = []  # the inbox of each worker that has no job
_running: set["Job[Any]"] = set()


class Job(Generic[Result]):
    """`work()` on a worker, which is started if none is idle.

    The worker and `withdraw` both try to pop the work from a list, so exactly one of them gets it.
    """

    def __init__(self, work: Callable[[], Result], caller: Caller) -> None:
        self._work, self._callers = [work], (*this_thread.callers, caller)
        self._outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self._inbox = _free_inbox()
        if self._inbox:
            self._inbox.put(self)

    @property
    def has_worker(self) -> bool:
        return self._inbox is not None

    def withdraw(self) -> bool:
        """Cancel the job unless it has begun, and tell whether it was cancelled."""
        if not self._claim():
            return False
        if self._inbox:
            _idle.append(self._inbox)
        return True

    def result(self) -> Result:
        value: Result
        value, error = receive(self._outcome)
        if error is not None:
            raise error
        return value

    def run(self, inbox: "SimpleQueue[Job[Any]]") -> None:
        if not (work := self._claim()):
            return
        _running.add(self)
        this_thread.callers = self._callers
        outcome: tuple[Any, BaseException | None]
        try:
            outcome = work(), None
        except BaseException as error:
            outcome = None, error
        del work  # It holds the caller's arrays, which must be freed when the call returns.
        _running.remove(self)
        _idle.append(inbox)  # This comes first, so that the caller's next job finds this worker.
        self._outcome.put(outcome)

    def _claim(self) -> Callable[[], Result] | None:
        try:
            return self._work.pop()
        except IndexError:
            return None


def receive(queue: "SimpleQueue[Result]") -> Result:
    while True:
        with suppress(Empty):
            return queue.get(timeout=_POLL_SECONDS)


def _free_inbox() -> "SimpleQueue[Job[Any]] | None":
    """None if the interpreter is exiting, or can start no more threads."""
    with suppress(IndexError):
        return _idle.pop()
    inbox: SimpleQueue[Job[Any]] = SimpleQueue()
    try:
        _thread.start_new_thread(_serve, (inbox,))
    except RuntimeError:
        return None
    return inbox


def _serve(inbox: "SimpleQueue[Job[Any]]") -> None:
    while True:
        inbox.get().run(inbox)


@atexit.register
def _let_jobs_end() -> None:
    """An interrupted job may still be in a kernel, whose code and arrays the exit would free."""
    deadline = time.monotonic() + _EXIT_SECONDS
    while _running and time.monotonic() < deadline:
        time.sleep(0.01)


def _forget_workers() -> None:
    _idle.clear()
    _running.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)  # Threads do not survive a fork.
