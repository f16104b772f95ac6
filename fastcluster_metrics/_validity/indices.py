"""The values of the internal indices, for any number of labellings of the same points."""

import sys
from collections.abc import Sequence

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool

from .centres import Centres, find_centres
from .distances import Distance
from .partition import Partition
from .points import Points
from .silhouette import silhouettes

_TILE = 2**17  # distances


def inertia(centres: Centres, partition: Partition, context: Context) -> float:
    """The scatter within clusters, in the scale that the points are read in."""
    return float(centres.squares_to_own[partition.clusters < partition.n_clusters].sum())


def calinski_harabasz(centres: Centres, partition: Partition, context: Context) -> float:
    """Calinski and Harabasz (1974). As in scikit-learn, it is 1 if no cluster has any spread."""
    n_clusters, within = partition.n_clusters, inertia(centres, partition, context)
    if not within:
        return 1.0
    return centres.scatter() * (partition.n_items - n_clusters) / (within * (n_clusters - 1))


def davies_bouldin(centres: Centres, partition: Partition, context: Context) -> float:
    """Davies and Bouldin (1979). As in scikit-learn, clusters with one mean are not compared."""
    n_clusters = partition.n_clusters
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
    return float(np.concatenate(context.map(worst_ratios, spans)).mean())


_FROM_CENTRES = {x.__name__: x for x in (calinski_harabasz, davies_bouldin, inertia)}


def index_values(
    names: Sequence[str],
    points: Points,
    distance: Distance,
    partitions: Sequence[Partition],
    context: Context,
) -> list[dict[str, float]]:
    results = [dict.fromkeys(names, 0.0) for _ in partitions]
    if from_centres := [name for name in names if name in _FROM_CENTRES]:
        with context.bar(len(partitions), "runs") as advance:
            for result, partition in zip(results, partitions, strict=True):
                centres = find_centres(points, partition, context)
                for name in from_centres:
                    result[name] = _FROM_CENTRES[name](centres, partition, context)
                if "inertia" in result:
                    result["inertia"] = result["inertia"] / points.scale / points.scale
                advance(1)
    if "silhouette" in names and partitions:
        every = silhouettes(points, distance, partitions, context)
        for result, values in zip(results, every, strict=True):
            result["silhouette"] = float(values.mean())
    return results
