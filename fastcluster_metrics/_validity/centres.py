"""Each cluster's mean, to twice the precision of a float, and squared distances to the means."""

from typing import Any, Protocol

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool

from .csr import SparseCentres
from .partition import Partition
from .points import Points, check_finite, shifted


class Centres(Protocol):
    squares_to_own: Floats  # of each point

    def squares_from_points(self, which: Integers) -> Floats:
        """A row for each cluster, and a column for each of these points."""

    def squares_from_centres(self, span: slice) -> Floats:
        """A row for each cluster, and a column for each cluster of the span."""

    def scatter(self) -> float:
        """The squared distances from the clusters' means to the overall one, times their sizes."""


def find_centres(
    points: Points, partition: Partition, context: Context, unit: bool = False
) -> Centres:
    """With `unit`, the points are first scaled to length 1."""
    if points.is_sparse:
        return SparseCentres(points, partition, unit)
    return DenseCentres(points, partition, context, unit)


class DenseCentres:
    """Takes two passes over the points."""

    def __init__(self, points: Points, partition: Partition, context: Context, unit: bool) -> None:
        self._points, self._sizes, self._unit = points, partition.sizes, unit
        clusters, blocks = partition.clusters, points.blocks()
        # Offsets from a member are small however far out the cluster lies. The row past the last
        # cluster takes the dropped points, so that they are checked too.
        members = np.zeros(partition.n_clusters + 1, np.int64)
        members[clusters] = np.arange(len(clusters))
        high, low = self._rows(members)
        anchors = high.astype(np.float64), np.zeros(high.shape) if low is None else low

        def sum_offsets(share: slice) -> Floats:
            sums = np.zeros_like(anchors[0])
            for span in pool.while_wanted(blocks[share]):
                _kernels.centres.add_offsets(*self._rows(span), clusters[span], anchors, sums)
            return sums

        n_shares = min(context.n_threads, 1 + len(clusters) // (8 * len(members)))
        shares = pool.spans(len(blocks), -(-len(blocks) // n_shares))
        shifts = sum(context.map(sum_offsets, shares), np.zeros(1))
        check_finite(shifts)
        shifts = shifts / np.maximum(np.append(partition.sizes, len(clusters)), 1)[:, None]
        high, low = shifted(*anchors, shifts)
        self._high, self._low = high[:-1], low[:-1]

        self.squares_to_own = out = np.empty(len(clusters))
        measure = _kernels.centres.squares_to_own
        context.map(lambda x: measure(*self._rows(x), clusters[x], (high, low), out[x]), blocks)
        check_finite(out)

    def _rows(self, which: Any) -> tuple[Array, Floats | None]:
        """Some points, and for unit vectors their low parts."""
        rows = self._points.rows(which)
        if not self._unit:
            return rows, None
        high, low = rows.astype(np.float64), np.empty(rows.shape)
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        _kernels.centres.normalise(starts, high.reshape(-1), low.reshape(-1))
        return high, low

    def _squares_from(self, high: Array, low: Floats | None) -> Floats:
        squares = np.zeros((len(self._high), len(high)))
        panels = np.array(high.T, np.float64, order="C"), None if low is None else low.T.copy()
        _kernels.centres.squares_to_all(*panels, self._high, self._low, squares)
        return squares

    def offsets(self, rows: Array, cluster: int, features: slice) -> Floats:
        offsets: Floats = rows - self._high[cluster, features]
        offsets -= self._low[cluster, features]
        return offsets

    def squares_from_points(self, which: Integers) -> Floats:
        return self._squares_from(*self._rows(which))

    def squares_from_centres(self, span: slice) -> Floats:
        return self._squares_from(self._high[span], self._low[span])

    def scatter(self) -> float:
        offsets = (self._high - self._high[self._sizes.argmax()]) + self._low
        offsets -= np.average(offsets, axis=0, weights=self._sizes)
        return float((self._sizes * np.square(offsets).sum(axis=1)).sum())
