"""Compiling a kernel with Numba, which only this module and `intrinsics` import."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from fastcluster_metrics._errors import warn

_NOT_YET_WARNED = threading.Lock()  # The first thread to warn takes it, and keeps it.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache on disk. Whatever goes wrong with it, the kernel is compiled instead."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # A damaged file can make unpickling raise any type.
            return self._forget()
        # Two processes that compile at once can file one's code under the other's signature.
        return compiled if compiled and compiled.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:
            self._forget()  # The index may now point to code from an older source.
            if isinstance(error, OSError):
                _warn_of_no_cache()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


def _warn_of_no_cache() -> None:
    if _NOT_YET_WARNED.acquire(blocking=False):
        warn(
            "The compiled code cannot be saved, so each process will spend seconds compiling it. "
            "Set NUMBA_CACHE_DIR to a writable folder with free space."
        )


def compiled(function: Callable[..., Any], fastmath: Any, nogil: bool, files: Iterable[str]) -> Any:
    """`fastmath` is always explicit, as a kernel would otherwise inherit its caller's.

    The cached code is dropped if any of the `files` changes. Numba would watch only the kernel's.
    """
    if function.__name__.startswith("_"):
        # Only kernels call it, so it needs no wrapper for Python, which is slow to compile.
        return register_jitable(fastmath=fastmath, **_OPTIONS)(function)
    dispatcher = numba.njit(function, fastmath=fastmath, nogil=nogil, **_OPTIONS)
    try:
        dispatcher._cache = cache = _OptionalCache(function)
        stamps = tuple((status.st_mtime, status.st_size) for status in map(os.stat, sorted(files)))
        cache._cache_file._source_stamp = stamps
    except (RuntimeError, OSError):
        _warn_of_no_cache()
    return dispatcher
