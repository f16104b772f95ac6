"""Mean distances to clusters without visiting pairs of points.

A result has two rows: every point's mean distance to the rest of its own cluster, and that
to the nearest other cluster.
"""

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._kernels import pool

from . import quadratic
from .centres import find_centres
from .partition import Partition
from .points import Points, check_finite


class ByCentres:
    """The squared distances to a cluster sum to size * distance to its mean**2 + its own scatter.

    The cosine distance is half the squared one between unit vectors. As in scikit-learn, a zero
    vector is at distance 1 from every other point.
    """

    def __init__(
        self, points: Points, partition: Partition, cosine: bool, context: Context
    ) -> None:
        self._partition, self._context = partition, context
        self._is_zero = _zero_rows(points, context) if cosine else np.zeros(points.n_points, bool)
        directed = partition.without(self._is_zero)
        self._centres = find_centres(points, directed, context, unit=cosine)
        scatters = np.bincount(
            directed.clusters, self._centres.squares_to_own, len(directed.sizes) + 1
        )
        self._sizes = directed.sizes[:, None]
        self._constants = (scatters[:-1] + 2.0 * (partition.sizes - directed.sizes))[:, None]
        width = max(partition.n_clusters, 1 if points.is_sparse else points.n_features)
        self._height = max(16, points.height(2 * width))

    def means(self, queries: Integers, advance: Advance) -> Floats:
        """`advance` takes the number of pairs of a point and a cluster just measured."""
        clusters, sizes = self._partition.clusters, self._partition.sizes

        def of_block(span: slice) -> Floats:
            sums = self._centres.squares_from_points(queries[span])
            sums *= self._sizes
            sums += self._constants
            check_finite(sums)
            means = np.full((2, sums.shape[1]), np.inf)
            _kernels.cluster_sums.own_and_nearest(sums, sizes, clusters[queries[span]], means)
            advance(sums.size)
            return means

        spans = pool.spans(len(queries), self._height)
        means = np.concatenate(self._context.map(of_block, spans), axis=1)
        means[:, self._is_zero[queries]] = 1
        return means[None]


def _zero_rows(points: Points, context: Context) -> Array:
    if points.is_sparse:
        return np.asarray(np.diff(points.matrix.indptr) == 0)
    return ~np.concatenate(context.map(lambda x: points.matrix[x].any(axis=1), points.blocks()))


def by_sweeps(points: Points, partition: Partition, context: Context, advance: Advance) -> Floats:
    """Manhattan distances, from one sorted sweep of each feature for each group of clusters."""
    n_points, clusters = points.n_points, partition.clusters
    matrix = points.matrix.tocsc() if points.is_sparse else points.matrix

    def sort(feature: int) -> tuple[Floats, Integers, Indexes]:
        column = matrix[:, [feature]].toarray().ravel() if points.is_sparse else matrix[:, feature]
        values = np.multiply(column, points.scale, dtype=np.float64)
        check_finite(values)
        order = values.argsort()
        return values[order], order, clusters[order]

    def lower(means: Floats, first: int, stop: int) -> None:
        """Bring in the clusters from `first` to `stop`, a share for each thread."""
        firsts = range(first, stop, -(-(stop - first) // context.n_threads))
        sums = [np.zeros((n_points, min(firsts.step, stop - start))) for start in firsts]
        for features in pool.spans(points.n_features, context.n_threads):
            columns = context.map(sort, range(points.n_features)[features])

            def sweep(
                share: int, columns: list[tuple[Floats, Integers, Indexes]] = columns
            ) -> None:
                for column in pool.while_wanted(columns):
                    _kernels.cluster_sums.sweep(*column, firsts[share], sums[share])

            context.map(sweep, range(len(firsts)))
            advance(n_points * (stop - first) * len(columns))
        for start, share in zip(firsts, sums, strict=True):
            sizes = partition.sizes[start : start + share.shape[1]]
            for span in pool.while_wanted(pool.spans(n_points, points.height(len(sizes)))):
                block = means[:, span].copy()
                own = clusters[span] - start
                _kernels.cluster_sums.own_and_nearest(share[span].T.copy(), sizes, own, block)
                means[:, span] = block

    means = np.full((2, n_points), np.inf)
    for group in pool.spans(partition.n_clusters, max(4, quadratic.MOST_SUMS // n_points)):
        lower(means, group.start, group.stop)
    return means
