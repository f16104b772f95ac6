"""Comparing two covers: each cluster's best partner, and the pairs of items that share clusters.

Both walk from one row to the rows that have an entry in common with it, with a counter for each.
Each call stops once it has taken `budget` steps, and returns the next row and the steps taken.
"""

from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers

from .compiler import costly_kernel, kernel, unsigned, widened
from .memory import prefetch
from .sums import surprise

Lists = tuple[Integers, Indexes]  # where each list starts, and their entries in ascending order

# The columns of the pairs' histogram, by how many clusters a pair shares in the other cover.
NONE, ONE, SEVERAL, AS_MANY, TOTAL_SHARED = range(5)
_TIE = 1 - 1e-14  # Sums that are equal may round apart.


@kernel
def _surprise(part: int, whole: int) -> float:
    return surprise(part, whole) if part else 0.0


@kernel
def _entropy(part: int, whole: int) -> float:
    return _surprise(part, whole) + _surprise(whole - part, whole)


@kernel
def fill_surprises(n_items: int, inside: Floats, outside: Floats) -> None:
    """For each size: N h(size) and N h(N - size)."""
    for size in range(len(inside)):
        inside[size], outside[size] = _surprise(size, n_items), _surprise(n_items - size, n_items)


@kernel
def _least(least: float, n: int, a: int, b: int, n_items: int, h: tuple[Floats, Floats]) -> float:
    """N times the entropy left in a cluster of size a by one of size b, if that counts and is less.

    A partner that is more like the cluster's complement does not count.
    """
    inside, outside = h
    alike = inside[unsigned(n)] + outside[unsigned(a + b - n)]
    if alike < _TIE * (inside[unsigned(a - n)] + inside[unsigned(b - n)]):
        return least
    return min(least, _entropy(n, b) + _entropy(a - n, n_items - b))


@costly_kernel(100)
def find_partners(
    own: Lists,
    other: Lists,
    sizes: Integers,
    by_size: Integers,
    n_items: int,
    h: tuple[Floats, Floats],
    found: tuple[Floats, Floats, Integers],
    scratch: tuple[Indexes, Indexes],
    first: int,
    end: int,
    budget: int,
) -> tuple[int, int]:
    """`own` has each cluster's items, and `other` each item's clusters in the other cover.

    Those have the `sizes`, and `by_size` lists them from the largest. For each own cluster it finds
    the least entropy that one leaves, the best F1, and the total of the pairs that it shares.
    """
    (starts, items), (other_starts, clusters), (shared, met) = own, other, scratch
    n_steps, last = 0, len(items) - 1
    for cluster in range(first, end):
        n_met, size = 0, starts[cluster + 1] - starts[cluster]
        for place in range(starts[cluster], starts[cluster + 1]):
            prefetch(other_starts, items[unsigned(min(place + 16, last))])
            prefetch(clusters, other_starts[unsigned(items[unsigned(min(place + 8, last))])])
            item = unsigned(items[unsigned(place)])
            start, stop = other_starts[item], other_starts[item + unsigned(1)]
            n_steps += 1 + stop - start
            for entry in range(start, stop):
                partner = unsigned(clusters[unsigned(entry)])
                met[unsigned(n_met)] = partner
                n_met += shared[partner] == 0
                shared[partner] += 1
        least, best, n_pairs = h[0][size] + h[1][size], 0.0, 0
        # A disjoint partner counts only if one of the two holds over 1/e of the items.
        for large in by_size:
            if max(size, sizes[large]) < n_items // 3:
                break
            n_steps += 1
            if not shared[large]:
                least = _least(least, 0, size, sizes[large], n_items, h)
        for place in range(n_met):
            partner = unsigned(met[place])
            n, shared[partner] = widened(shared[partner]), 0
            least = _least(least, n, size, sizes[partner], n_items, h)
            best = max(best, 2 * n / (size + sizes[partner]))
            n_pairs += n * (n - 1) // 2
        found[0][cluster], found[1][cluster], found[2][cluster] = least, best, n_pairs
        if n_steps > budget:
            return cluster + 1, n_steps
    return end, n_steps


@kernel
def _add_pairs(histogram: Array, n_own: int, n_other: int, n_pairs: int) -> None:
    histogram[unsigned(n_own), unsigned(min(n_other, SEVERAL) + (n_other == n_own))] += n_pairs
    histogram[unsigned(n_own), TOTAL_SHARED] += n_pairs * n_other


@kernel
def _first_after(rows: Indexes, low: int, high: int, row: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if rows[unsigned(middle)] > row else (middle + 1, high)
    return low


@costly_kernel(100)
def count_pairs(
    own: tuple[Lists, Lists],
    other: tuple[Lists, Lists],
    weights: Integers,
    ends: Integers,
    scratch: tuple[Array, Indexes, Indexes, Indexes, Indexes],
    first: int,
    end: int,
    budget: int,
) -> tuple[int, int]:
    """Add the pairs of items that share several own clusters to the histogram in `scratch`.

    A row stands for `weights` items. Each cover has the rows' clusters, and the clusters' rows. Own
    clusters are numbered from the largest, and the rows are sorted by their first. A later row then
    shares that one only if it is before the cluster's entry in `ends`, so it need not be walked.

    A counter starts from the place of the walking row's entries, which is above what earlier rows
    left in it. So none is reset, but the calls with one scratch must go up the rows.
    """
    (starts, clusters), (member_starts, members) = own
    (other_starts, others), (other_member_starts, other_members) = other
    histogram, counters, other_counters, found, marks = scratch
    n_steps = 0
    for row in range(first, end):
        zero, n_found, n_alike = starts[row], 0, ends[clusters[starts[row]]]
        for place in range(zero + 1, starts[row + 1]):
            start, stop = member_starts[clusters[place]], member_starts[clusters[place] + 1]
            start = _first_after(members, start, stop, row)
            n_steps += 1 + stop - start
            for entry in range(start, stop):
                later = members[unsigned(entry)]
                count = counters[unsigned(later)] = max(counters[unsigned(later)], zero) + 1
                if count - zero + (later < n_alike) == 2:
                    found[unsigned(n_found)] = later
                    n_found += 1

        # Few rows are compared one by one. For many, it is quicker to walk the other cover too.
        other_zero, n_to_walk = other_starts[row], 0
        n_held = other_starts[row + 1] - other_zero
        for place in range(other_zero, other_zero + n_held):
            marks[others[place]] = row + 1
            n_to_walk += other_member_starts[others[place] + 1] - other_member_starts[others[place]]
        walks = n_to_walk * (1 - row / len(weights)) < n_found * (10 + n_held)
        for place in range(other_zero, other_zero + n_held * walks):
            start, stop = other_member_starts[others[place]], other_member_starts[others[place] + 1]
            start = _first_after(other_members, start, stop, row)
            n_steps += stop - start
            for entry in range(start, stop):
                at = unsigned(other_members[unsigned(entry)])
                other_counters[at] = max(other_counters[at], other_zero) + 1
        for place in range(n_found):
            at = unsigned(found[place])
            n_other = max(other_counters[at] - other_zero, 0)
            if not walks:
                for entry in range(other_starts[at], other_starts[at + unsigned(1)]):
                    n_other += marks[unsigned(others[unsigned(entry)])] == row + 1
                    n_steps += 1
            n_own = counters[at] - zero + (found[place] < n_alike)
            _add_pairs(histogram, n_own, n_other, weights[row] * weights[at])

        n_within = weights[row] * (weights[row] - 1) // 2
        _add_pairs(histogram, starts[row + 1] - zero, n_held, n_within)
        n_steps += 3 * n_found + n_held
        if n_steps > budget:
            return row + 1, n_steps
    return end, n_steps
