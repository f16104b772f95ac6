"""Exact sums, which do not depend on the order of their terms."""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers

from .compiler import kernel, unsigned


@kernel
def _pairs_within(sizes: Integers) -> int:
    twice = 0
    for group in range(len(sizes)):
        twice += sizes[group] * (sizes[group] - 1)
    return int(twice >> 1)


@kernel
def pairs_within(counts: Integers, true: Integers, pred: Integers) -> tuple[int, int, int]:
    """The numbers of pairs inside groups of these sizes, for up to 3 billion items in all."""
    return _pairs_within(counts), _pairs_within(true), _pairs_within(pred)


@kernel
def small_sizes(sizes: Integers, n_unlisted: int, limit: int, found: Integers) -> tuple[int, int]:
    """Write the distinct sizes below a limit to `found[0]`, and their numbers to `found[1]`.

    Returns how many were written, and how many clusters are larger.
    """
    largest = 1
    for cluster in range(len(sizes)):
        largest = max(largest, sizes[cluster])
    times, n_found = np.zeros(min(largest + 1, limit) + 1, np.int64), 0
    times[1] = n_unlisted
    for cluster in range(len(sizes)):
        times[unsigned(min(sizes[cluster], limit))] += 1
    for size in range(len(times) - 1):
        if times[size]:
            found[0, n_found], found[1, n_found] = size, times[size]
            n_found += 1
    return n_found, times[-1]


@kernel
def fixed_point_sum(terms: Floats) -> tuple[int, int, int]:
    """Sum up to 2**18 terms in [0, 2**68) as integers, in units of 2**24, 2**-20 and 2**-64."""
    high = middle = low = 0
    for item in range(len(terms)):
        rest = terms[item] * 2.0**-24
        whole = np.floor(rest)
        high += int(whole)
        rest = (rest - whole) * 2.0**44
        whole = np.floor(rest)
        middle += int(whole)
        low += int((rest - whole) * 2.0**44)
    return high, middle, low
