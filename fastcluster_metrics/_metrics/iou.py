"""Metrics that weigh a cell by the intersection over the union of its two clusters."""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._counting.cells import TRUE

from .exact import UNIT, exact_sum
from .sums import Number, Sums
from .table_sums import TableSums


def iou(n: Integers, a: Integers, b: Integers) -> Floats:
    return n / (a + (b - n))


def matched_iou(sums: Sums) -> Number:
    return 1.0 * (sums.matched(iou) / sums.n_clusters(TRUE))


def best_iou(sums: TableSums) -> float:
    scored = sums.scored
    a, b = (side.sizes.take(side.clusters) for side in scored.sides)
    shares, true = iou(scored.counts, a, b), scored.sides[TRUE]
    if scored.repeats is not None:  # A true singleton stands for as many as its cell does.
        shares *= np.where(a == 1, scored.repeats, 1)
    best = np.zeros(len(true.sizes))
    np.maximum.at(best, true.clusters, shares)
    return (exact_sum(best) + scored.n_isolated * UNIT) / (true.n_clusters * UNIT)
