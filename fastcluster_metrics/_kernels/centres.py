"""Cluster means, and distances to them. A mean, or a unit vector, is a high plus a low part."""

import math

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers

from .compiler import compiled_kernel, reordering_kernel, unsigned
from .memory import prefetch

LOOKAHEAD = 256  # values

# A reordering kernel could turn (x - high) - low into x - (high + low), and lose `low`.


@compiled_kernel
def add_offsets(
    points: Array,
    points_low: Floats | None,
    clusters: Indexes,
    anchors: tuple[Floats, Floats],
    sums: Floats,
) -> None:
    """Add each point's offset from its cluster's anchor."""
    high, low = anchors
    for point in range(len(points)):
        cluster = unsigned(clusters[point])
        for ahead in range(0, points.shape[1], 8):
            prefetch(points, point * points.shape[1] + LOOKAHEAD + ahead)
        for feature in range(points.shape[1]):
            offset = points[point, feature] - high[cluster, feature]
            if points_low is not None:
                offset += points_low[point, feature] - low[cluster, feature]
            sums[cluster, feature] += offset


@reordering_kernel
def _square_norm(vector: Floats) -> float:
    total = 0.0
    for feature in range(len(vector)):
        total += vector[feature] * vector[feature]
    return total


@compiled_kernel
def squares_to_own(
    points: Array,
    points_low: Floats | None,
    clusters: Indexes,
    means: tuple[Floats, Floats],
    out: Floats,
) -> None:
    high, low = means
    offsets = np.empty(points.shape[1])
    for point in range(len(points)):
        cluster = unsigned(clusters[point])
        for ahead in range(0, points.shape[1], 8):
            prefetch(points, point * points.shape[1] + LOOKAHEAD + ahead)
        for feature in range(len(offsets)):
            offset = (points[point, feature] - high[cluster, feature]) - low[cluster, feature]
            if points_low is not None:
                offset += points_low[point, feature]
            offsets[feature] = offset
        out[point] = _square_norm(offsets)


@compiled_kernel
def _offset(
    panel: Floats, panel_low: Floats | None, feature: int, point: int, mean: float, rest: float
) -> float:
    offset: float = (panel[feature, point] - mean) - rest
    if panel_low is not None:
        offset += panel_low[feature, point]
    return offset


@compiled_kernel
def squares_to_all(
    panel: Floats, panel_low: Floats | None, high: Floats, low: Floats, out: Floats
) -> None:
    """Add to `out[cluster, point]`. The panel has a row for each feature."""
    n_grouped = len(panel) - len(panel) % 4
    for cluster in range(len(high)):
        means, rests = high[cluster], low[cluster]
        # Four features at a time save loads and stores of `out`, and add in the same order.
        for first in range(0, n_grouped, 4):
            a, b, c, d = (
                unsigned(first),
                unsigned(first + 1),
                unsigned(first + 2),
                unsigned(first + 3),
            )
            mean, rest = (
                (means[a], means[b], means[c], means[d]),
                (rests[a], rests[b], rests[c], rests[d]),
            )
            for point in range(panel.shape[1]):
                total = out[cluster, point]
                total += _offset(panel, panel_low, a, point, mean[0], rest[0]) ** 2
                total += _offset(panel, panel_low, b, point, mean[1], rest[1]) ** 2
                total += _offset(panel, panel_low, c, point, mean[2], rest[2]) ** 2
                total += _offset(panel, panel_low, d, point, mean[3], rest[3]) ** 2
                out[cluster, point] = total
        for feature in range(n_grouped, len(panel)):
            at, one_mean, one_rest = unsigned(feature), means[feature], rests[feature]
            for point in range(panel.shape[1]):
                out[cluster, point] += _offset(panel, panel_low, at, point, one_mean, one_rest) ** 2


@compiled_kernel
def _halves(value: float) -> tuple[float, float]:
    """Veltkamp's split into two floats of 26 bits, whose products are exact."""
    spread = value * (2.0**27 + 1)
    upper = spread - (spread - value)
    return upper, value - upper


@compiled_kernel
def _product_error(one: float, other: float) -> float:
    """What rounding takes from `one * other` (Dekker, 1971)."""
    (a, b), (c, d) = _halves(one), _halves(other)
    return ((a * c - one * other) + a * d + b * c) + b * d


@compiled_kernel
def _normalise(high: Floats, low: Floats) -> None:
    largest = 0.0
    for feature in range(len(high)):
        largest, low[feature] = max(largest, abs(high[feature])), 0.0
    if largest == 0:
        return
    # Dividing by the largest value first gives parallel vectors the very same result.
    largest, exponent = math.frexp(largest)
    one, other = math.ldexp(1.0, -(exponent // 2)), math.ldexp(1.0, exponent // 2 - exponent)
    for feature in range(len(high)):
        value = high[feature] * one * other
        ratio = value / largest
        high[feature] = ratio
        low[feature] = ((value - ratio * largest) - _product_error(ratio, largest)) / largest
    factor = 1 / math.sqrt(_square_norm(high))
    for feature in range(len(high)):
        low[feature] = low[feature] * factor + _product_error(high[feature], factor)
        high[feature] *= factor


@compiled_kernel
def normalise(starts: Integers, high: Floats, low: Floats) -> None:
    """Scale each row of flat values to length 1 in place; a row of zeros stays.

    `low` gets the rounding errors, which would swamp very small angles.
    """
    for row in range(len(starts) - 1):
        _normalise(high[starts[row] : starts[row + 1]], low[starts[row] : starts[row + 1]])
