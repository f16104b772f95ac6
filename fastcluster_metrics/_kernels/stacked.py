"""Counting one labelling against many, all held as bytes."""

import numpy as np

from fastcluster_metrics._arrays import Array, Integers

from .compiler import kernel, unsigned

BLOCK = 1024
MOST_JOINT_CELLS = 2**15


@kernel
def _count_jointly(
    true: Array, one: Array, other: Array, scales: tuple[int, int], joint: Array
) -> None:
    """Count the items by `true * scales[0] + one * scales[1] + other`."""
    true_scale, one_scale = np.uint16(scales[0]), np.uint16(scales[1])
    cells = np.empty(BLOCK, np.uint16)
    for cell in range(len(joint)):
        joint[cell] = 0
    for start in range(0, len(true), BLOCK):
        length = min(BLOCK, len(true) - start)
        for offset in range(length):
            item = unsigned(start + offset)
            cells[offset] = true[item] * true_scale + one[item] * one_scale + other[item]
        for line in range(length // 8):
            for offset in range(8):
                joint[cells[unsigned(8 * line + offset)]] += 1
        for offset in range(length - length % 8, length):
            joint[cells[offset]] += 1


@kernel
def count(
    codes: Array, rows: tuple[int, int], items: tuple[int, int], width: int, matrices: Integers
) -> None:
    """Add the table of row `rows[0]` against row `rows[1] + k` to `matrices[k]`, for every k.

    The increments are the cost. Where a three-way table is small, one increment serves two runs.
    """
    (true_row, first), (start, stop) = rows, items
    true = codes[true_row][start:stop]
    in_twos = width**3 <= min(MOST_JOINT_CELLS, (stop - start) // 4)
    joint = np.empty(width**3 if in_twos else width**2, np.uint32)
    run = 0
    while run < len(matrices):
        one = codes[first + run][start:stop]
        if in_twos and run + 1 < len(matrices):
            other = codes[first + run + 1][start:stop]
            _count_jointly(true, one, other, (width * width, width), joint)
            for cell in range(width * width):
                total, row_start = 0, cell - cell % width
                for code in range(width):
                    count = joint[unsigned(cell * width + code)]
                    total += count
                    matrices[run + 1, unsigned(row_start + code)] += count
                matrices[run, cell] += total
            run += 2
        else:
            _count_jointly(true, one, one, (width, 0), joint)
            for cell in range(width * width):
                matrices[run, cell] += joint[cell]
            run += 1
