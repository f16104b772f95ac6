"""Metrics that compare single clusters: by their overlaps, or under a one-to-one matching.

A precision reads the predicted side's clusters, and a recall the true side's.
"""

import numpy as np

from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._counting.cells import PRED, TRUE

from .sums import Number, Sums, larger, one_if_identical, ratio, smaller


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


def npa(sums: Sums) -> Number:
    """Normalised pivoted accuracy: acc, rescaled from the least that a best matching has."""
    most = larger(sums.n_clusters(TRUE), sums.n_clusters(PRED))
    return larger(0.0, ratio(most * acc(sums) - 1, most - 1.0, 1.0))


def share_of_true(n: Integers, a: Integers, b: Integers) -> Floats:
    return n / a


def share_of_larger(n: Integers, a: Integers, b: Integers) -> Floats:
    shares: Floats = n / np.maximum(a, b)
    return shares


def nca(sums: Sums) -> Number:
    """Normalised clustering accuracy (Gagolewski, 2025)."""
    return ratio(sums.matched(share_of_true) - 1, sums.n_clusters(TRUE) - 1, sums.identical()) * 1.0


@one_if_identical
def psi(sums: Sums) -> Number:
    """The pair sets index (Rezaei and Fränti, 2016)."""
    chance, most = sums.share_paired_by_size(), larger(sums.n_clusters(TRUE), sums.n_clusters(PRED))
    return 1.0 * ratio(larger(0, sums.matched(share_of_larger) - chance), most - chance, 1)
