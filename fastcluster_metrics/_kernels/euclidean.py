"""Euclidean distances between all pairs of points, summed by cluster as they are computed.

Distances come from coordinate differences. The Gram form |x|^2 - 2xy + |y|^2 needs half the
arithmetic, but cancels for close points far from the origin.

A panel holds consecutive points with a row for each feature, so that loops run along the points.
Features come in fours, padded with zeros. A panel's sums have a row for each cluster of each
labelling, and `clusters` has, for each labelling, every point's row in them.
"""

import math

import numpy as np

from fastcluster_metrics._arrays import Floats, Indexes

from .compiler import prefetch, reordering_kernel, unsigned

STRIP = 64  # points measured against a panel at a time
DEPTH = 64  # features at a time, so that their part of the panel stays in the cache

Four = tuple[float, float, float, float]


@reordering_kernel
def line_start(storage: Floats) -> int:
    """The first position that begins a cache line. A vector load across two lines costs double."""
    return int((64 - np.int64(storage.ctypes.data) % 64) % 64 // 8)


@reordering_kernel
def _new_tile(width: int) -> Floats:
    storage = np.empty(STRIP * width + 8)
    return storage[line_start(storage) :][: STRIP * width].reshape((STRIP, width))


@reordering_kernel
def _four(panel: Floats, point: int, feature: int) -> Four:
    at, (a, b, c, d) = unsigned(point), (feature, feature + 1, feature + 2, feature + 3)
    return (
        panel[unsigned(a), at],
        panel[unsigned(b), at],
        panel[unsigned(c), at],
        panel[unsigned(d), at],
    )


@reordering_kernel
def _add_squares(total: float, x: Four, y: Four) -> float:
    return total + (x[0] - y[0]) ** 2 + (x[1] - y[1]) ** 2 + (x[2] - y[2]) ** 2 + (x[3] - y[3]) ** 2


@reordering_kernel
def _measure(source: Floats, offset: int, panel: Floats, tile: Floats) -> None:
    """Write the squared distances from a strip of the source panel to all of the other."""
    width = tile.shape[1]
    for depth in range(0, len(panel), DEPTH):
        for row in range(0, STRIP, 4):
            if depth == 0:
                for column in range(width):
                    tile[row, column] = tile[row + 1, column] = 0.0
                    tile[row + 2, column] = tile[row + 3, column] = 0.0
            # Four points by four features: sixteen terms for each load and store of the tile.
            for feature in range(depth, min(depth + DEPTH, len(panel)), 4):
                point = offset + row
                for ahead in range(feature + 4, feature + 8):
                    prefetch(source, ahead * source.shape[1] + point)
                x0, x1 = _four(source, point, feature), _four(source, point + 1, feature)
                x2, x3 = _four(source, point + 2, feature), _four(source, point + 3, feature)
                for column in range(width):
                    y = _four(panel, column, feature)
                    tile[row, column] = _add_squares(tile[row, column], x0, y)
                    tile[row + 1, column] = _add_squares(tile[row + 1, column], x1, y)
                    tile[row + 2, column] = _add_squares(tile[row + 2, column], x2, y)
                    tile[row + 3, column] = _add_squares(tile[row + 3, column], x3, y)


@reordering_kernel
def _add_roots(tile: Floats, width: int, clusters: Indexes, sums: Floats, totals: Floats) -> None:
    """Turn the squares into distances, add each row to its cluster's sums, and total it."""
    for row in range(len(clusters)):
        cluster, total = unsigned(clusters[row]), 0.0
        for column in range(width):
            distance = math.sqrt(tile[row, column])
            tile[row, column] = distance
            sums[cluster, column] += distance
            total += distance
        totals[row] = total


@reordering_kernel
def _add_rows(tile: Floats, width: int, clusters: Indexes, sums: Floats, offset: int) -> None:
    for row in range(len(clusters)):
        cluster = unsigned(clusters[row])
        for column in range(width):
            sums[cluster, unsigned(offset + column)] += tile[row, column]


@reordering_kernel
def add_to_panel(
    panels: Floats, clusters: Indexes, span: tuple[int, int], panel: Floats, sums: Floats
) -> None:
    """Add the distances from a span of the panels to the sums of some other panel."""
    size, width = panels.shape[2], panel.shape[1]
    tile, totals = _new_tile(width), np.empty(STRIP)
    for start in range(span[0] * size, min(span[1] * size, clusters.shape[1]), STRIP):
        _measure(panels[start // size], start % size, panel, tile)
        _add_roots(tile, width, clusters[0][start : start + STRIP], sums, totals)
        for labelling in range(1, len(clusters)):
            _add_rows(tile, width, clusters[labelling][start : start + STRIP], sums, 0)


@reordering_kernel
def add_both_ways(
    panels: Floats, clusters: Indexes, spans: tuple[int, int, int, int], sums: Floats
) -> None:
    """Measure two spans of panels against each other, each pair once, and add to both's sums."""
    size, n_points = panels.shape[2], clusters.shape[1]
    tile, flipped, totals = _new_tile(size), np.empty((size, STRIP)), np.empty(STRIP)
    for block in range(spans[2], spans[3]):
        first = block * size
        width = min(size, n_points - first)
        for start in range(spans[0] * size, min(spans[1] * size, first + width), STRIP):
            other, offset = start // size, start % size
            _measure(panels[other], offset, panels[block], tile)
            _add_roots(tile, width, clusters[0][start : start + STRIP], sums[block], totals)
            for labelling in range(1, len(clusters)):
                _add_rows(tile, width, clusters[labelling][start : start + STRIP], sums[block], 0)
            if other == block:
                continue
            # The points are sorted by the first labelling, so a panel is usually of one cluster.
            is_pure = clusters[0, first] == clusters[0, first + width - 1]
            if is_pure:
                for row in range(STRIP):
                    sums[other, clusters[0, first], offset + row] += totals[row]
            if len(clusters) > is_pure:
                for corner in range(0, STRIP, 8):
                    for column in range(width):
                        for row in range(8):
                            flipped[column, unsigned(corner + row)] = tile[
                                unsigned(corner + row), column
                            ]
            for labelling in range(int(is_pure), len(clusters)):
                own = clusters[labelling][first : first + width]
                _add_rows(flipped, STRIP, own, sums[other], offset)
