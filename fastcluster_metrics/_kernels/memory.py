"""What Numba lacks for reading text: loads from an address, a wide product, and a str's bytes.

Each is LLVM code, with a plain Python twin for NUMBA_DISABLE_JIT.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .compiler import emit_prefetch

_WORD, _DOUBLE_WORD = ir.IntType(64), ir.IntType(128)


def _of_one(emit: Callable[..., Any], plain: Callable[[Any], Any]) -> Any:
    def typed(_: Any, address: Any) -> Any:
        return numba.uint64(numba.uint64), lambda _, builder, __, values: emit(builder, *values)

    return plain if numba.config.DISABLE_JIT else intrinsic(typed)


def _of_two(emit: Callable[..., Any], plain: Callable[[Any, Any], Any], kind: Any) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return kind(kind, kind), lambda _, builder, __, values: emit(builder, *values)

    return plain if numba.config.DISABLE_JIT else intrinsic(typed)


def _reader(n_bytes: int) -> Any:
    def emit(builder: Any, address: Any) -> Any:
        pointer = builder.inttoptr(address, ir.IntType(8 * n_bytes).as_pointer())
        return builder.zext(builder.load(pointer, align=1), _WORD)

    def plain(address: Any) -> Any:
        return np.uint64(int.from_bytes(ctypes.string_at(int(address), n_bytes), "little"))

    return _of_one(emit, plain)


def _emit_prefetch(builder: Any, address: Any) -> Any:
    emit_prefetch(builder, builder.inttoptr(address, cgutils.voidptr_t))
    return address


def _emit_folded_product(builder: Any, *factors: Any) -> Any:
    product = builder.mul(*(builder.zext(factor, _DOUBLE_WORD) for factor in factors))
    return builder.trunc(builder.xor(product, builder.lshr(product, _DOUBLE_WORD(64))), _WORD)


def _folded_product(one: Any, other: Any) -> Any:
    high, low = divmod(int(one) * int(other), 2**64)
    return np.uint64(high ^ low)


def _emit_utf8(builder: Any, *addresses: Any) -> Any:
    def call(name: str, result: Any, *pointers: Any) -> Any:
        signature = ir.FunctionType(result, [pointer.type for pointer in pointers])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, name), pointers
        )

    value, size = addresses
    pointers = (
        builder.inttoptr(value, cgutils.voidptr_t),
        builder.inttoptr(size, _WORD.as_pointer()),
    )
    text = builder.ptrtoint(call("PyUnicode_AsUTF8AndSize", cgutils.voidptr_t, *pointers), _WORD)
    with builder.if_then(builder.icmp_unsigned("==", text, _WORD(0)), likely=False):
        call("PyErr_Clear", ir.VoidType())
    return text


def _utf8(value: Any, size: Any) -> int:
    call = ctypes.PYFUNCTYPE(*[ctypes.c_void_p] * 3)(("PyUnicode_AsUTF8AndSize", ctypes.pythonapi))
    try:
        return int(call(int(value), size))
    except UnicodeEncodeError:
        return 0


read_byte, read_half, read_word = map(_reader, (1, 4, 8))
prefetch_address = _of_one(_emit_prefetch, int)
# The two halves of a 128-bit product, combined by exclusive or.
folded_product = _of_two(_emit_folded_product, _folded_product, numba.uint64)
# The address of a str's UTF-8, with its length written to the second address; 0 if it has none.
utf8_of = _of_two(_emit_utf8, _utf8, numba.int64)
