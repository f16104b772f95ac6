"""Metrics that count pairs of items. Python's integers keep their products exact."""

import math
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._table.overlaps import Overlaps, shared


class Pairs(NamedTuple):
    """The number of pairs in all, and of those that share a cluster."""

    total: int
    both: int
    true: int
    pred: int


def _pairs_within(sizes: Integers, n_items: int) -> int:
    if n_items < 3 * 10**9:  # The sum of squares fits an int64.
        return _kernels.sums.pairs_within(sizes)
    distinct, times = np.unique(sizes, return_counts=True)
    return sum(k * math.comb(n, 2) for n, k in zip(distinct.tolist(), times.tolist(), strict=True))


@shared
def count_pairs(overlaps: Overlaps) -> Pairs:
    n_items, (true, pred) = overlaps.n_items, overlaps.sides
    return Pairs(
        math.comb(n_items, 2),
        _pairs_within(overlaps.counts, n_items),
        _pairs_within(true.sizes, n_items),
        _pairs_within(pred.sizes, n_items),
    )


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
    pairs = count_pairs(overlaps)
    return _share(pairs.both, pairs.pred)


def recall(overlaps: Overlaps) -> float:
    pairs = count_pairs(overlaps)
    return _share(pairs.both, pairs.true)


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
