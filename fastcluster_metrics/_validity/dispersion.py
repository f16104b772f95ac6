"""The indices that compare the spread within clusters to the distances between their means."""

import sys

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._kernels import pool

from .centres import Centres
from .partition import Partition

_TILE = 2**17  # distances


def calinski_harabasz(centres: Centres, partition: Partition, n_threads: int) -> float:
    """Calinski and Harabasz (1974). As in scikit-learn, it is 1 if no cluster has any spread."""
    n_clusters = partition.n_clusters
    within = float(centres.squares_to_own[partition.clusters < n_clusters].sum())
    if not within:
        return 1.0
    return centres.scatter() * (partition.n_items - n_clusters) / (within * (n_clusters - 1))


def davies_bouldin(centres: Centres, partition: Partition, n_threads: int) -> float:
    """Davies and Bouldin (1979). As in scikit-learn, clusters with one mean are not compared."""
    n_clusters = partition.n_clusters
    totals = np.bincount(partition.clusters, np.sqrt(centres.squares_to_own))
    spreads = totals[:n_clusters] / partition.sizes

    rounding = 8 * sys.float_info.epsilon * partition.sizes.max() ** 0.5

    def worst_ratios(span: slice) -> Floats:
        distances, both = (
            np.sqrt(centres.squares_from_centres(span)),
            spreads[:, None] + spreads[span],
        )
        # Means that are equal still differ by the rounding of their sums.
        distances[distances <= rounding * both] = np.inf
        ratios: Floats = (both / distances).max(axis=0)
        return ratios

    spans = pool.spans(n_clusters, max(8, _TILE // n_clusters))
    return float(np.concatenate(pool.run(worst_ratios, spans, n_threads)).mean())
