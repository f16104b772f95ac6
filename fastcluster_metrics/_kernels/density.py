"""The steps of DBCV: core distances, a spanning tree of each cluster, and their separation.

A cluster's points are the columns of its own matrix, so that each loop over them is vectorised.
The matrices lie end to end in `flat`, and `starts` has each cluster's first point.
Every squared distance that counts is summed in the order of the features, so that ties are exact.
"""

import math
from typing import TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers

from .compiler import compiled_kernel, reordering_kernel, unsigned, widened
from .memory import add_atomically, borrowed, read_atomically, write_atomically

BLOCK = 256  # points
_N_QUERIES, _N_FEATURES = 8, 8  # that meet a block of points while it is in the cache
_WORTH_SKIPPING = 32  # features, from which it pays to look for distances that cannot matter
_LOW_HALF = 2**32 - 1
_PATIENCE = 2**20  # looks at a counter, which take less than the system's slice of time
_NEGLIGIBLE = 2.0**-100
_LAST = 2**63 - 1
TURN, N_DONE = 0, 8  # in the control of `grow`, each on a cache line of its own

Clusters: TypeAlias = tuple[Floats, Integers, int]  # `flat`, `starts`, and the number of features
Tree: TypeAlias = tuple[Floats, Floats, Integers, Integers]  # cores, edges, numbers and parents
Side: TypeAlias = tuple[Floats, Floats, Integers]  # some points as columns, their cores and labels


@compiled_kernel
def _matrix(clusters: Clusters, cluster: int) -> Floats:
    flat, starts, n_features = clusters
    own = borrowed(flat)[starts[cluster] * n_features : starts[cluster + 1] * n_features]
    matrix: Floats = own.reshape(n_features, starts[cluster + 1] - starts[cluster])
    return matrix


@compiled_kernel
def fill(X: Array, rows: Integers, clusters: Clusters, spans: Integers) -> float:
    """Returns the largest magnitude. A span is always a cluster and a range of its points."""
    largest = 0.0
    for cluster, first, last in spans:
        matrix, start = _matrix(clusters, cluster), clusters[1][cluster]
        for top in range(0, X.shape[1], 16):
            for point in range(first, last):
                row = X[rows[start + point]]
                for feature in range(top, min(top + 16, len(row))):
                    matrix[feature, point] = row[feature]
                    largest = _larger(largest, abs(row[feature]))
    return largest


@compiled_kernel
def _add_squares(matrix: Floats, start: int, query: Floats, squares: Floats) -> None:
    """Add the squared differences from the query, for as many points as `squares` has places."""
    n_features, n_points = len(query), len(squares)
    for feature in range(0, n_features - 3, 4):
        one, two = matrix[feature, start:], matrix[feature + 1, start:]
        three, four = matrix[feature + 2, start:], matrix[feature + 3, start:]
        x, y, z, w = query[feature], query[feature + 1], query[feature + 2], query[feature + 3]
        for point in range(n_points):
            total = squares[point] + (one[point] - x) ** 2 + (two[point] - y) ** 2
            squares[point] = total + (three[point] - z) ** 2 + (four[point] - w) ** 2
    for feature in range(n_features - n_features % 4, n_features):
        one, x = matrix[feature, start:], query[feature]
        for point in range(n_points):
            squares[point] += (one[point] - x) ** 2


@compiled_kernel
def _squares(matrix: Floats, start: int, query: Floats, squares: Floats) -> None:
    for point in range(len(squares)):
        squares[point] = 0
    _add_squares(matrix, start, query, squares)


@compiled_kernel
def _fill_tile(matrix: Floats, span: tuple[int, int], queries: Floats, tile: Floats) -> None:
    """`_squares` for each query, a few features at a time, which stay in the fastest cache."""
    start, length = span[0], span[1] - span[0]
    for query in range(len(queries)):
        _squares(matrix, start, queries[query][:_N_FEATURES], tile[query][:length])
    for top in range(_N_FEATURES, len(matrix), _N_FEATURES):
        for query in range(len(queries)):
            part = queries[query][top : top + _N_FEATURES]
            _add_squares(matrix[top:], start, part, tile[query][:length])


@compiled_kernel
def _load(matrix: Floats, point: int, query: Floats) -> None:
    for feature in range(len(query)):
        query[feature] = matrix[feature, point]


@compiled_kernel
def _larger(one: float, other: float) -> float:
    return one if one > other else other


@reordering_kernel
def _total(values: Floats) -> float:
    total = 0.0
    for place in range(len(values)):
        total += values[place]
    return total


@compiled_kernel
def _least_above_zero(squares: Floats) -> float:
    """Floats from 0 are in the order of their bits, and the least integer is found faster."""
    bits, least = squares.view(np.uint64), np.float64(np.inf).view(np.uint64) - unsigned(1)
    for place in range(len(bits)):
        least = min(least, bits[place] - unsigned(1))  # Zero wraps around.
    return float(np.uint64(least + unsigned(1)).view(np.float64))


@compiled_kernel
def _sum_of_powers(
    squares: Floats, nearest: float, power: int, floor: float, terms: Floats
) -> float:
    """The total of (nearest/square)**power. A ratio below the floor would only be slow."""
    for place in range(len(squares)):
        ratio = nearest / squares[place]
        terms[place] = squares[place] = ratio if (ratio > floor) & (ratio <= 1) else 0.0
    bit = 1
    while 2 * bit <= power:
        bit *= 2
    while bit > 1:
        bit >>= 1
        if power & bit:
            for place in range(len(squares)):
                terms[place] = terms[place] * terms[place] * squares[place]
        else:
            for place in range(len(squares)):
                terms[place] *= terms[place]
    return _total(terms[: len(squares)])


@compiled_kernel
def find_cores(clusters: Clusters, spans: Integers, cores: Floats) -> None:
    """Each sum is kept relative to the nearest point so far, or wide points would overflow it."""
    power, floor = clusters[2], _NEGLIGIBLE ** (1 / clusters[2])
    queries, tile = np.empty((_N_QUERIES, power)), np.empty((_N_QUERIES, BLOCK))
    nearest, totals, terms = np.empty(_N_QUERIES), np.empty(_N_QUERIES), np.empty(BLOCK)
    for cluster, first, last in spans:
        matrix, own = _matrix(clusters, cluster), cores[clusters[1][cluster] :]
        for top in range(first, last, _N_QUERIES):
            n_queries, n_points = min(_N_QUERIES, last - top), matrix.shape[1]
            for query in range(n_queries):
                _load(matrix, top + query, queries[query])
                nearest[query], totals[query] = np.inf, 0
            for start in range(0, n_points, BLOCK):
                stop = min(start + BLOCK, n_points)
                _fill_tile(matrix, (start, stop), queries[:n_queries], tile)
                for query in range(n_queries):
                    squares = tile[query][: stop - start]
                    least = _least_above_zero(squares)
                    if least < nearest[query]:
                        totals[query] *= (least / nearest[query]) ** power
                        nearest[query] = least
                    totals[query] += _sum_of_powers(squares, nearest[query], power, floor, terms)
            for query in range(n_queries):
                total = totals[query]
                own[top + query] = (
                    nearest[query] * ((n_points - 1) / total) ** (1 / power) if total else 0.0
                )


@compiled_kernel
def _swap(matrix: Floats, tree: Tree, one: int, other: int) -> None:
    for row in matrix:
        row[one], row[other] = row[other], row[one]
    cores, edges, numbers, parents = tree
    cores[one], cores[other] = cores[other], cores[one]
    edges[one], edges[other] = edges[other], edges[one]
    numbers[one], numbers[other] = numbers[other], numbers[one]
    parents[one], parents[other] = parents[other], parents[one]


@compiled_kernel
def _few_squares(
    matrix: Floats, start: int, query: Floats, known: tuple[float, Floats, Floats], squares: Floats
) -> bool:
    """Measure only the points whose edge is longer than both cores, if those are few."""
    (core, cores, edges), n_open = known, 0
    for point in range(len(squares)):
        n_open += edges[point] > _larger(core, cores[point])
    if 8 * n_open > len(squares):
        return False
    for point in range(len(squares)):
        square = 0.0
        for feature in range(len(query) * (edges[point] > _larger(core, cores[point]))):
            square += (matrix[feature, unsigned(start + point)] - query[feature]) ** 2
        squares[point] = square
    return True


@compiled_kernel
def _relax(
    matrix: Floats, tree: Tree, newest: int, span: tuple[int, int], scratch: tuple[Floats, Floats]
) -> tuple[int, int]:
    """Offer these points an edge to the newest one of the tree.

    Returns the bits of their shortest edge, and the number and place of the first that has it.
    """
    (query, buffer), (all_cores, _, all_numbers, _) = scratch, tree
    core, number = all_cores[newest], all_numbers[newest]
    _load(matrix, newest, query)
    shortest = first = _LAST
    for start in range(span[0], span[1], BLOCK):
        squares = buffer[: min(BLOCK, span[1] - start)]
        cores, edges, numbers, parents = _own(tree, start, span[1])
        if len(query) < _WORTH_SKIPPING or not _few_squares(
            matrix, start, query, (core, cores, edges), squares
        ):
            _squares(matrix, start, query, squares)
        for point in range(len(squares)):
            reach, edge = _larger(_larger(squares[point], core), cores[point]), edges[point]
            parents[point] = number if reach < edge else parents[point]
            edges[point] = reach if reach < edge else edge
        bits, least = edges.view(np.int64), _LAST
        for point in range(len(squares)):
            least = min(least, bits[point])
        if least <= shortest:
            shortest, first = least, first if least == shortest else _LAST
            for point in range(len(squares)):
                both = (numbers[point] << 32) | (start + point)
                first = min(first, both if bits[point] == least else _LAST)
    return shortest, first


@compiled_kernel
def _own(tree: Tree, start: int, stop: int) -> Tree:
    cores, edges = borrowed(tree[0])[start:stop], borrowed(tree[1])[start:stop]
    return cores, edges, borrowed(tree[2])[start:stop], borrowed(tree[3])[start:stop]


@compiled_kernel
def grow(
    clusters: Clusters, trees: Tree, cluster: int, until: int, control: Integers, found: Integers
) -> None:
    """Prim's algorithm, until only so many points are outside the tree. Those stay in front.

    Any number of threads may run this at once. Each step has a part for each row of `found`, and
    whoever ends the last part opens the next step. `control[TURN]` has the number of points outside
    the tree in its high half, and that of the parts taken in its low one. A thread that waits long
    leaves, as the one that it waits for probably lacks a core.
    """
    matrix, n_parts, n_looks = _matrix(clusters, cluster), len(found), 0
    tree = _own(trees, clusters[1][cluster], clusters[1][cluster + 1])
    scratch = np.empty(len(matrix)), np.empty(BLOCK)
    while n_looks < _PATIENCE + matrix.size // n_parts:
        turn, n_looks = read_atomically(control, TURN), n_looks + 1
        if turn >> 32 <= until:
            return
        if (turn & _LOW_HALF) >= n_parts:
            continue
        turn = add_atomically(control, TURN, 1)
        n_left, part = turn >> 32, turn & _LOW_HALF
        if part >= n_parts or n_left <= until:
            continue
        n_looks = 0
        if n_left == matrix.shape[1]:  # The tree starts from the first point.
            found[part, 0] = found[part, 1] = 0
        else:
            span = n_left * part // n_parts, n_left * (part + 1) // n_parts
            found[part, 0], found[part, 1] = _relax(matrix, tree, n_left, span, scratch)
        if add_atomically(control, N_DONE, 1) == n_parts - 1:
            best = found[0, 0], found[0, 1]
            for other in range(1, n_parts):
                offer = found[other, 0], found[other, 1]
                best = offer if offer < best else best
            _swap(matrix, tree, best[1] & _LOW_HALF, n_left - 1)
            control[N_DONE] = 0
            write_atomically(control, TURN, (n_left - 1) << 32)


@compiled_kernel
def grow_whole(clusters: Clusters, trees: Tree, chosen: Integers) -> None:
    control, found = np.zeros(N_DONE + 1, np.int64), np.empty((1, 2), np.int64)
    for cluster in chosen:
        control[TURN] = (clusters[1][cluster + 1] - clusters[1][cluster]) << 32
        grow(clusters, trees, cluster, widened(0), control, found)


@compiled_kernel
def find_balls(clusters: Clusters, centres: Floats, radii: Floats) -> None:
    """The centres are columns."""
    buffer, centre = np.empty(BLOCK), np.empty(len(centres))
    for cluster in range(len(radii)):
        matrix, largest = _matrix(clusters, cluster), 0.0
        for feature in range(len(matrix)):
            centres[feature, cluster] = centre[feature] = _total(matrix[feature]) / matrix.shape[1]
        for start in range(0, matrix.shape[1], BLOCK):
            squares = buffer[: min(BLOCK, matrix.shape[1] - start)]
            _squares(matrix, start, centre, squares)
            for square in squares:
                largest = _larger(largest, square)
        radii[cluster] = math.sqrt(largest)


@compiled_kernel
def _project(matrix: Floats, start: int, origin: Floats, axis: Floats, heights: Floats) -> None:
    for point in range(len(heights)):
        heights[point] = 0
    for feature in range(len(axis)):
        row, zero, weight = matrix[feature, start:], origin[feature], axis[feature]
        for point in range(len(heights)):
            heights[point] += (row[point] - zero) * weight


@compiled_kernel
def _candidates(heights: Floats, low: float, high: float, cores: Floats, best: float) -> Integers:
    chosen, length = np.empty(len(heights), np.int64), 0
    for point in range(len(heights)):
        chosen[length] = point
        length += (heights[point] >= low) & (heights[point] <= high) & (cores[point] < best)
    return chosen[:length]


@compiled_kernel
def _gathered(side: Side, points: Integers) -> Side:
    matrix, cores, labels = side
    chosen = np.empty((len(matrix), len(points)))
    for feature in range(len(matrix)):
        for place in range(len(points)):
            chosen[feature, place] = matrix[feature, unsigned(points[place])]
    return chosen, cores[points], labels[points]


@compiled_kernel
def _centred(points: Floats, origin: Floats) -> tuple[Floats, Floats]:
    """The offsets from the origin, and their squared lengths, less more than any rounding error."""
    offsets, squares = np.empty(points.shape), np.empty(points.shape[1])
    for feature in range(len(points)):
        for point in range(len(squares)):
            offsets[feature, point] = points[feature, point] - origin[feature]
    _squares(points, 0, origin, squares)
    for point in range(len(squares)):
        squares[point] *= 1 - 2.0**-48 * (len(points) + 8)
    return offsets, squares


@compiled_kernel
def _measure(
    ours: Side, theirs: Side, bounds: Floats, least: Floats, centre: Floats | None
) -> None:
    """Lower the `least` reach of each of our points, where it beats the bound of its cluster.

    With a centre, BLAS first rules out most points.
    """
    (points, cores, labels), (others, other_cores, other_labels) = ours, theirs
    query, squares = np.empty(len(points)), np.empty(len(other_cores))
    if centre is not None:
        (left, norms), (right, other_norms) = _centred(points, centre), _centred(others, centre)
        products = np.dot(left.T, right)
    for point in range(len(cores)):
        label, bound = labels[point], bounds[labels[point]]
        is_hopeful = cores[point] < bound
        if centre is not None:
            n_near, row = 0, products[point]
            for other in range(len(squares)):
                is_near = norms[point] + other_norms[other] - 2 * row[other] < bound
                n_near += is_near & (other_labels[other] != label)
            is_hopeful &= n_near > 0
        if is_hopeful:
            _load(points, point, query)
            _squares(others, 0, query, squares)
            bits, lowest = squares.view(np.int64), _LAST
            for other in range(len(squares)):
                reach = _larger(squares[other], other_cores[other])
                squares[other] = np.inf if other_labels[other] == label else reach
            for other in range(len(squares)):
                lowest = min(lowest, bits[other])
            reach = _larger(cores[point], np.int64(lowest).view(np.float64))
            if reach < bound:
                least[point], bounds[label] = min(least[point], reach), reach


@compiled_kernel
def _loosest(bounds: Floats, labels: Integers) -> float:
    largest = 0.0
    for label in labels:
        largest = _larger(largest, bounds[unsigned(label)])
    return largest


@compiled_kernel
def separate(
    bundles: Clusters,
    points: tuple[Floats, Integers, Floats],
    balls: tuple[Floats, Floats],
    bounds: Floats,
    spans: Integers,
    others: tuple[int, int],
    blas: bool | None,
) -> None:
    """Measure each span against a range of bundles, the nearest first.

    A bundle is a cluster, or several small ones. `points` has the core, the label and the least
    reach of each. `bounds` has a reach that was found for each cluster, which threads may
    overwrite. Two points are at least as far apart as their balls, and as they are along the line
    between the balls' centres. `blas` is None or True, so that Numba compiles only one branch.
    """
    (cores, labels, least), (centres, radii), starts = points, balls, bundles[1]
    centre, axis = np.empty(len(centres)), np.empty(len(centres))
    squares, other_radii = np.empty(others[1] - others[0]), radii[others[0] :]
    for bundle, first, last in spans:
        start, heights = starts[bundle], np.empty(last - first)
        ours = _matrix(bundles, bundle), cores[start:], labels[start:]
        own_cores, own_labels = cores[start + first :], labels[start + first : start + last]
        _load(centres, bundle, centre)
        _squares(centres, others[0], centre, squares)
        if others[0] <= bundle < others[1] and labels[start] == labels[starts[bundle + 1] - 1]:
            squares[bundle - others[0]] = np.inf  # A single cluster does not meet itself.
        best, nearest = _loosest(bounds, own_labels), int(squares.view(np.int64).argmin())
        radius = radii[bundle] + math.sqrt(best)
        for turn in range(len(squares)):
            offset = nearest if turn == 0 else turn - (turn <= nearest)
            if squares[offset] >= (radius + other_radii[offset]) ** 2 * (1 + 1e-8) + 1e-300:
                continue
            other, gap = others[0] + offset, math.sqrt(squares[offset])
            # The second term allows for rounding.
            reach = math.sqrt(best) + 1e-9 * (gap + radii[bundle] + radii[other])
            for feature in range(len(axis)):
                step = centres[feature, other] - centre[feature]
                axis[feature] = step / gap if gap > 1e-150 else 0.0
            theirs = _matrix(bundles, other), cores[starts[other] :], labels[starts[other] :]
            their_heights = np.empty(theirs[0].shape[1])
            _project(ours[0], first, centre, axis, heights)
            _project(theirs[0], 0, centre, axis, their_heights)
            own = _candidates(heights, their_heights.min() - reach, np.inf, own_cores, best) + first
            near = _candidates(their_heights, -np.inf, heights.max() + reach, theirs[1], best)
            if not (len(own) and len(near)):
                continue
            left, found = _gathered(ours, own), np.full(len(own), np.inf)
            for top in range(0, len(near), BLOCK):
                right = _gathered(theirs, near[top : top + BLOCK])
                if blas is None:
                    _measure(left, right, bounds, found, None)
                else:
                    _measure(left, right, bounds, found, centre)
            for place in range(len(own)):
                least[start + own[place]] = min(least[start + own[place]], found[place])
            best = _loosest(bounds, own_labels)
            radius = radii[bundle] + math.sqrt(best)
