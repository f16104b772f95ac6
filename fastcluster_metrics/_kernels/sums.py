"""Exact sums, which do not depend on the order of their terms."""

import math

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers

from .compiler import kernel, unsigned

_N_REMEMBERED = 2**12  # terms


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
def in_parts(term: float) -> tuple[int, int, int]:
    rest = term * 2.0**-24
    high = np.floor(rest)
    rest = (rest - high) * 2.0**44
    middle = np.floor(rest)
    return int(high), int(middle), int((rest - middle) * 2.0**44)


@kernel
def from_parts(high: int, middle: int, low: int) -> float:
    """The same total gives the same float, however it is split into its parts."""
    middle += low >> 44
    fraction = (middle & (2**44 - 1)) * 2.0**-20 + (low & (2**44 - 1)) * 2.0**-64
    return (high + (middle >> 44)) * 2.0**24 + fraction


@kernel
def surprise(part: int, whole: int) -> float:
    """part * log(whole / part). The subtraction is in integers, so a part near 1 loses nothing."""
    return math.log1p(float(whole - part) / float(part)) * part


@kernel
def fill_surprises(parts: Integers, wholes: Integers, terms: Floats) -> None:
    """Most cells are small, so most terms were met before. A logarithm takes far longer to find."""
    n_slots = _N_REMEMBERED if len(terms) >= _N_REMEMBERED else 1
    keys, known = np.zeros((n_slots, 2), np.int64), np.full(n_slots, np.nan)
    for item in range(len(terms)):
        part, whole = parts[item], wholes[item]
        slot = unsigned((whole & 2**31 - 1) + 1237 * (part & 2**31 - 1) & n_slots - 1)
        if (keys[slot, 0] != part) | (keys[slot, 1] != whole):
            keys[slot, 0], keys[slot, 1], known[slot] = part, whole, surprise(part, whole)
        terms[item] = known[slot]


@kernel
def entropy(sizes: Integers, times: Integers, n_items: int) -> float:
    """From the distinct sizes of the clusters, and how many have each."""
    high = middle = low = 0
    for place in range(len(sizes)):
        parts = in_parts(surprise(sizes[place], n_items) * times[place])
        low += parts[2]
        middle += parts[1] + (low >> 44)
        high, middle, low = (
            high + parts[0] + (middle >> 44),
            middle & (2**44 - 1),
            low & (2**44 - 1),
        )
    return from_parts(high, middle, low) / n_items


@kernel
def fill_from_parts(parts: Integers, totals: Floats) -> None:
    for group in range(len(totals)):
        totals[group] = from_parts(parts[group, 0], parts[group, 1], parts[group, 2])


@kernel
def fixed_point_sum(terms: Floats) -> tuple[int, int, int]:
    """Sum up to 2**18 terms in [0, 2**68) as integers, in units of 2**24, 2**-20 and 2**-64."""
    high = middle = low = 0
    for item in range(len(terms)):
        parts = in_parts(terms[item])
        high, middle, low = high + parts[0], middle + parts[1], low + parts[2]
    return high, middle, low


@kernel
def fixed_point_sums(groups: Integers, terms: Floats, parts: Integers) -> None:
    """Add each term to its group's row of three parts, which are those of `fixed_point_sum`."""
    for item in range(len(terms)):
        group = unsigned(groups[item])
        high, middle, low = in_parts(terms[item])
        low += parts[group, 2]
        middle += parts[group, 1] + (low >> 44)
        parts[group, 0] += high + (middle >> 44)
        parts[group, 1], parts[group, 2] = middle & (2**44 - 1), low & (2**44 - 1)


@kernel
def weighted_sum(
    values: Floats, weights: Integers, origin: float, scale: float, squared: bool
) -> tuple[int, int, int]:
    """Sum (value - origin) * scale, or its square, in units of 2**-20, 2**-41 and 2**-62.

    Each term is in [0, 1], and the weights total at most 2**41.
    """
    high = middle = low = 0
    for item in range(len(values)):
        term = (values[item] - origin) * scale
        whole = int((term * term if squared else term) * 2.0**62)
        high += weights[item] * (whole >> 42)
        middle += weights[item] * ((whole >> 21) & (2**21 - 1))
        low += weights[item] * (whole & (2**21 - 1))
    return int(high), int(middle), int(low)


@kernel
def subtract_at(one: Floats, ours: Integers, other: Floats, theirs: Integers, out: Floats) -> None:
    for item in range(len(out)):
        out[item] = one[unsigned(ours[item])] - other[unsigned(theirs[item])]


@kernel
def accumulate(terms: Floats, start: int, step: int) -> None:
    """Replace each term by the total so far, from one end, with the rounding errors carried."""
    total = error = 0.0
    for done in range(len(terms)):
        term = terms[unsigned(start + step * done)]
        new = total + term
        moved = new - total
        error += (total - (new - moved)) + (term - moved)
        total = new
        terms[unsigned(start + step * done)] = total + error
