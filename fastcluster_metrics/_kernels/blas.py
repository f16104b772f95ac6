"""Keeping BLAS to one thread a call, while our own threads each make such calls."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_callers: set[object] = set()
_limits: list[Any] = []


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  Numba calls SciPy's BLAS, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """The limit is on the whole process, so the first caller sets it and the last one lifts it."""
    caller = object()
    try:
        with _lock:
            _callers.add(caller)
            _limits[:] = _limits or [_libraries().limit(limits=1)]
        yield
    finally:
        with _lock:
            _callers.discard(caller)
            if _limits and not _callers:
                _limits.pop().restore_original_limits()
