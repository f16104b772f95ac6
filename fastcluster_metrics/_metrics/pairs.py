"""Metrics that count pairs of items.

They are written in the four counts of the pair confusion matrix. No subtraction then loses digits
that matter, so floats serve for many tables. For one, Python's integers keep the products exact.
"""

from .sums import Number, Sums, choose, larger, one_if_identical, ratio, root, smaller, unbounded


def rand(sums: Sums) -> Number:
    both, split, merged, neither = sums.pairs()
    return ratio(both + neither, both + split + merged + neither, 1.0)


def ari(sums: Sums) -> Number:
    """Hubert and Arabie (1985), multiplied through by twice the number of pairs."""
    both, split, merged, neither = sums.pairs()
    spread = (both + split) * (split + neither) + (both + merged) * (merged + neither)
    return ratio(2 * (both * neither - split * merged), spread, 1.0)


def fowlkes_mallows(sums: Sums) -> Number:
    both, split, merged, _ = sums.pairs()
    return root(ratio(both**2, (both + split) * (both + merged), 0.0))


@one_if_identical
def adjusted_fowlkes_mallows(sums: Sums) -> Number:
    """(S - PQ/M)/(sqrt(PQ) - PQ/M), multiplied through by M + sqrt(PQ) so that nothing cancels."""
    both, split, merged, neither = sums.pairs()
    total, mean = both + split + merged + neither, root((both + split) * (both + merged))
    spread = total * (split + neither) + (both + merged) * (merged + neither)
    value = ratio((both * neither - split * merged) * (total + mean), mean * spread, 0.0)
    return larger(-1.0, smaller(1.0, value))


def precision(sums: Sums) -> Number:
    """With nothing to judge, nothing is wrong."""
    both, _, merged, _ = sums.pairs()
    return ratio(both, both + merged, 1.0)


def recall(sums: Sums) -> Number:
    both, split, _, _ = sums.pairs()
    return ratio(both, both + split, 1.0)


def f1(sums: Sums) -> Number:
    both, split, merged, _ = sums.pairs()
    return ratio(2 * both, 2 * both + split + merged, 1.0)


def adapted_rand_error(sums: Sums) -> Number:
    """1 - f1, without the subtraction."""
    both, split, merged, _ = sums.pairs()
    return ratio(split + merged, 2 * both + split + merged, 0.0)


def jaccard(sums: Sums) -> Number:
    both, split, merged, _ = sums.pairs()
    return ratio(both, both + split + merged, 1.0)


def correlation(sums: Sums) -> Number:
    both, split, merged, neither = map(unbounded, sums.pairs())
    covariance = both * neither - split * merged
    variances = ((both + split) * (merged + neither)) * ((both + merged) * (split + neither))
    size = root(ratio(covariance**2, variances, 1.0 * sums.identical()))
    return choose(covariance < 0, -size, size)
