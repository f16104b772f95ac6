"""A sum of floats that does not depend on their order."""

import numpy as np

from fastcluster_metrics._arrays import Floats

from .compiler import kernel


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
