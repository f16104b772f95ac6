"""Numbering distinct keys with open-addressing tables that fit the cache.

A key is one word of 64 bits, or two if `wide` is True rather than None. Arrays of keys are flat.
"""

from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, unsigned, widened
from .memory import prefetch

BLOCK = 512
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


@kernel
def _key(keys: Integers, place: int, wide: bool | None) -> tuple[int, int]:
    if wide is None:
        return keys[unsigned(place)], widened(0)
    return keys[unsigned(2 * place)], keys[unsigned(2 * place + 1)]


@kernel
def _put(keys: Integers, place: int, key: tuple[int, int], wide: bool | None) -> None:
    if wide is None:
        keys[unsigned(place)] = key[0]
    else:
        keys[unsigned(2 * place)], keys[unsigned(2 * place + 1)] = key


@kernel
def _mix(key: tuple[int, int]) -> int:
    mixed = unsigned(key[0]) * _ODD
    mixed = (mixed ^ mixed >> unsigned(32) ^ unsigned(key[1])) * _ODD
    return unsigned((mixed ^ mixed >> unsigned(32)) * _ODD)


@kernel
def _differ(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return (one[0] ^ other[0]) | (one[1] ^ other[1]) != 0


@kernel
def number(keys: Integers, wide: bool | None, distinct: Integers, codes: Indexes) -> int:
    """Write each key's place in `distinct`, where the key 0 comes first. Returns that length."""
    n_bits = 4
    while 1 << n_bits < 2 * len(codes):
        n_bits += 1
    slots, mask = np.zeros(1 << n_bits, np.uint32), unsigned((1 << n_bits) - 1)
    noise_targets, missed = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.int64)
    _put(distinct, 0, (0, 0), wide)  # An empty slot points here, so this key needs no slot.
    n_known = 1
    for start in range(0, len(codes), BLOCK):
        n_keys, n_missed = min(BLOCK, len(codes) - start), 0
        for offset in range(n_keys):
            noise_targets[offset] = _mix(_key(keys, start + offset, wide)) >> unsigned(64 - n_bits)
        for line in range(0, BLOCK * (1 if wide is None else 2), 8):
            prefetch(keys, (start + BLOCK) * (1 if wide is None else 2) + line)
        # Most known keys are in their home slot. Without a branch, their loads overlap.
        for offset in range(n_keys):
            code = widened(slots[noise_targets[offset]])
            codes[unsigned(start + offset)], missed[unsigned(n_missed)] = code, offset
            n_missed += _differ(_key(distinct, code, wide), _key(keys, start + offset, wide))
        for miss in range(n_missed):
            item, slot = start + missed[miss], noise_targets[unsigned(missed[miss])]
            key, code = _key(keys, item, wide), widened(slots[slot])
            while code and _differ(_key(distinct, code, wide), key):
                slot = (slot + unsigned(1)) & mask
                code = widened(slots[slot])
            if not code and _differ(key, (0, 0)):
                _put(distinct, n_known, key, wide)
                slots[slot] = code = n_known
                n_known += 1
            codes[unsigned(item)] = code
    return n_known


@kernel
def assign_parts(keys: Integers, wide: bool | None, parts: Array, sizes: Integers) -> None:
    """Write each key's part, from other bits than those of its slot, and count the parts' sizes."""
    for item in range(len(parts)):
        parts[item] = _mix(_key(keys, item, wide)) >> unsigned(20) & unsigned(len(sizes) - 1)
    for item in range(len(parts)):
        sizes[parts[item]] += 1


@kernel
def scatter(
    keys: Integers, wide: bool | None, parts: Array, starts: Integers, by_part: Integers
) -> None:
    """Copy each key to the next place of its part."""
    places = starts.copy()
    for item in range(len(parts)):
        place = places[parts[item]]
        _put(by_part, place, _key(keys, item, wide), wide)
        prefetch(by_part, (place if wide is None else 2 * place) + 16)
        places[parts[item]] = place + 1


@kernel
def renumber(
    codes: Indexes, parts: Array, starts: Integers, numbers: Indexes, firsts: Integers
) -> None:
    """Give each code but 0 the number at the place where `scatter` put its key.

    Each part's numbers count from its place in `firsts`.
    """
    new, places = np.empty(len(parts) + 1, np.int32), starts.copy()
    new[0] = 0
    for code in range(len(parts)):
        place = places[parts[code]]
        new[code + 1] = numbers[unsigned(place)] + firsts[parts[code]]
        prefetch(numbers, place + 32)
        places[parts[code]] = place + 1
    for item in range(len(codes)):
        codes[item] = new[unsigned(codes[item])]


@kernel
def find_first(codes: Indexes, first: Integers, n_wanted: int) -> None:
    """Replace that many of the -1 in `first` by the first item with that code."""
    for item in range(len(codes)):
        if first[unsigned(codes[item])] < 0:
            first[unsigned(codes[item])], n_wanted = item, n_wanted - 1
            if n_wanted <= 0:
                return


@kernel
def whole_floats(floats: Array, limit: Any, codes: Array) -> tuple[bool, bool]:
    """Write floats as integers, and NaN as `-limit`, a float of their own type.

    Returns whether the others are all whole and within the limit, and whether any is NaN.
    """
    fails = has_nan = False
    for item in range(len(floats)):
        value = floats[item]
        is_whole = (abs(value) < limit) & (np.trunc(value) == value)
        codes[item] = np.int32(value if is_whole else -limit)
        has_nan |= value != value
        fails |= (value == value) & (not is_whole)
    return not fails, has_nan
