"""Metrics of how far single clusters overlap. A precision reads the predicted side's clusters."""

import numpy as np

from fastcluster_metrics._table.overlaps import PRED, TRUE, Overlaps, shared

from .assignment import top_two
from .sums import UNIT, mean_over_items, sum_over_cells


def purity(overlaps: Overlaps, side: int) -> float:
    clusters, sizes, n_unlisted = overlaps.sides[side]
    largest = top_two(clusters, overlaps.counts, len(sizes))[:, 0]
    return (int(largest.sum()) + n_unlisted) / overlaps.n_items


@shared
def bcubed(overlaps: Overlaps, side: int) -> float:
    """Bagga and Baldwin (1998): the share of an item's cluster that is rightly with it."""
    return min(1.0, mean_over_items(overlaps, lambda n, size: n * (n / size), side))


def bcubed_f1(overlaps: Overlaps) -> float:
    precision, recall = bcubed(overlaps, PRED), bcubed(overlaps, TRUE)
    return 2 * precision * recall / (precision + recall)


def element_centric(overlaps: Overlaps) -> float:
    """Gates, Wood, Hetrick and Ahn (2019), in its closed form for partitions."""
    mean = mean_over_items(overlaps, lambda n, a, b: n * (n / np.maximum(a, b)), TRUE, PRED)
    return min(1.0, mean)


@shared
def _n_recovered(overlaps: Overlaps) -> int:
    """The number of clusters that are the same on both sides."""
    return sum_over_cells(overlaps, lambda n, a, b: ((n == a) & (n == b)) * 1.0, TRUE, PRED) // UNIT


def recovered(overlaps: Overlaps, side: int) -> float:
    return _n_recovered(overlaps) / overlaps.sides[side].n_clusters


def cluster_f1(overlaps: Overlaps) -> float:
    return 2 * _n_recovered(overlaps) / sum(side.n_clusters for side in overlaps.sides)
