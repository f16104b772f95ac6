"""Keeping BLAS to one thread a call, while our own threads each make such calls."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

_callers: list[object] = []  # those now inside


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  Numba calls SciPy's BLAS, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """The limit is on the whole process, so a caller that finds another inside leaves it alone.

    The thread that sets it must also lift it, as threadpoolctl ignores any other.
    """
    caller = object()
    try:
        _callers.append(caller)
        with _libraries().limit(limits=1) if _callers[0] is caller else nullcontext():
            yield
    finally:
        _callers.remove(caller)
