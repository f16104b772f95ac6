"""Euclidean distances between lists of points, summed by cluster a tile at a time.

Narrow points are measured by their coordinate differences. Wide ones take the Gram form,
|x|^2 - 2xy + |y|^2, whose products come from BLAS. As that cancels for close points far from the
origin, each tile is centred first, and its close pairs are measured again by their differences.

`blas` is True for the Gram form and None for differences, so that only one of them is compiled.
`shape` is a tile's most rows and columns. `clusters` has, for each labelling, the row of `sums`
that each point of `order` adds to.
"""

import math

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers

from .compiler import compiled_kernel, reordering_kernel, unsigned
from .memory import prefetch

CANCELLED = 1e-3  # A Gram form below this share of its terms has lost digits.
Four = tuple[float, float, float, float]
Pair = tuple[int, int]
# A tile, the points of its rows and of its columns, their centre, and their squared norms.
Scratch = tuple[Floats, Floats, Floats, Floats, Floats]


@compiled_kernel
def _aligned(length: int) -> Floats:
    """Storage that begins a cache line. A vector load across two lines costs double."""
    storage = np.empty(length + 8)
    return storage[(64 - np.int64(storage.ctypes.data) % 64) % 64 // 8 :][:length]


@compiled_kernel
def _new_scratch(n_features: int, shape: Pair) -> Scratch:
    height, width, depth = shape[0] + 3, shape[1] + 7, n_features + 3  # with their padding
    return (
        _aligned(height * width),
        _aligned(height * depth),
        _aligned(width * depth),
        _aligned(depth),
        _aligned(width + height),
    )


@compiled_kernel
def _matrix(storage: Floats, height: int, width: int) -> Floats:
    return storage[: height * width].reshape((height, width))


@reordering_kernel
def _gather(X: Array, which: Integers, centre: Floats, block: Floats, norms: Floats) -> None:
    """Copy some points less the centre, and write their squared norms."""
    for place in range(len(which)):
        point, ahead, total = unsigned(which[place]), which[min(place + 8, len(which) - 1)], 0.0
        for feature in range(0, min(X.shape[1], 64), 8):
            prefetch(X, ahead * X.shape[1] + feature)
        for feature in range(X.shape[1]):
            offset = X[point, feature] - centre[feature]
            block[place, feature] = offset
            total += offset * offset
        norms[place] = total


@reordering_kernel
def _square_distance(X: Array, one: int, other: int) -> float:
    total = 0.0
    for feature in range(X.shape[1]):
        total += (np.float64(X[one, feature]) - np.float64(X[other, feature])) ** 2
    return total


@compiled_kernel
def _load_centred(X: Array, columns: Integers, scratch: Scratch) -> None:
    """The centre is the mean of about sixteen of the points."""
    _, _, panel, centre, norms = scratch
    centre[:] = 0.0
    sample = columns[:: 1 + len(columns) // 16]
    for point in sample:
        for feature in range(X.shape[1]):
            centre[feature] += np.float64(X[point, feature]) - np.float64(X[sample[0], feature])
    for feature in range(X.shape[1]):
        centre[feature] = centre[feature] / len(sample) + X[sample[0], feature]
    _gather(X, columns, centre, _matrix(panel, len(columns), X.shape[1]), norms)


@compiled_kernel
def _squares_by_products(X: Array, rows: Integers, columns: Integers, scratch: Scratch) -> Floats:
    height, width, norms = len(rows), len(columns), scratch[4]
    tile, strip = _matrix(scratch[0], height, width), _matrix(scratch[1], height, X.shape[1])
    _gather(X, rows, scratch[3], strip, norms[width:])
    np.dot(strip, _matrix(scratch[2], width, X.shape[1]).T, tile)
    for row in range(height):
        norm, n_sound = norms[width + row], 0
        for column in range(width):
            square = (norm + norms[column]) - 2 * tile[row, column]
            tile[row, column] = square
            n_sound += square > CANCELLED * (norm + norms[column])
        for column in range(width if n_sound < width else 0):
            if not tile[row, column] > CANCELLED * (norm + norms[column]):  # or it is NaN
                tile[row, column] = _square_distance(X, rows[row], columns[column])
    return tile


@compiled_kernel
def _padded(length: int, step: int) -> int:
    return (length + step - 1) // step * step


@compiled_kernel
def _load_transposed(X: Array, columns: Integers, scratch: Scratch) -> None:
    """The panel has a row for each feature, so that loops run along the points."""
    panel = _matrix(scratch[2], _padded(X.shape[1], 4), _padded(len(columns), 8))
    panel[:] = 0.0
    for column in range(len(columns)):
        for feature in range(X.shape[1]):
            panel[feature, column] = X[unsigned(columns[column]), feature]


@compiled_kernel
def _four(points: Floats, point: int, feature: int) -> Four:
    at, (a, b, c, d) = unsigned(point), (feature, feature + 1, feature + 2, feature + 3)
    return (
        points[unsigned(a), at],
        points[unsigned(b), at],
        points[unsigned(c), at],
        points[unsigned(d), at],
    )


@reordering_kernel
def _add_squares(total: float, x: Four, y: Four) -> float:
    return total + (x[0] - y[0]) ** 2 + (x[1] - y[1]) ** 2 + (x[2] - y[2]) ** 2 + (x[3] - y[3]) ** 2


@reordering_kernel
def _squares_by_differences(X: Array, rows: Integers, width: int, scratch: Scratch) -> Floats:
    height, width, depth = _padded(len(rows), 4), _padded(width, 8), _padded(X.shape[1], 4)
    tile, panel = _matrix(scratch[0], height, width), _matrix(scratch[2], depth, width)
    strip = _matrix(scratch[1], depth, 4)
    strip[:] = 0.0
    for row in range(0, height, 4):
        for offset in range(4):
            point = unsigned(rows[min(row + offset, len(rows) - 1)])
            prefetch(X, rows[min(row + offset + 4, len(rows) - 1)] * X.shape[1])
            for feature in range(X.shape[1]):
                strip[feature, offset] = X[point, feature]
        for column in range(width):
            tile[row, column] = tile[row + 1, column] = 0.0
            tile[row + 2, column] = tile[row + 3, column] = 0.0
        # Four points by four features: sixteen terms for each load and store of the tile.
        for feature in range(0, depth, 4):
            x0, x1 = _four(strip, 0, feature), _four(strip, 1, feature)
            x2, x3 = _four(strip, 2, feature), _four(strip, 3, feature)
            for column in range(width):
                y = _four(panel, column, feature)
                tile[row, column] = _add_squares(tile[row, column], x0, y)
                tile[row + 1, column] = _add_squares(tile[row + 1, column], x1, y)
                tile[row + 2, column] = _add_squares(tile[row + 2, column], x2, y)
                tile[row + 3, column] = _add_squares(tile[row + 3, column], x3, y)
    return tile


@compiled_kernel
def _load(X: Array, columns: Integers, scratch: Scratch, blas: bool | None) -> None:
    if blas is None:
        _load_transposed(X, columns, scratch)
    if blas is not None:
        _load_centred(X, columns, scratch)


@compiled_kernel
def _squares(
    X: Array, rows: Integers, columns: Integers, scratch: Scratch, blas: bool | None
) -> Floats:
    """The squared distances to the columns, which were loaded. The tile may have padding."""
    if blas is None:
        return _squares_by_differences(X, rows, len(columns), scratch)
    return _squares_by_products(X, rows, columns, scratch)


@reordering_kernel
def _add_roots(tile: Floats, clusters: Indexes, sums: Floats, span: Pair, totals: Floats) -> None:
    """Turn the squares into distances, add each row to its cluster's sums, and total it."""
    first, width = span[0], span[1] - span[0]
    for row in range(len(clusters)):
        cluster, total = unsigned(clusters[row]), 0.0
        for column in range(width):
            distance = math.sqrt(tile[row, column])
            tile[row, column] = distance
            sums[cluster, unsigned(first + column)] += distance
            total += distance
        totals[row] = total


@reordering_kernel
def _add_rows(tile: Floats, clusters: Indexes, sums: Floats, span: Pair) -> None:
    first, width = span[0], span[1] - span[0]
    for row in range(len(clusters)):
        cluster = unsigned(clusters[row])
        for column in range(width):
            sums[cluster, unsigned(first + column)] += tile[row, column]


@compiled_kernel
def _flip(tile: Floats, height: int, width: int, flipped: Floats) -> None:
    for top in range(0, height - 7, 8):
        for column in range(width):
            for row in range(8):
                flipped[column, unsigned(top + row)] = tile[unsigned(top + row), column]
    for row in range(height - height % 8, height):
        for column in range(width):
            flipped[column, row] = tile[row, column]


@compiled_kernel
def _step(length: int, most: int) -> int:
    """The size, a multiple of eight if `most` is, that cuts a length into few and equal parts."""
    n_parts = max(1, (length + most - 1) // most)
    return max(1, min(most, _padded((length + n_parts - 1) // n_parts, 8)))


@compiled_kernel
def add_to_queries(
    X: Array,
    order: Integers,
    clusters: Indexes,
    queries: Integers,
    jobs: Integers,
    sums: Floats,
    shape: Pair,
    blas: bool | None,
) -> None:
    """Each job is a span of the queries and a span of `order`, whose distances it adds to them."""
    scratch, totals = _new_scratch(X.shape[1], shape), np.empty(shape[0])
    for job in range(len(jobs)):
        left, right, top, bottom = jobs[job, 0], jobs[job, 1], jobs[job, 2], jobs[job, 3]
        width, height = _step(right - left, shape[1]), _step(bottom - top, shape[0])
        for first in range(left, right, width):
            span = first, min(first + width, right)
            columns = queries[span[0] : span[1]]
            _load(X, columns, scratch, blas)
            for start in range(top, bottom, height):
                stop = min(start + height, bottom)
                tile = _squares(X, order[start:stop], columns, scratch, blas)
                _add_roots(tile, clusters[0][start:stop], sums, span, totals)
                for labelling in range(1, len(clusters)):
                    _add_rows(tile, clusters[labelling][start:stop], sums, span)


@compiled_kernel
def add_both_ways(
    X: Array,
    order: Integers,
    clusters: Indexes,
    spans: tuple[int, int, int, int],
    sums: Floats,
    shape: Pair,
    blas: bool | None,
) -> None:
    """Measure a span of `order` against itself or an earlier one, and add to the sums of both."""
    scratch, totals = _new_scratch(X.shape[1], shape), np.empty(shape[0])
    flipped = np.empty((shape[1], shape[0] + 8))
    left, right, top, bottom = spans
    width = _step(right - left, shape[1])
    for first in range(left, right, width):
        span = first, min(first + width, right)
        columns = order[span[0] : span[1]]
        _load(X, columns, scratch, blas)
        # The points are sorted by the first labelling, so the columns are usually of one cluster.
        is_pure = clusters[0, first] == clusters[0, span[1] - 1]
        start = top
        while start < min(bottom, span[1]):
            end = min(bottom, first if start < first else span[1])
            stop = min(start + _step(end - start, shape[0]), end)
            tile = _squares(X, order[start:stop], columns, scratch, blas)
            _add_roots(tile, clusters[0][start:stop], sums, span, totals)
            for labelling in range(1, len(clusters)):
                _add_rows(tile, clusters[labelling][start:stop], sums, span)
            if start < first:  # Otherwise the rows are among the columns, and have their sums.
                for row in range(stop - start if is_pure else 0):
                    sums[clusters[0, first], start + row] += totals[row]
                if len(clusters) > is_pure:
                    _flip(tile, stop - start, len(columns), flipped)
                for labelling in range(int(is_pure), len(clusters)):
                    _add_rows(flipped, clusters[labelling][span[0] : span[1]], sums, (start, stop))
            start = stop
