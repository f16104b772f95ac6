"""Compiling a kernel with Numba, which only this module and `intrinsics` import."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.extending import register_jitable

from fastcluster_metrics._errors import warn

_NOT_YET_WARNED = threading.Lock()  # The first thread to warn takes it, and keeps it.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _FirstFolder(CompileResultCacheImpl):  # type: ignore[misc]
    """NUMBA_CACHE_DIR or the package's own folder, even if it is read-only, as in an image."""

    _locator_classes: ClassVar = [
        type("Unprobed", (locator,), {"ensure_cache_path": lambda _: None})
        for locator in CompileResultCacheImpl._locator_classes[:2]
    ]


class _FilledCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _FirstFolder


class _OptionalCache(NullCache):  # type: ignore[misc]
    """Numba's cache on disk. Whatever goes wrong with it, the kernel is compiled instead."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._filled, self._writable = (
            _opened(kind, function) for kind in (_FilledCache, FunctionCache)
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        for found in filter(None, (self._writable, self._filled)):
            try:
                code = found.load_overload(signature, context)
            except Exception:  # A damaged file can make unpickling raise any type.
                self._forget()
                continue
            # Two processes that compile at once can file one's code under the other's signature.
            if code and code.signature.args == tuple(signature):
                return code
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        try:
            self._writable.save_overload(signature, code)
        except Exception as error:
            self._forget()  # The index may now point to code from an older source.
            if isinstance(error, OSError) or not self._writable:
                _warn_of_no_cache()

    def _forget(self) -> None:
        with suppress(OSError):
            if self._writable:
                self._writable.flush()


def _opened(kind: Any, function: Callable[..., Any]) -> Any:
    try:
        found = kind(function)
        found._cache_file._source_stamp = _digest()
    except (RuntimeError, OSError):
        return None
    return found


@cache
def _digest() -> bytes:
    """Of all kernels, as they call each other. Numba would watch only a kernel's own file."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()


def _warn_of_no_cache() -> None:
    if _NOT_YET_WARNED.acquire(blocking=False):
        warn(
            "The compiled code cannot be saved, so each process will spend seconds compiling it. "
            "Set NUMBA_CACHE_DIR to a writable folder with free space."
        )


def compiled(function: Callable[..., Any], fastmath: Any, nogil: bool) -> Any:
    """`fastmath` is always explicit, as a kernel would otherwise inherit its caller's."""
    if function.__name__.startswith("_"):
        # Only kernels call it, so it needs no wrapper for Python, which is slow to compile.
        return register_jitable(fastmath=fastmath, **_OPTIONS)(function)
    dispatcher = numba.njit(function, fastmath=fastmath, nogil=nogil, **_OPTIONS)
    dispatcher._cache = _OptionalCache(function)
    return dispatcher
