"""The internal indices."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool

from . import density
from .centres import Centres, find_centres
from .distances import Distance
from .estimate import sampled_mean
from .partition import Partition
from .points import Points
from .silhouette import silhouettes

_TILE = 2**17  # distances


class Geometry:
    """What the indices read of one labelling of the points. Each part is computed on first use."""

    def __init__(
        self,
        points: Points,
        partition: Partition,
        silhouette: Callable[[], float],
        context: Context,
    ) -> None:
        self.points, self.partition, self.context = points, partition, context
        self.mean_silhouette = silhouette

    @cached_property
    def centres(self) -> Centres:
        return find_centres(self.points, self.partition, self.context)

    @property
    def scatter_within(self) -> float:
        """The sum of squares within clusters, in the scale that the points are read in."""
        is_scored = self.partition.clusters < self.partition.n_clusters
        return float(self.centres.squares_to_own[is_scored].sum())


def geometries(
    points: Points,
    distance: Distance,
    partitions: Sequence[Partition],
    tolerance: float | None,
    context: Context,
) -> Iterator[Geometry]:
    """The silhouettes of all labellings are computed together, as they share each distance.

    With a `tolerance`, each is estimated from a sample of its own, which has a fixed seed.
    """

    @cache
    def means() -> list[float]:
        return [float(x.mean()) for x in silhouettes(points, distance, partitions, context)]

    def mean(place: int) -> float:
        if tolerance is None:
            return means()[place]
        rng = np.random.default_rng(0)
        return sampled_mean(points, distance, partitions[place], tolerance, rng, context).value

    for place, partition in enumerate(partitions):
        yield Geometry(points, partition, partial(mean, place), context)


def silhouette(run: Geometry) -> float:
    """Rousseeuw (1987)."""
    return run.mean_silhouette()


def dbcv(run: Geometry) -> float:
    return density.dbcv(run.points, run.partition, run.context)


def inertia(run: Geometry) -> float:
    return run.scatter_within / run.points.scale / run.points.scale


def calinski_harabasz(run: Geometry) -> float:
    """Calinski and Harabasz (1974). As in scikit-learn, it is 1 if no cluster has any spread."""
    n_items, n_clusters = run.partition.n_items, run.partition.n_clusters
    if not (within := run.scatter_within):
        return 1.0
    return run.centres.scatter() * (n_items - n_clusters) / (within * (n_clusters - 1))


def davies_bouldin(run: Geometry) -> float:
    """Davies and Bouldin (1979). As in scikit-learn, clusters with one mean are not compared."""
    centres, partition, n_clusters = run.centres, run.partition, run.partition.n_clusters
    totals = np.bincount(partition.clusters, np.sqrt(centres.squares_to_own))
    spreads = totals[:n_clusters] / partition.sizes

    rounding = 8 * sys.float_info.epsilon * partition.sizes.max() ** 0.5

    def worst_ratios(span: slice) -> Floats:
        distances = np.sqrt(centres.squares_from_centres(span))
        both = spreads[:, None] + spreads[span]
        # Means that are equal still differ by the rounding of their sums.
        distances[distances <= rounding * both] = np.inf
        ratios: Floats = (both / distances).max(axis=0)
        return ratios

    spans = pool.spans(n_clusters, max(8, _TILE // n_clusters))
    return float(np.concatenate(run.context.map(worst_ratios, spans)).mean())
