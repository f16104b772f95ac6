"""Density-based clustering validation (Moulavi and others, 2014), in linear memory."""

import itertools
import math
from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers, equal_ranges, spans_of_work
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._errors import ArgumentError, NothingToScoreError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._kernels.density import Clusters, Tree

from .distances import Distance
from .forecast import Forecast
from .partition import Partition, sort_order
from .points import Points, check_finite
from .tiles import WIDE, WithSerialBlas

Ties: TypeAlias = Literal["sorted", "input"]

CALL = 2**28  # The work of one kernel call, in differences of coordinates, so that Ctrl-C is heard.
SHARED_STEP = 2**15  # The work of a tree's step, from which threads may share it.
_LEAST_TASK, _PAIR_COST = 2**20, 6  # The second is that of a pair beside its differences.
_HOPE = 8  # The separation counts on its bounds to leave one pair in so many.
FEW = 12  # inner points, below which a cluster is not worth bounds of its own
_LONG = "DBCV will take about {} minutes, as it is quadratic. A sample of the points is far faster."


def check_points(points: Points, distance: Distance) -> None:
    if points.is_sparse:
        raise ArgumentError("dbcv needs dense points. Reduce X first, or pass X.toarray().")
    if distance.name not in ("euclidean", "sqeuclidean"):
        raise ArgumentError(
            f"dbcv is defined by the squared Euclidean distance, not {distance.given!r}. Leave the "
            "distance out; for the cosine, scale each point to length 1."
        )


def check_labels(partition: Partition) -> None:
    if (n_clusters := np.count_nonzero(partition.sizes > 1)) < 2:
        raise NothingToScoreError(
            f"dbcv needs at least 2 clusters of several points, and these labels have {n_clusters}"
            + (". All points are noise." if not partition.coverage else ".")
        )


def dbcv(points: Points, partition: Partition, context: Context, ties: Ties = "sorted") -> float:
    points.check(context)
    X, is_real = points.rows(slice(None)), np.append(partition.sizes > 1, False)
    rows = np.flatnonzero(is_real[partition.clusters])
    rows = rows[sort_order(partition.clusters[rows])]
    sizes = partition.sizes[is_real[:-1]]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    rows = _in_lexicographic_order(X, rows, labels) if ties == "sorted" else rows

    cores, edges, parents = _trees(_as_clusters(X, rows, sizes, context), context)
    children, starts = np.flatnonzero(parents >= 0), sizes.cumsum() - sizes
    is_inner = np.bincount(parents[children], minlength=len(rows)) + (parents >= 0) > 1
    is_inner |= ~np.logical_or.reduceat(is_inner, starts)[labels]
    longest, longest_inner = (
        np.maximum.reduceat(np.where(chosen & (parents >= 0), edges, -1), starts)
        for chosen in (True, is_inner & is_inner[parents])
    )
    sparseness = np.where(longest_inner >= 0, longest_inner, longest)

    separation = _separation(X, rows[is_inner], cores[is_inner], labels[is_inner], context)
    larger = np.maximum(separation, sparseness)
    validity = np.divide(
        separation - sparseness, larger, out=np.zeros(len(sizes)), where=larger > 0
    )
    return math.fsum((sizes * validity).tolist()) / len(X)


def _in_lexicographic_order(X: Array, rows: Integers, labels: Integers) -> Integers:
    """Within each cluster. Only the points that tie in the first feature need the others."""
    rows = rows[np.lexsort((X[rows, 0], labels))]
    is_same = (X[rows[1:], 0] == X[rows[:-1], 0]) & (labels[1:] == labels[:-1])
    tied = np.flatnonzero(np.append(is_same, False) | np.append(False, is_same))
    if len(tied):
        rows[tied] = rows[tied][np.lexsort((*X[rows[tied]].T[::-1], labels[tied]))]
    return rows


def _shares(work: Array, context: Context) -> list[slice]:
    return spans_of_work(work, _task_work(work.sum(), context))


def _task_work(total: float, context: Context) -> int:
    return int(max(_LEAST_TASK, min(CALL, total / (8 * context.n_threads))))


def _as_clusters(X: Array, rows: Integers, sizes: Integers, context: Context) -> Clusters:
    clusters = np.empty(len(rows) * X.shape[1]), np.append(0, sizes.cumsum()), X.shape[1]
    spans = equal_ranges(sizes, 2**12)
    tasks = _shares(16 * X.shape[1] * (spans[:, 2] - spans[:, 1]), context)
    largest = max(context.map(lambda x: _kernels.density.fill(X, rows, clusters, spans[x]), tasks))
    check_finite(np.array(4 * largest * largest * X.size))  # No square, sum or core is above it.
    return clusters


def _trees(clusters: Clusters, context: Context) -> tuple[Floats, Floats, Integers]:
    """Each point's core, the length of the edge to its parent, and that parent or -1."""
    sizes, n_points, cost = np.diff(clusters[1]), clusters[1][-1], clusters[2] + _PAIR_COST
    cores, edges = np.empty(n_points), np.full(n_points, np.inf)
    numbers, parents = np.arange(n_points), np.full(n_points, -1)
    n_pairs = int(sizes @ sizes)
    spans = equal_ranges(
        sizes, np.maximum(1, _task_work(n_pairs * cost, context) // (sizes * cost))
    )
    pairs = (spans[:, 2] - spans[:, 1]) * sizes[spans[:, 0]]

    def find_cores(task: slice) -> None:
        _kernels.density.find_cores(clusters, spans[task], cores)
        forecast.advance(int(pairs[task].sum()))

    with context.bar(n_pairs * 3 // 2, "pairs") as show:
        forecast = Forecast(n_pairs * 3 // 2, show, _LONG)
        context.map(find_cores, _shares(pairs * float(cost), context))
        _grow_all(clusters, (cores, edges, numbers, parents), context, forecast.advance)
        forecast.finish()
    places = np.empty_like(numbers)
    places[numbers] = np.arange(n_points)  # Prim's algorithm has moved the points.
    return cores[places], edges[places], parents[places]


def _grow_all(
    clusters: Clusters,
    trees: Tree,
    context: Context,
    advance: Advance,
) -> None:
    """Threads take a cluster each, but share the steps of one that would leave them idle."""
    kernels, sizes, cost = _kernels.density, np.diff(clusters[1]), clusters[2] + _PAIR_COST
    work = sizes * (sizes * (cost / 2))
    is_shared = (work * context.n_threads > 1.2 * work.sum()) & (sizes * cost >= SHARED_STEP)
    is_long = (work > CALL) & ~is_shared

    def grow_in_steps(cluster: int, team: Context) -> None:
        n_threads = min(team.n_threads, 1 + 2 * int(sizes[cluster]) * cost // SHARED_STEP)
        control, found = np.zeros(kernels.N_DONE + 1, np.int64), np.empty((n_threads, 8), np.int64)
        for n_left, until in pool.while_wanted(_stretches(int(sizes[cluster]), cost)):
            control[kernels.TURN], arguments = n_left << 32, (cluster, until, control, found)
            team.map(lambda x: kernels.grow(clusters, trees, *x), [arguments] * n_threads)
            advance((n_left**2 - until**2) // 2)

    def grow(task: Integers) -> None:
        if is_long[task[0]]:
            grow_in_steps(int(task[0]), Context(1))
        else:
            kernels.grow_whole(clusters, trees, task)
            advance(int(sizes[task] @ sizes[task]) // 2)

    for cluster in np.flatnonzero(is_shared).tolist():
        grow_in_steps(cluster, context)
    order = np.argsort(-work)
    short = order[~(is_shared | is_long)[order]]
    tasks = [*order[is_long[order], None], *(short[x] for x in _shares(work[short], context))]
    context.map(grow, tasks)


def _stretches(n_left: int, cost: int) -> Iterator[tuple[int, int]]:
    """The points outside the tree before and after each kernel call."""
    while n_left:
        until = max(0, n_left - 1 - CALL // (n_left * cost))
        yield n_left, until
        n_left = until


def _bundles(X: Array, rows: Integers, sizes: Integers) -> Integers:
    """Each cluster's bundle, given a row of each. Small clusters that lie close share one."""
    bundles, pending = np.cumsum(sizes >= FEW) - 1, [np.flatnonzero(sizes < FEW)]
    numbers = itertools.count(bundles[-1] + 1)
    while pending:
        group = pending.pop()
        if sizes[group].sum() > _kernels.density.BLOCK:
            points = X[rows[group]]
            widest = np.ptp(points, axis=0).argmax()
            pending += np.array_split(group[points[:, widest].argsort()], 2)
        elif len(group):
            bundles[group] = next(numbers)
    return bundles


def _separation(
    X: Array, rows: Integers, cores: Floats, labels: Integers, context: Context
) -> Floats:
    """Each cluster's least reach to another. Bounds skip pairs, but change no value."""
    kernels, n_features, sizes = _kernels.density, X.shape[1], np.bincount(labels)
    firsts = sizes.cumsum() - sizes
    of_points = _bundles(X, rows[firsts], sizes)[labels]
    order, lengths = sort_order(of_points), np.bincount(of_points)
    bundles = _as_clusters(X, rows[order], lengths, context)
    balls = np.empty((n_features, len(lengths))), np.empty(len(lengths))
    kernels.find_balls(bundles, *balls)

    least, bounds = np.full(len(rows), np.inf), np.full(len(sizes), np.inf)
    points, spans = (cores[order], labels[order], least), equal_ranges(lengths, 2 * kernels.BLOCK)
    blas = True if n_features >= WIDE else None
    cost = (n_features / (4 if blas else 1) + _PAIR_COST) / _HOPE
    work = (spans[:, 2] - spans[:, 1]) * cost  # against one other point
    ranges = spans_of_work(lengths * work.max(), CALL)

    def separate(task: slice) -> None:
        for others in pool.while_wanted(ranges):
            ends = others.start, others.stop
            kernels.separate(bundles, points, balls, bounds, spans[task], ends, blas)
        forecast.advance(task.stop - task.start)

    with context.bar(len(spans), "steps") as show:
        forecast, tasks = Forecast(len(spans), show, _LONG), _shares(work * len(rows), context)
        (WithSerialBlas(context.n_threads) if blas else context).map(separate, tasks)
    least[order] = least.copy()  # from the order of the bundles to that of the clusters
    return np.minimum.reduceat(least, firsts)
