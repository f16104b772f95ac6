"""Distances and cluster means for sparse points, which stay sparse."""

from functools import cached_property
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Integers

from .partition import Partition
from .points import Points, shifted


class SparseRows:
    """A CSR matrix with sorted indices, and perhaps a low part for each value."""

    def __init__(self, matrix: Any, low: Floats | None = None) -> None:
        self.matrix = matrix
        self.entry_rows = _entry_rows(matrix)
        self.norms = _sums(self.entry_rows, matrix.data**2, matrix.shape[0])
        low = np.zeros(matrix.nnz) if low is None else low
        self.arrays = (
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int64),
            matrix.data,
            low,
        )

    @cached_property
    def transposed(self) -> Any:
        return self.matrix.T.tocsr()

    def squares(self, rows: Integers, other: "SparseRows") -> Floats:
        """The squared distances from some rows to all of the other's."""
        tile: Floats = (self.matrix[rows] @ other.transposed).toarray(order="C")
        norms = self.norms, other.norms
        _kernels.csr.squares_from_products(self.arrays, rows, other.arrays, norms, tile)
        return tile

    def manhattan(self, rows: Integers) -> Floats:
        tile = np.empty((len(rows), len(self.norms)))
        _kernels.csr.manhattan(self.arrays, rows, tile)
        return tile


def _entry_rows(matrix: Any) -> Integers:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _sums(groups: Integers, values: Floats, n_groups: int) -> Floats:
    return np.bincount(groups, values, n_groups).astype(np.float64, copy=False)


def _means(
    groups: Integers, high: Floats, low: Floats, weights: Any, totals: Any
) -> tuple[Floats, Floats, Floats]:
    """Each group's weighted mean as (high, low), and the weight of its implicit zeros."""
    n_groups = len(totals)
    zeros = totals - _sums(groups, weights * np.ones(len(groups)), n_groups)
    # Offsets are taken from one member of the group: a zero, if it has any.
    member = np.zeros(n_groups, np.int64)
    member[groups] = np.arange(len(groups))
    anchor_high, anchor_low = (np.where(zeros > 0, 0.0, part[member]) for part in (high, low))
    offsets = (high - anchor_high[groups]) + (low - anchor_low[groups])
    shifts = _sums(groups, weights * offsets, n_groups) / totals
    return *shifted(anchor_high, anchor_low, shifts), zeros


class SparseCentres:
    def __init__(self, points: Points, partition: Partition, unit: bool) -> None:
        from scipy.sparse import csr_array

        rows = _unit_rows(points.matrix) if unit else SparseRows(points.matrix * points.scale)
        self._points = rows
        self._sizes, n_clusters = partition.sizes, partition.n_clusters
        _, features, values, values_low = rows.arrays
        kept = np.flatnonzero(partition.clusters[rows.entry_rows] < n_clusters)
        owners = rows.entry_rows[kept]
        keys = partition.clusters[owners].astype(np.int64) * points.n_features + features[kept]
        keys, groups = np.unique(keys, return_inverse=True)
        clusters, features = np.divmod(keys, points.n_features)
        high, low, _ = _means(groups, values[kept], values_low[kept], 1.0, self._sizes[clusters])
        starts = clusters.searchsorted(np.arange(n_clusters + 1))
        self._means = SparseRows(
            csr_array((high, features, starts), (n_clusters, points.n_features)), low
        )

        own = np.minimum(partition.clusters, n_clusters - 1).astype(np.int64)
        both = rows.norms + self._means.norms[own]
        self.squares_to_own = both - 2 * _sums(owners, values[kept] * high[groups], len(own))
        close = np.flatnonzero(self.squares_to_own < _kernels.csr.CANCELLED * both)
        exact = np.empty(len(close))
        _kernels.csr.exact_squares(rows.arrays, close, self._means.arrays, own[close], exact)
        self.squares_to_own[close] = exact

    def squares_from_points(self, which: Integers) -> Floats:
        return self._points.squares(which, self._means).T.copy()

    def squares_from_centres(self, span: slice) -> Floats:
        return self._means.squares(np.arange(span.start, span.stop), self._means).T

    def scatter(self) -> float:
        _, features, high, low = self._means.arrays
        used, groups = np.unique(features, return_inverse=True)
        weights = self._sizes[self._means.entry_rows]
        mean, rest, zeros = _means(
            groups, high, low, weights, np.full(len(used), self._sizes.sum())
        )
        offsets = (high - mean[groups]) + (low - rest[groups])
        return float((weights * offsets**2).sum() + (zeros * mean**2).sum())


def _unit_rows(matrix: Any) -> SparseRows:
    unit, low = matrix.copy(), np.empty(matrix.nnz)
    _kernels.centres.normalise(unit.indptr.astype(np.int64), unit.data, low)
    return SparseRows(unit, low)
