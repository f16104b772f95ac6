"""The exact silhouette (Rousseeuw, 1987), by the cheapest way that the distance allows."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastcluster_metrics._arrays import Floats, Indexes
from fastcluster_metrics._progress import progress_bar

from .distances import Distance
from .linear import ByCentres, by_sweeps
from .pace import Pace
from .partition import Partition
from .points import Points
from .quadratic import ByPanels, ByRows, scored_points

BY_CENTRES = "cosine", "sqeuclidean"


def is_quadratic(points: Points, distance: Distance, partitions: Sequence[Partition]) -> bool:
    if distance.name == "manhattan" and points.is_sparse:
        # A sweep visits every zero, which in a wide matrix costs more than all pairs do.
        steps = sum(40 + partition.n_clusters for partition in partitions)
        return bool(points.n_features * steps > 8 * points.matrix.nnz)
    if distance.name == "euclidean":
        return bool(points.n_features > 1)
    return distance.name in ("precomputed", "other")


def all_pairs(
    points: Points, distance: Distance, partitions: Sequence[Partition], n_threads: int
) -> ByPanels | ByRows:
    if distance.name != "precomputed":  # Those are checked in their sums, which saves a pass.
        points.check(n_threads)
    if distance.name == "euclidean" and not points.is_sparse:
        return ByPanels(points, partitions, n_threads)
    return ByRows(points, distance, partitions, n_threads)


def widths(means: Floats, partition: Partition, clusters: Indexes) -> Floats:
    """The silhouettes of the points that were not dropped. A singleton's is 0, and so is 0/0."""
    kept = clusters < partition.n_clusters
    own, nearest = means[:, kept]
    larger = np.maximum(own, nearest)
    defined = (partition.sizes[clusters[kept]] > 1) & (larger > 0)
    values: Floats = np.divide(nearest - own, larger, out=np.zeros(len(own)), where=defined)
    return values


def silhouettes(
    points: Points,
    distance: Distance,
    partitions: Sequence[Partition],
    n_threads: int,
    progress: bool = False,
) -> Iterator[Floats]:
    """For each labelling, the silhouette of every point that it has not dropped."""
    if is_quadratic(points, distance, partitions):
        queries = scored_points(partitions)
        pairs = all_pairs(points, distance, partitions, n_threads)
        n_pairs = len(queries) * (len(queries) if isinstance(pairs, ByPanels) else points.n_points)
        with progress_bar(progress, n_pairs, "pairs") as show:
            every = pairs.means(queries, Pace(n_pairs, show).advance)
        for partition, means in zip(partitions, every, strict=True):
            yield widths(means, partition, partition.clusters[queries])
        return
    by_centres = distance.name in BY_CENTRES
    n_steps = points.n_points * sum(partition.n_clusters for partition in partitions)
    n_steps *= 1 if by_centres else points.n_features
    with progress_bar(progress, n_steps, "steps") as show:
        advance = Pace(n_steps, show).advance
        for partition in partitions:
            if by_centres:
                centres = ByCentres(points, partition, distance.name == "cosine", n_threads)
                (means,) = centres.means(np.arange(points.n_points), advance)
            else:
                means = by_sweeps(points, partition, n_threads, advance)
            yield widths(means, partition, partition.clusters)
