"""Numbering distinct 64-bit keys with an open-addressing table."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, prefetch, unsigned, widened

BLOCK = 512
LOOKAHEAD = 48  # keys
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

    `slots` holds a power of two of (key, place + 1) pairs, with room for every key.
    """
    mask, one, two = unsigned(len(slots) - 2), unsigned(1), unsigned(2)
    homes, missed = np.zeros(BLOCK + LOOKAHEAD, np.uint64), np.empty(BLOCK, np.uint64)
    for start in range(0, len(keys), BLOCK):
        n_keys = min(BLOCK, len(keys) - start)
        for offset in range(min(BLOCK + LOOKAHEAD, len(keys) - start)):
            homes[offset] = _mix(keys[unsigned(start + offset)]) >> unsigned(31) & mask
        # Most keys are known and in their home slot. Without a branch, their loads overlap.
        n_missed = 0
        for offset in range(n_keys):
            prefetch(slots, homes[offset + LOOKAHEAD])
            item, slot = unsigned(start + offset), homes[offset]
            place = slots[slot + one]
            codes[item] = place - 1
            missed[unsigned(n_missed)] = offset
            n_missed += (slots[slot] != keys[item]) | (place == 0)
        for miss in range(n_missed):
            item, slot = unsigned(start) + missed[miss], homes[missed[miss]]
            while slots[slot] != keys[item] and slots[slot + one] != 0:
                slot = (slot + two) & mask
            if slots[slot + one] == 0:
                distinct[n_known] = keys[item]
                n_known += 1
                slots[slot], slots[slot + one] = keys[item], n_known
            codes[item] = slots[slot + one] - 1
    return n_known


@kernel
def fingerprint(words: Array, keys: Integers) -> None:
    """Fold each row of a fixed-width text array into one key."""
    for item in range(len(words)):
        key = unsigned(0)
        for place in range(words.shape[1]):
            key = unsigned((key ^ key >> unsigned(29) ^ unsigned(words[item, place])) * _ODD)
        keys[item] = widened(key)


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
