"""Mean distances to clusters from every pair of points, for any number of labellings at once.

`means` has a row for each labelling. In it are, for each query point, the mean distance to the rest
of its own cluster and that to the nearest other cluster. `advance` counts ordered pairs.
"""

import math
from collections.abc import Sequence

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Indexes, Integers
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._kernels import pool

from .distances import Distance, rows_of_distances
from .partition import Partition
from .points import Points, check_finite

MOST_SUMS = 2**24  # of points by clusters, held at once
PANEL = 256  # points
_TILE = 2**19  # distances
_CALL = 2**28  # coordinate differences in one kernel call, so that Ctrl-C is answered


class _SharedSums:
    """The labellings share one array of sums, each with an extra row for its dropped points."""

    def __init__(self, partitions: Sequence[Partition]) -> None:
        self._partitions = partitions
        *self._firsts, self.n_rows = np.cumsum(
            [0, *(x.n_clusters + 1 for x in partitions)]
        ).tolist()

    def rows(self, points: Integers | slice) -> Indexes:
        """For each labelling, the row that each of these points adds to."""
        pairs = zip(self._partitions, self._firsts, strict=True)
        return np.array(
            [partition.clusters[points] + first for partition, first in pairs], np.int32
        )

    def means(self, sums: Floats, queries: Integers) -> Floats:
        check_finite(sums)
        means = np.full((len(self._partitions), 2, len(queries)), np.inf)
        for partition, first, out in zip(self._partitions, self._firsts, means, strict=True):
            own = partition.clusters[queries]
            _kernels.cluster_sums.own_and_nearest(sums[first:], partition.sizes, own, out)
        return means


class ByRows:
    """Any distance: whole rows of the distance matrix, a few at a time."""

    def __init__(
        self, points: Points, distance: Distance, partitions: Sequence[Partition], context: Context
    ) -> None:
        self._measure, self._sums = rows_of_distances(points, distance), _SharedSums(partitions)
        self._rows = self._sums.rows(slice(None))
        self._height = max(1, _TILE // points.n_points)
        self._context = context
        if distance.name == "other":
            cost = points.n_features ** (2 if distance.function == "mahalanobis" else 1)
            self._height = max(1, min(self._height, _CALL // (4 * cost * points.n_points)))
        if callable(distance.function):  # It holds the GIL, and need not be thread-safe.
            self._context, self._height = Context(1), max(1, self._height // 32)

    def means(self, queries: Integers, advance: Advance) -> Floats:
        def of_block(span: slice) -> Floats:
            tile = self._measure(queries[span])
            sums = np.zeros((len(tile), self._sums.n_rows))
            for rows in self._rows:
                _kernels.cluster_sums.sum_rows(tile, rows, sums)
            advance(tile.size)
            return self._sums.means(sums.T.copy(), queries[span])

        blocks = self._context.map(of_block, pool.spans(len(queries), self._height))
        return np.concatenate(blocks, axis=2)


class ByPanels:
    """Euclidean distances between dense points."""

    def __init__(self, points: Points, partitions: Sequence[Partition], context: Context) -> None:
        self._sums, self._context = _SharedSums(partitions), context
        kept = scored_points(partitions)
        self._order = kept[partitions[0].clusters[kept].argsort(stable=True)]
        self._places = np.zeros(points.n_points, np.int64)
        self._places[self._order] = np.arange(len(kept))
        self._rows = self._sums.rows(self._order)
        self._spans = pool.spans(len(kept), PANEL)
        shape = len(self._spans), -(-points.n_features // 4) * 4, PANEL
        storage = np.zeros(math.prod(shape) + 8)
        start = _kernels.euclidean.line_start(storage)
        self._panels = storage[start : start + math.prod(shape)].reshape(shape)

        def copy(panel: int) -> None:
            rows = points.rows(self._order[self._spans[panel]])
            self._panels[panel, : points.n_features, : len(rows)] = rows.T

        context.map(copy, range(len(self._spans)), parallel=points.n_features > 64)
        # A distance costs its features, a square root, and an addition for each labelling.
        cost = PANEL**2 * (points.n_features + 16 + 4 * len(partitions))
        self._tiles_per_call = max(1, _CALL // cost)

    def means(self, queries: Integers, advance: Advance) -> Floats:
        n_points = len(self._order)
        if len(queries) == n_points and n_points * self._sums.n_rows <= max(
            MOST_SUMS, self._panels.size
        ):
            return self._each_pair_once(advance)[:, :, self._places[queries]]

        def of_panel(span: slice) -> Floats:
            blocks, columns = np.divmod(self._places[queries[span]], PANEL)
            panel = self._panels[blocks, :, columns].T.copy()
            sums = np.zeros((self._sums.n_rows, len(blocks)))
            for part in pool.while_wanted(pool.spans(len(self._spans), self._tiles_per_call)):
                limits = part.start, part.stop
                _kernels.euclidean.add_to_panel(self._panels, self._rows, limits, panel, sums)
                advance(self._n_points(part) * len(blocks))
            return self._sums.means(sums, queries[span])

        widest = max(16, min(PANEL, MOST_SUMS // (8 * self._sums.n_rows)))
        n_panels = self._context.n_threads * -(-len(queries) // (widest * self._context.n_threads))
        panels = pool.spans(len(queries), 16 * -(-len(queries) // (16 * n_panels)))
        return np.concatenate(self._context.map(of_panel, panels), axis=2)

    def _n_points(self, panels: slice) -> int:
        return int(self._spans[panels.stop - 1].stop - self._spans[panels.start].start)

    def _each_pair_once(self, advance: Advance) -> Floats:
        """The means of the points in their sorted order."""
        panels = self._spans
        sums = np.zeros((len(panels), self._sums.n_rows, PANEL))
        n_joined = max(1, min(len(panels) // 32, math.isqrt(self._tiles_per_call)))
        groups = pool.spans(len(panels), n_joined)

        def measure(pair: tuple[slice, slice]) -> None:
            one, other = pair
            blocks = one.start, one.stop, other.start, other.stop
            _kernels.euclidean.add_both_ways(self._panels, self._rows, blocks, sums)
            advance(self._n_points(one) * self._n_points(other) * (1 if one == other else 2))

        # As in a tournament, each group is in one pair a round, so no two threads share any sums.
        for turn in range(len(groups)):
            partners = ((one, (turn - one) % len(groups)) for one in range(len(groups)))
            pairs = [(groups[one], groups[other]) for one, other in partners if one <= other]
            pairs.sort(key=lambda pair: pair[0] == pair[1])  # The half-sized ones come last.
            self._context.map(measure, pairs)
        means = [
            self._sums.means(x, self._order[span]) for x, span in zip(sums, panels, strict=True)
        ]
        return np.concatenate(means, axis=2)


def scored_points(partitions: Sequence[Partition]) -> Integers:
    """The points that some labelling has not dropped."""
    kept = np.zeros(len(partitions[0].clusters), bool)
    for partition in partitions:
        kept |= partition.clusters < partition.n_clusters
    return np.flatnonzero(kept)
