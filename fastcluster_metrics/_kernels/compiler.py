"""What every kernel is compiled with.

Numba's cache watches only a kernel's own file: after editing this one, delete `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares Numba's test for a negative one, and unsigned arithmetic wraps around.
unsigned = cast(Callable[[Any], int], np.uint64)

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function, fastmath: Any = False) -> Function:
    """`fastmath` is always explicit, as a kernel would otherwise inherit its caller's."""
    try:
        return cast(Function, numba.njit(function, cache=True, fastmath=fastmath, **_OPTIONS))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(function, fastmath=fastmath, **_OPTIONS))


def reordering_kernel(function: Function) -> Function:
    """For sums of terms of one sign, which may be vectorised and fused without harm."""
    return kernel(function, {"contract", "reassoc"})


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        call_type = ir.FunctionType(ir.VoidType(), [address.type, *3 * [cgutils.int32_t]])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], call_type)
        builder.call(call, [address, read, keep_close, as_data])
        return context.get_dummy_value()

    return numba.void(array, index), emit


prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
