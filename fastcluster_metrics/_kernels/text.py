"""A key of 128 bits for each text, read straight from its bytes in memory.

Up to 15 bytes, the key is the text and its length. A longer one is hashed in two independent halves
under secret random seeds. No text has the key 0, which stands for a null.
"""

from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers

from .compiler import costly_kernel, kernel, locking_kernel, unsigned, widened
from .memory import folded_product, prefetch_address, read_byte, read_half, read_word, utf8_of

Seeds = tuple[Any, ...]  # six uint64. An array would be reference-counted in each call.

_LONG = np.uint64(2**63)  # set in the keys that are hashes
_TYPE_OFFSET = object.__basicsize__ - 8  # An object's header ends with the address of its type.


@kernel
def _hash(address: int, length: int, seeds: Seeds) -> tuple[int, int]:
    one, other = seeds[0] ^ unsigned(length), seeds[1] ^ unsigned(length)
    for start in range(0, length, 16):
        at = address + min(start, length - 16)  # The last read overlaps the one before.
        low, high = read_word(at), read_word(at + 8)
        one = folded_product(low ^ seeds[2], high ^ one)
        other = folded_product(high ^ seeds[3], low ^ other)
    return folded_product(one, seeds[4]), folded_product(other, seeds[5]) | _LONG


@kernel
def _key(address: int, length: int, seeds: Seeds) -> tuple[int, int]:
    """No byte outside the text is read."""
    if length > 15:
        return _hash(address, length, seeds)
    low, high = unsigned(0), unsigned(length + 1) << unsigned(56)
    if length >= 8:
        low = read_word(address)
        high |= read_word(address + length - 8) >> unsigned(8) >> unsigned(8 * (15 - length))
    elif length >= 4:
        low = read_half(address) | read_half(address + length - 4) << unsigned(32)
    elif length:
        low = read_byte(address) | read_byte(address + length // 2) << unsigned(8)
        low |= read_byte(address + length - 1) << unsigned(16)
    return low, high


@costly_kernel(4)
def keys_of_buffer(address: int, offsets: Integers, seeds: Seeds, keys: Array) -> None:
    """Each text lies between two offsets from the address, as in Arrow."""
    for item in range(len(keys)):
        length = offsets[item + 1] - offsets[item]
        keys[item, 0], keys[item, 1] = _key(address + offsets[item], length, seeds)


@locking_kernel
def keys_of_objects(address: int, str_type: int, seeds: Seeds, keys: Array) -> None:
    """The address is that of an array of objects. All but a valid, plain str get the key 0."""
    size = np.zeros(1, np.int64)
    for item in range(len(keys)):
        ahead = read_word(address + 8 * min(item + 16, len(keys) - 1))
        prefetch_address(ahead)
        prefetch_address(ahead + unsigned(64))
        value, text = np.int64(read_word(address + 8 * item)), 0
        if value and np.int64(read_word(value + _TYPE_OFFSET)) == str_type:
            text = utf8_of(value, size.ctypes.data)
        keys[item, 0] = keys[item, 1] = 0
        if text:
            keys[item, 0], keys[item, 1] = _key(text, size[0], seeds)


@kernel
def parse_integers(text: Array, separator: int, columns: Array) -> bool:
    """Fill the columns from lines of plain integers. Returns whether the text is exactly those.

    Each is written as Python writes it, has up to nine digits, and is followed by one separator or
    line feed. The text ends with a line feed.
    """
    at, n_columns = 0, len(columns)
    for row in range(columns.shape[1]):
        for column in range(n_columns):
            is_negative = text[unsigned(at)] == 45  # "-"
            first = at = at + int(is_negative)
            value = 0
            while at - first < 9 and 48 <= text[unsigned(at)] <= 57:  # "0" to "9"
                value, at = 10 * value + widened(text[unsigned(at)]) - 48, at + 1
            has_leading_zero = text[unsigned(first)] == 48 and (is_negative or at - first > 1)
            ending = separator if column + 1 < n_columns else 10
            if at == first or has_leading_zero or text[unsigned(at)] != ending:
                return False
            columns[column, row], at = -value if is_negative else value, at + 1
    return at == len(text)
