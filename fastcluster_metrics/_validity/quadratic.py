"""Mean distances to clusters from every pair of points, for any number of labellings at once.

`means` has a row for each labelling. In it are, for each query point, the mean distance to the rest
of its own cluster and that to the nearest other cluster. `advance` counts the pairs measured, of
`n_pairs` in all.
"""

from collections.abc import Sequence

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Indexes, Integers
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._kernels import pool

from .distances import Distance, rows_of_distances
from .partition import Partition, sort_order
from .points import Points, check_finite
from .tiles import CALL, Tiles

MOST_SUMS = 2**24  # of points by clusters, held at once
_TILE = 2**19  # distances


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
        self,
        points: Points,
        distance: Distance,
        partitions: Sequence[Partition],
        n_queries: int,
        context: Context,
    ) -> None:
        self.n_pairs = n_queries * points.n_points
        self._measure, self._sums = rows_of_distances(points, distance), _SharedSums(partitions)
        self._rows = self._sums.rows(slice(None))
        self._height = max(1, _TILE // points.n_points)
        self._context = context
        if distance.name == "other":
            cost = points.n_features ** (2 if distance.function == "mahalanobis" else 1)
            self._height = max(1, min(self._height, CALL // (4 * cost * points.n_points)))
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


class ByTiles:
    """Euclidean distances between dense points."""

    def __init__(self, tiles: Tiles, partitions: Sequence[Partition], n_queries: int) -> None:
        self._sums, self._tiles, self._partition = _SharedSums(partitions), tiles, partitions[0]
        self._kept = scored_points(partitions)
        n_points = len(self._kept)
        fits = n_points * self._sums.n_rows <= max(MOST_SUMS, tiles.X.size)
        self._is_symmetric = fits and n_queries == n_points
        self.n_pairs = n_queries * n_points // (1 + self._is_symmetric)

    def means(self, queries: Integers, advance: Advance) -> Floats:
        tiles, n_rows, n_threads = self._tiles, self._sums.n_rows, self._tiles.context.n_threads
        order = self._kept[sort_order(self._partition.clusters[self._kept])]
        rows = self._sums.rows(order)

        def of_block(span: slice) -> Floats:
            sums = np.zeros((n_rows, span.stop - span.start))
            job = np.array([[0, sums.shape[1], 0, len(order)]])
            tiles.to_queries(order, rows, queries[span], job, sums, advance)
            return self._sums.means(sums, queries[span])

        with tiles.blas_limit():
            if self._is_symmetric and len(queries) == len(order):
                sums = np.zeros((n_rows, len(order)))
                tiles.each_pair_once(order, rows, [slice(0, len(order))], sums, advance)
                places = np.zeros(len(tiles.X), np.int64)
                places[order] = np.arange(len(order))
                return self._sums.means(sums, order)[:, :, places[queries]]
            widest = max(16, min(tiles.shape[1], MOST_SUMS // (8 * n_rows)))
            n_blocks = n_threads * -(-len(queries) // (widest * n_threads))
            blocks = pool.spans(len(queries), 16 * -(-len(queries) // (16 * n_blocks)))
            return np.concatenate(tiles.context.map(of_block, blocks), axis=2)


def scored_points(partitions: Sequence[Partition]) -> Integers:
    """The points that some labelling has not dropped."""
    kept = np.zeros(len(partitions[0].clusters), bool)
    for partition in partitions:
        kept |= partition.clusters < partition.n_clusters
    return np.flatnonzero(kept)
