"""What Numba lacks, as it is interpreted. A compiled kernel gets the twins in `intrinsics`."""

import ctypes
import threading
from typing import Any

import numpy as np

from .compiler import check_time, has_twin

_LOCK = threading.Lock()
_AS_UTF8 = ctypes.PYFUNCTYPE(*[ctypes.c_void_p] * 3)(("PyUnicode_AsUTF8AndSize", ctypes.pythonapi))


@has_twin
def prefetch(array: Any, index: int) -> None:
    """Start loading `array[index]` into the cache. An index out of bounds is harmless."""


@has_twin
def prefetch_address(address: int) -> None:
    """`prefetch` for any place in memory."""


@has_twin
def add_atomically(array: Any, index: int, value: int) -> Any:
    """`array[index] += value`, while other threads may add there too. Returns the old value."""
    with _LOCK:
        array[index] += value
        return array[index] - value


@has_twin
def read_atomically(array: Any, index: int) -> Any:
    """This thread then sees all that another wrote before it wrote this value."""
    return array[index]


@has_twin
def write_atomically(array: Any, index: int, value: int) -> None:
    array[index] = value


@has_twin
def borrowed(array: Any) -> Any:
    """The array without its count of references, for which threads would queue at every slice.

    Its owner must outlast it.
    """
    return array


def _read(address: int, n_bytes: int) -> Any:
    return np.uint64(int.from_bytes(ctypes.string_at(int(address), n_bytes), "little"))


@has_twin
def read_byte(address: int) -> Any:
    return _read(address, 1)


@has_twin
def read_half(address: int) -> Any:
    return _read(address, 4)


@has_twin
def read_word(address: Any) -> Any:
    return _read(address, 8)


@has_twin
def folded_product(one: int, other: int) -> Any:
    """The two halves of a 128-bit product, combined by exclusive or."""
    check_time()  # No argument tells how long the texts are, and they can be hashed again.
    high, low = divmod(int(one) * int(other), 2**64)
    return np.uint64(high ^ low)


@has_twin
def utf8_of(value: Any, size: int) -> int:
    """The address of a str's UTF-8, with its length written to the second address; 0 if none."""
    try:
        return int(_AS_UTF8(int(value), size))
    except UnicodeEncodeError:
        return 0
