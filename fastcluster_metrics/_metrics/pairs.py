"""Metrics that count pairs of items. Python's integers keep their products exact."""

import math

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._table.overlaps import Overlaps, shared


def _pairs_within(sizes: Integers) -> int:
    distinct, times = np.unique(sizes, return_counts=True)
    return sum(k * math.comb(n, 2) for n, k in zip(distinct.tolist(), times.tolist(), strict=True))


@shared
def count_pairs(overlaps: Overlaps) -> tuple[int, int, int, int]:
    """The pairs in all, and those that share a cluster on both sides, in the truth and in pred."""
    n_items, (true, pred) = overlaps.n_items, overlaps.sides
    sizes = overlaps.counts, true.sizes, pred.sizes
    fits = n_items < 3 * 10**9  # The sum of squares fits an int64.
    in_both, in_true, in_pred = (
        _kernels.sums.pairs_within(*sizes) if fits else map(_pairs_within, sizes)
    )
    return n_items * (n_items - 1) // 2, in_both, in_true, in_pred


def _share(part: int, whole: int) -> float:
    """With nothing to judge, nothing is wrong."""
    return part / whole if whole else 1.0


def rand(overlaps: Overlaps) -> float:
    total, both, true, pred = count_pairs(overlaps)
    return _share(total - true - pred + 2 * both, total)


def ari(overlaps: Overlaps) -> float:
    """Hubert and Arabie (1985), multiplied through by twice the number of pairs."""
    total, both, true, pred = count_pairs(overlaps)
    return _share(2 * (total * both - true * pred), total * (true + pred) - 2 * true * pred)


def fowlkes_mallows(overlaps: Overlaps) -> float:
    _, both, true, pred = count_pairs(overlaps)
    return math.sqrt(both**2 / (true * pred)) if both else 0.0


def precision(overlaps: Overlaps) -> float:
    _, both, _, pred = count_pairs(overlaps)
    return _share(both, pred)


def recall(overlaps: Overlaps) -> float:
    _, both, true, _ = count_pairs(overlaps)
    return _share(both, true)


def f1(overlaps: Overlaps) -> float:
    _, both, true, pred = count_pairs(overlaps)
    return _share(2 * both, true + pred)


def jaccard(overlaps: Overlaps) -> float:
    _, both, true, pred = count_pairs(overlaps)
    return _share(both, true + pred - both)


def correlation(overlaps: Overlaps) -> float:
    total, both, true, pred = count_pairs(overlaps)
    covariance = total * both - true * pred
    variances = true * pred * (total - true) * (total - pred)
    if not variances:
        return float(overlaps.identical)
    return math.copysign(math.sqrt(covariance**2 / variances), covariance)
