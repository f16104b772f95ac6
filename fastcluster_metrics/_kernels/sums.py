"""Exact sums, which do not depend on the order of their terms."""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers

from .compiler import kernel


@kernel
def pairs_within(sizes: Integers) -> int:
    """The number of pairs inside groups of these sizes, for up to 3 billion items in all."""
    twice = 0
    for group in range(len(sizes)):
        twice += sizes[group] * (sizes[group] - 1)
    return int(twice >> 1)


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
