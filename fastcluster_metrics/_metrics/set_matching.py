"""Metrics that compare single clusters: by their overlaps, or under a one-to-one matching.

A precision reads the predicted side's clusters, and a recall the true side's.
"""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._table.cells import PRED, TRUE
from fastcluster_metrics._table.overlaps import Overlaps

from .assignment import heaviest_matching
from .exact import UNIT, exact_sum
from .sums import Number, Sums, smaller

_SCALE = 2.0**60  # The search adds up to three weights in an int64.


def n_clusters(sums: Sums, side: int) -> Number:
    return 1.0 * sums.n_clusters(side)


def purity(sums: Sums, side: int) -> Number:
    return sums.n_in_largest(side) / sums.n_items()


def bcubed(sums: Sums, side: int) -> Number:
    """Bagga and Baldwin (1998): the share of an item's cluster that is rightly with it."""
    return smaller(1.0, sums.mean_share(side))


def bcubed_f1(sums: Sums) -> Number:
    precision, recall = bcubed(sums, PRED), bcubed(sums, TRUE)
    return 2 * precision * recall / (precision + recall)


def element_centric(sums: Sums) -> Number:
    """Gates, Wood, Hetrick and Ahn (2019), in its closed form for partitions."""
    return smaller(1.0, sums.mean_share_of_larger())


def recovered(sums: Sums, side: int) -> Number:
    return sums.n_recovered() / sums.n_clusters(side)


def cluster_f1(sums: Sums) -> Number:
    return 2 * sums.n_recovered() / (sums.n_clusters(TRUE) + n_clusters(sums, PRED))


def acc(sums: Sums) -> Number:
    return sums.n_matched() / sums.n_items()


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
