"""The Euclidean silhouette from few pairs: a point needs only its own cluster and the nearest.

Let r be a point's distance to a cluster's mean. The members' squared distances to that mean have
mean V and standard deviation w, and L is at least their covariance's largest eigenvalue. The
squared distances from the point to the members then have mean E = r^2 + V, and a standard deviation
of at most s = 2 r sqrt(L) + w. By Jensen's and Hoelder's inequalities, the mean distance lies
between max(r, sqrt(E / (1 + (s/E)^2))) and sqrt(E).

So the cluster of least E is measured first, and then only those whose bound is below the result.
"""

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers
from fastcluster_metrics._context import Advance
from fastcluster_metrics._kernels import pool

from . import quadratic
from .centres import DenseCentres
from .partition import Partition, sort_order
from .points import Points, check_finite
from .tiles import Tiles

BOUND_COST = 4  # of one point and one cluster, in pairs
_MARGIN = 1 + 1e-12  # for the rounding of a bound
_N_SAMPLED = 256
_LARGEST_COVARIANCE = 4096  # rows


class ByBounds:
    """`n_pairs` is a rough forecast of the work for `n_queries` points."""

    def __init__(self, points: Points, tiles: Tiles, partition: Partition, n_queries: int) -> None:
        self._points, self._tiles, self._partition = points, tiles, partition
        self._n_queries = n_queries
        self._centres = DenseCentres(points, partition, tiles.context, unit=False)
        self._order = sort_order(partition.clusters)[: partition.n_items]
        self._starts = np.append(0, partition.sizes.cumsum())
        squares = self._centres.squares_to_own[self._order]
        variances = np.add.reduceat(squares, self._starts[:-1]) / partition.sizes
        # Relative to V, as the squares of squares could overflow.
        shares = squares / np.where(variances > 0, variances, 1).repeat(partition.sizes)
        scatters = np.add.reduceat((shares - 1) ** 2, self._starts[:-1]) / partition.sizes
        self._spreads = np.array([variances, variances * np.sqrt(scatters), variances])
        self.n_pairs = 0

    @classmethod
    def within(
        cls, budget: float, points: Points, tiles: Tiles, partition: Partition, n_queries: int
    ) -> "ByBounds | None":
        """None if it would cost more pairs than that. The cheapest signs are looked at first."""
        sizes, n_features = partition.sizes, points.n_features
        shares = np.where(_is_halved(tiles, partition, n_queries), 0.5, 1)
        own = float((sizes * shares) @ (sizes / partition.n_items))
        certain = n_queries * (own + BOUND_COST * len(sizes))
        budget -= float(sizes @ np.minimum(sizes, n_features)) / 2  # for the covariances
        if certain + n_queries * int(sizes.min()) > budget:
            return None
        self = cls(points, tiles, partition, n_queries)
        variances, first, others = self._spreads[0], *np.split(self._with_covariances(), [2])
        # Eigenvalues are costly. So first suppose that all clusters are as round as the rounder of
        # two, and give up if even then too little is ruled out.
        hint = self._bound_eigenvalues(first).min(initial=1)
        if certain + self._forecast(np.array([*self._spreads[:2], hint * variances])) > budget:
            return None
        self._bound_eigenvalues(others)
        self.n_pairs = int(certain + self._forecast(self._spreads))
        return self if self.n_pairs <= budget else None

    def means(self, queries: Integers, advance: Advance) -> Floats:
        clusters, sizes = self._partition.clusters, self._partition.sizes
        # Neighbours want the same clusters, which makes full tiles.
        means, by_cluster = np.empty((2, len(queries))), sort_order(clusters[queries])
        queries = queries[by_cluster]
        with self._tiles.blas_limit():
            own = self._own_sums(queries, advance)
            means[0, by_cluster] = own / np.maximum(1, sizes - 1)[clusters[queries]]
            for span in pool.spans(len(queries), max(1, quadratic.MOST_SUMS // len(sizes))):
                means[1, by_cluster[span]] = self._nearest(queries[span], advance)
        check_finite(means)
        return means[None]

    def _own_sums(self, queries: Integers, advance: Advance) -> Floats:
        own = self._partition.clusters[queries]
        is_large = _is_halved(self._tiles, self._partition, len(queries))
        spans = [slice(*self._starts[x : x + 2].tolist()) for x in np.flatnonzero(is_large)]
        sums, one_row = np.zeros((1, len(queries))), np.zeros((1, len(queries)), np.int32)
        self._tiles.each_pair_once(queries, one_row, spans, sums, advance)
        rest = np.flatnonzero(~is_large[own])
        sums[0, rest] = self._sums(own[rest], queries[rest], advance)
        return sums.reshape(-1)

    def _nearest(self, queries: Integers, advance: Advance) -> Floats:
        sizes, context = self._partition.sizes, self._tiles.context
        height = max(16, min(256, self._points.height(len(sizes) + self._points.n_features)))
        spans = pool.spans(len(queries), height)

        def bound(span: slice) -> tuple[Floats, Indexes]:
            bounds, likeliest, _ = self._bounds(queries[span], self._spreads)
            advance(BOUND_COST * bounds.size)
            return bounds, likeliest

        bounds, parts = zip(*context.map(bound, spans), strict=True)
        likeliest = np.concatenate(parts)
        nearest: Floats = self._sums(likeliest, queries, advance) / sizes[likeliest]

        def still_possible(block: int) -> tuple[Integers, Integers]:
            limits = nearest[spans[block]] ** 2 * _MARGIN
            clusters, places = np.divmod(np.flatnonzero(bounds[block] < limits), len(limits))
            return clusters, places + spans[block].start

        found = context.map(still_possible, range(len(spans)))
        clusters, places = map(np.concatenate, zip(*found, strict=True))
        sums = self._sums(clusters, queries[places], advance)
        np.minimum.at(nearest, places, sums / sizes[clusters])
        return nearest

    def _sums(self, clusters: Indexes, queries: Integers, advance: Advance) -> Floats:
        return self._tiles.to_groups(self._order, self._starts, clusters, queries, advance)

    def _bounds(self, queries: Integers, spreads: Floats) -> tuple[Floats, Indexes, Floats]:
        """Squared lower bounds by cluster and query, and each query's cluster of least E, and E."""
        bounds, own = self._centres.squares_from_points(queries), self._partition.clusters[queries]
        check_finite(bounds)
        likeliest, least = np.zeros(len(own), np.int32), np.full(len(own), np.inf)
        _kernels.cluster_sums.bound_means(bounds, spreads, own, likeliest, least)
        return bounds, likeliest, least

    def _forecast(self, spreads: Floats) -> float:
        """The pairs with other clusters, from a sample and the upper bound sqrt(E)."""
        sample, sizes = self._order[:: 1 + len(self._order) // _N_SAMPLED], self._partition.sizes
        n_pairs = 0
        for span in pool.spans(len(sample), max(16, self._points.height(len(sizes)))):
            bounds, likeliest, least = self._bounds(sample[span], spreads)
            n_pairs += int(sizes[likeliest].sum() + sizes @ (bounds < least).sum(axis=1))
        return n_pairs * self._n_queries / len(sample)

    def _with_covariances(self) -> Integers:
        """The clusters whose covariance is worth the time. The others' L stays V, its trace."""
        sides = np.minimum(self._partition.sizes, self._points.n_features)
        is_worth = (sides > 3) & (sides <= _LARGEST_COVARIANCE) & (self._partition.sizes > 32)
        return np.flatnonzero(is_worth & (self._spreads[0] > 1e-280))

    def _bound_eigenvalues(self, clusters: Integers) -> Floats:
        """Lower the L of some clusters, and return each as a share of V."""
        with self._tiles.blas_limit():
            shares = np.minimum(self._tiles.context.map(self._largest_share, clusters.tolist()), 1)
        self._spreads[2, clusters] *= shares
        return shares

    def _largest_share(self, cluster: int) -> float:
        """An upper bound on the largest eigenvalue over the trace. Its margins cover float32."""
        members = self._order[self._starts[cluster] : self._starts[cluster + 1]]
        scale = (len(members) * self._spreads[0, cluster]) ** -0.5
        n_features = self._points.n_features
        is_tall, side = len(members) >= n_features, min(len(members), n_features)
        matrix = np.zeros((side, side))
        # The products of the points have the same eigenvalues as those of the features.
        for span in pool.while_wanted(pool.spans(max(len(members), n_features), 1024)):
            rows, features = (members[span], slice(None)) if is_tall else (members, span)
            offsets = self._centres.offsets(self._tiles.X[rows, features], cluster, features)
            part = np.multiply(offsets, scale, out=np.empty(offsets.shape, np.float32))
            matrix += part.T @ part if is_tall else part @ part.T
        # The Frobenius norm of a power is an upper bound, which each squaring tightens. A squaring
        # costs side**3, so a small cluster, with few pairs to save, gets fewer.
        power, bound = matrix.astype(np.float32), 1.0
        for step in pool.while_wanted(range(min(6, 2 + len(members) ** 2 // (8 * side**2)))):
            power = power @ power.T if step else power
            norm = float(np.linalg.norm(power))
            power, bound = power / norm, bound * norm ** (0.5**step)
        return 1.02 * bound + 1e-4


def _is_halved(tiles: Tiles, partition: Partition, n_queries: int) -> Array:
    """Which clusters have each of their own pairs measured once, and not from both ends."""
    is_halved: Array = (partition.sizes > tiles.shape[1]) & (n_queries == partition.n_items)
    return is_halved
