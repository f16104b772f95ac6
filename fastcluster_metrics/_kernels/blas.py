"""Keeping BLAS to one thread a call, while our own threads each make such calls."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  Numba calls SciPy's BLAS, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def single_threaded() -> AbstractContextManager[Any]:
    """Limit each library that this thread sees with several threads, and then restore it.

    A limit holds for the whole process in some libraries, and for one thread in those built with
    OpenMP, so the caller and each worker enter this. A library that is limited already is left
    alone: restoring that limit later could undo the lifting of it.
    """
    libraries = _libraries()
    paths = [x.filepath for x in libraries.lib_controllers if x.num_threads != 1]
    return libraries.select(filepath=paths).limit(limits=1) if paths else nullcontext()
