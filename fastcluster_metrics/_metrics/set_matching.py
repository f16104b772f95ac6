"""Metrics that compare single clusters: by their overlaps, or under a one-to-one matching.

A precision reads the predicted side's clusters, and a recall the true side's.
"""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._table.cells import PRED, TRUE
from fastcluster_metrics._table.overlaps import Overlaps, shared

from .assignment import heaviest_matching, top_two
from .sums import UNIT, exact_sum, mean_over_items, sum_over_cells

_SCALE = 2.0**60  # The search adds up to three weights in an int64.


def purity(overlaps: Overlaps, side: int) -> float:
    own = overlaps.sides[side]
    largest = top_two(own.clusters, overlaps.counts, len(own.sizes))[:, 0]
    return (int(largest.sum()) + own.n_unlisted) / overlaps.n_items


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


def acc(overlaps: Overlaps) -> float:
    cells = heaviest_matching(overlaps, overlaps.counts)
    return (
        int(np.add.reduce(overlaps.counts.take(cells))) + overlaps.n_isolated
    ) / overlaps.n_items


def _sizes_of_cells(overlaps: Overlaps, side: int) -> Integers:
    return overlaps.sides[side].sizes.take(overlaps.sides[side].clusters)


def _best_total(overlaps: Overlaps, shares: Floats) -> int:
    """The weight of the best matching, times UNIT, for cell weights up to 1."""
    weights = np.rint(shares * _SCALE)
    cells = heaviest_matching(overlaps, weights.astype(np.int64))
    # The rounded weights give one total, whichever of several best matchings was found.
    return exact_sum(weights[cells] / _SCALE) + overlaps.n_isolated * UNIT


def nca(overlaps: Overlaps) -> float:
    """Normalised clustering accuracy (Gagolewski, 2025)."""
    n_true = overlaps.sides[TRUE].n_clusters
    if n_true == 1:
        return float(overlaps.identical)
    total = _best_total(overlaps, overlaps.counts / _sizes_of_cells(overlaps, TRUE))
    return (total - UNIT) / ((n_true - 1) * UNIT)


def psi(overlaps: Overlaps) -> float:
    """The pair sets index (Rezaei and Fränti, 2016)."""
    if overlaps.identical:
        return 1.0
    larger = np.maximum(_sizes_of_cells(overlaps, TRUE), _sizes_of_cells(overlaps, PRED))
    total = _best_total(overlaps, overlaps.counts / larger)
    fewer, more = sorted(side.n_clusters for side in overlaps.sides)
    n_listed = min(len(side.sizes) for side in overlaps.sides)
    true, pred = (np.sort(side.sizes)[::-1][:n_listed] for side in overlaps.sides)
    # Past the shorter list, the smaller cluster of each pair is an unlisted singleton.
    by_chance = int(np.minimum(true, pred).sum()) + fewer - n_listed
    n_items = overlaps.n_items
    return max(0, total * n_items - by_chance * UNIT) / ((more * n_items - by_chance) * UNIT)
