"""Keeping BLAS to one thread a call, while our own threads each make such calls."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_LOCK = threading.RLock()  # Reading a limit and setting it must be one step.


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  Numba calls SciPy's BLAS, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit each library that this thread sees with several threads, and then restore it.

    A limit holds for the whole process in some libraries, and for one thread in those built with
    OpenMP, so the caller and each worker enter this. A library that is limited already is left
    alone: restoring that limit later could undo the lifting of it.
    """
    libraries, limit, earlier = _libraries(), ExitStack(), {}
    try:
        with _LOCK:
            earlier = {x: n for x in libraries.lib_controllers if (n := x.num_threads) != 1}
            if paths := [library.filepath for library in earlier]:
                limit.enter_context(libraries.select(filepath=paths).limit(limits=1))
        yield
    finally:
        with _LOCK, limit:
            for library, n_threads in earlier.items():  # Ctrl-C may have cut the limiting short.
                library.set_num_threads(n_threads)
