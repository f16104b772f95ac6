"""Metrics that pair each cluster with at most one on the other side."""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._table.overlaps import PRED, TRUE, Overlaps

from .assignment import heaviest_matching
from .sums import UNIT, exact_sum

_SCALE = 2.0**60  # The search adds up to three weights in an int64.


def acc(overlaps: Overlaps) -> float:
    cells = heaviest_matching(overlaps, overlaps.counts)
    return (int(overlaps.counts[cells].sum()) + overlaps.n_isolated) / overlaps.n_items


def _sizes_of_cells(overlaps: Overlaps, side: int) -> Integers:
    clusters, sizes, _ = overlaps.sides[side]
    return sizes.take(clusters)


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
