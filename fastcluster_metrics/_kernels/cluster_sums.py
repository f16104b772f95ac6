"""Sums of distances by cluster, and from them each point's own and nearest other cluster."""

import math

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers

from .compiler import compiled_kernel, unsigned
from .memory import prefetch


@compiled_kernel
def sum_rows(tile: Array, clusters: Indexes, sums: Floats) -> None:
    """Add `tile[point, other]` to `sums[point, clusters[other]]`."""
    for point in range(len(tile)):
        for other in range(len(clusters)):
            sums[point, unsigned(clusters[other])] += tile[point, other]


@compiled_kernel
def sweep(values: Floats, order: Integers, clusters: Indexes, first: int, sums: Floats) -> None:
    """Add each point's distances along one feature to the clusters from `first` on.

    `values` are ascending, and `order` and `clusters` follow them. Each step adds the gap once for
    every point already passed, so no term is negative and nothing cancels.
    """
    n_points, width = sums.shape
    for direction in (1, -1):
        passed, behind = np.zeros(width), np.zeros(width)
        place = 0 if direction == 1 else n_points - 1
        previous = values[place]
        for _ in range(n_points):
            at = unsigned(place)
            if 0 <= place + 16 * direction < n_points:
                ahead = order[unsigned(place + 16 * direction)] * width
                prefetch(sums, ahead)
                prefetch(sums, ahead + width - 1)
            gap, previous = abs(values[at] - previous), values[at]
            point = unsigned(order[at])
            for cluster in range(width):
                behind[cluster] += gap * passed[cluster]
                sums[point, cluster] += behind[cluster]
            if 0 <= clusters[at] - first < width:
                passed[unsigned(clusters[at] - first)] += 1
            place += direction


@compiled_kernel
def own_and_nearest(sums: Floats, sizes: Integers, own: Indexes, means: Floats) -> None:
    """From `sums[cluster, point]`, write the mean distance to the rest of a point's own cluster
    in `means[0]`, and lower `means[1]` to that of the nearest other."""
    for cluster in range(len(sizes)):
        for point in range(len(own)):
            mean = math.inf if own[point] == cluster else sums[cluster, point] / sizes[cluster]
            means[1, point] = min(means[1, point], mean)
    for point in range(len(own)):
        if 0 <= own[point] < len(sizes):
            means[0, point] = sums[own[point], point] / max(1, sizes[own[point]] - 1)


@compiled_kernel
def bound_means(
    squares: Floats, spreads: Floats, own: Indexes, likeliest: Indexes, least: Floats
) -> None:
    """Turn `squares[cluster, point]`, to the clusters' means, into squared lower bounds.

    `_validity/bounds.py` derives them, and `spreads` has each cluster's V, w and L. The other
    cluster of least E goes to `likeliest`, and that E lowers `least`. It and the own cluster are
    measured in any case, and get an infinite bound.
    """
    for cluster in range(len(squares)):
        variance, deviation = spreads[0, cluster], spreads[1, cluster]
        reach = 2 * math.sqrt(spreads[2, cluster])
        for point in range(len(own)):
            square = squares[cluster, point]
            mean = square + variance
            ratio = (reach * math.sqrt(square) + deviation) / max(mean, 1e-300)
            squares[cluster, point] = max(square, mean / (1 + ratio * ratio))
            is_less = (mean < least[point]) & (own[point] != cluster)
            least[point] = mean if is_less else least[point]
            likeliest[point] = cluster if is_less else likeliest[point]
    for point in range(len(own)):
        squares[own[point], point] = squares[likeliest[point], point] = math.inf
