"""What every kernel is compiled with.

Numba's cache watches only a kernel's own file: after editing this one, delete `__pycache__`.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

from fastcluster_metrics._errors import warn

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares Numba's test for a negative one, and unsigned arithmetic wraps around.
unsigned = cast(Callable[[Any], int], np.uint64)
# Interpreted, an int32 would stay one, and overflow where the compiled code does not.
widened = cast(Callable[[Any], int], np.int64)

_LOCK = threading.Lock()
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


def kernel(function: Function, fastmath: Any = False, nogil: bool = True) -> Function:
    """`fastmath` is always explicit, as a kernel would otherwise inherit its caller's."""
    if numba.config.DISABLE_JIT:  # Compiled integers wrap around without a warning.
        return np.errstate(all="ignore")(function)
    if function.__name__.startswith("_"):
        # Only kernels call it, so it needs no wrapper for Python, which is slow to compile.
        return cast(Function, register_jitable(fastmath=fastmath, **_OPTIONS)(function))
    dispatcher = numba.njit(function, fastmath=fastmath, nogil=nogil, **_OPTIONS)
    try:
        dispatcher._cache = _OptionalCache(function)
    except (RuntimeError, OSError):
        _warn_of_no_cache()
    return cast(Function, dispatcher)


def reordering_kernel(function: Function) -> Function:
    """For sums of terms of one sign, which may be vectorised and fused without harm."""
    return kernel(function, {"contract", "reassoc"})


def locking_kernel(function: Function) -> Function:
    """For reading Python's objects, which needs the GIL."""
    return kernel(function, nogil=False)


def emit_prefetch(builder: Any, address: Any) -> None:
    read, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
    call_type = ir.FunctionType(ir.VoidType(), [address.type, *3 * [cgutils.int32_t]])
    call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], call_type)
    builder.call(call, [address, read, keep_close, as_data])


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        emit_prefetch(
            builder, builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        )
        return context.get_dummy_value()

    return numba.void(array, index), emit


def _add_atomically(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] += value`, where other threads may add to the same place."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        builder.atomic_rmw("add", builder.gep(data, [arguments[1]]), arguments[2], "monotonic")
        return context.get_dummy_value()

    return numba.void(array, numba.int64, array.dtype), emit


def _add_locked(array: Any, index: int, value: int) -> None:
    with _LOCK:
        array[index] += value


add_atomically: Callable[[Any, int, int], None]
add_atomically = _add_locked if numba.config.DISABLE_JIT else intrinsic(_add_atomically)
prefetch: Callable[[Any, int], None]
prefetch = (lambda *_: None) if numba.config.DISABLE_JIT else intrinsic(_prefetch)
