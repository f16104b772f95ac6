"""Numbering distinct 64-bit keys with an open-addressing table."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, prefetch, unsigned

LOOKAHEAD = 24  # keys
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


@kernel
def _mix(key: int) -> int:
    mixed = unsigned(key) * _ODD
    return unsigned((mixed ^ mixed >> unsigned(32)) * _ODD)


@kernel
def number(
    keys: Integers, slots: Integers, distinct: Integers, n_known: int, codes: Indexes
) -> int:
    """Write each key's place in `distinct`, appending the new ones. Returns the new length.

    `slots` is a power of two of (key, place + 1) rows, with room for every key.
    """
    mask = unsigned(len(slots) - 1)
    top = unsigned(32)
    for item in range(len(keys)):
        if item + LOOKAHEAD < len(keys):
            ahead = _mix(keys[unsigned(item + LOOKAHEAD)]) >> top & mask
            prefetch(slots, ahead * unsigned(2))
        key = keys[item]
        slot = _mix(key) >> top & mask
        while slots[slot, 0] != key and slots[slot, 1] != 0:
            slot = (slot + unsigned(1)) & mask
        if slots[slot, 1] == 0:
            distinct[n_known] = key
            n_known += 1
            slots[slot, 0], slots[slot, 1] = key, n_known
        codes[item] = slots[slot, 1] - 1
    return n_known


@kernel
def fingerprint(words: Array, keys: Integers) -> None:
    """Fold each row of a fixed-width text array into one key."""
    for item in range(len(words)):
        key = unsigned(0)
        for place in range(words.shape[1]):
            key = unsigned((key ^ key >> unsigned(29) ^ unsigned(words[item, place])) * _ODD)
        keys[item] = key


@kernel
def match_first_rows(words: Array, codes: Indexes, start: int, first: Integers) -> bool:
    """Whether the rows from `start` equal the first with their code, which `first` notes."""
    differences = 0
    for offset in range(len(codes)):
        item, code = start + offset, codes[offset]
        if first[code] < 0:
            first[code] = item
        for place in range(words.shape[1]):
            differences |= words[unsigned(item), place] ^ words[unsigned(first[code]), place]
    return differences == 0
