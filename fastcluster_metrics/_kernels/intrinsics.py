"""The LLVM code of what Numba lacks. Each has a plain twin of the same name in `memory`."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_WORD, _DOUBLE_WORD = ir.IntType(64), ir.IntType(128)


def _call_prefetch(builder: Any, address: Any) -> None:
    read, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
    call_type = ir.FunctionType(ir.VoidType(), [address.type, *3 * [cgutils.int32_t]])
    call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], call_type)
    builder.call(call, [address, read, keep_close, as_data])


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _place_of(context, builder, signature, arguments)
        _call_prefetch(builder, builder.bitcast(place, cgutils.voidptr_t))
        return context.get_dummy_value()

    return numba.void(array, index), emit


def _place_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _atomic_change(operation: str) -> Any:
    def typed(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            place = _place_of(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, place, arguments[2], "acq_rel")

        return array.dtype(array, numba.int64, array.dtype), emit

    return intrinsic(typed)


def _read_atomically(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_place_of(context, builder, signature, arguments), "acquire", 8)

    return array.dtype(array, numba.int64), emit


def _borrowed(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return array(array), emit


def _emit_prefetch(builder: Any, address: Any) -> Any:
    _call_prefetch(builder, builder.inttoptr(address, cgutils.voidptr_t))
    return address


def _emit_folded_product(builder: Any, *factors: Any) -> Any:
    product = builder.mul(*(builder.zext(factor, _DOUBLE_WORD) for factor in factors))
    return builder.trunc(builder.xor(product, builder.lshr(product, _DOUBLE_WORD(64))), _WORD)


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


def _of_one(emit: Callable[..., Any]) -> Any:
    def typed(_: Any, address: Any) -> Any:
        return numba.uint64(numba.uint64), lambda _, builder, __, values: emit(builder, *values)

    return intrinsic(typed)


def _of_two(emit: Callable[..., Any], kind: Any) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return kind(kind, kind), lambda _, builder, __, values: emit(builder, *values)

    return intrinsic(typed)


def _reader(n_bytes: int) -> Any:
    def emit(builder: Any, address: Any) -> Any:
        pointer = builder.inttoptr(address, ir.IntType(8 * n_bytes).as_pointer())
        return builder.zext(builder.load(pointer, align=1), _WORD)

    return _of_one(emit)


prefetch, read_atomically, borrowed = map(intrinsic, (_prefetch, _read_atomically, _borrowed))
add_atomically, write_atomically = map(_atomic_change, ("add", "xchg"))
read_byte, read_half, read_word = map(_reader, (1, 4, 8))
prefetch_address = _of_one(_emit_prefetch)
folded_product = _of_two(_emit_folded_product, numba.uint64)
utf8_of = _of_two(_emit_utf8, numba.int64)
