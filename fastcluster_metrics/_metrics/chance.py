"""The information that random labellings with the same cluster sizes share, and AMI."""

import math
from collections.abc import Sequence
from itertools import pairwise
from operator import mul

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._table.cells import PRED, TRUE
from fastcluster_metrics._table.overlaps import Overlaps, shared

from .information import AverageMethod, average, conditional_entropy, entropy
from .sums import size_histogram

N_NODES, N_OCTAVES = 40, 5  # With 36 nodes the error would reach 2e-14.
_SMALLEST_CONDENSED = 2**7
_PAIRS_PER_TASK = 2**11
_MOST_TRUTHS, _MOST_SIZES = 8, 2**15  # What many runs remember stays under 64 MB.


def _interpolate(sizes: Integers, times: Integers) -> tuple[Integers, Floats]:
    """Nodes and weights that sum any smooth function as the sizes and their numbers do."""
    nodes, weights = np.empty(N_NODES, np.int64), np.zeros(N_NODES)
    _kernels.emi.place_nodes(sizes[0], sizes[-1], nodes)
    _kernels.emi.lagrange_weights(sizes, times, nodes, weights)
    return nodes, weights


def condense(sizes: Integers, times: Integers, n_items: int) -> tuple[Integers, Floats]:
    """Replace the sizes in each crowded range by a few nodes, as their terms vary smoothly."""
    if len(sizes) <= N_NODES:
        return sizes, times.astype(np.float64)
    # Near N a term has a singularity, as it has at 0, so the few sizes above N/8 stay.
    limits = [_SMALLEST_CONDENSED]
    while limits[-1] < n_items // 8:
        limits.append(min(limits[-1] << N_OCTAVES, n_items // 8))
    groups: list[tuple[Integers, Integers | Floats]] = []
    done = 0
    for start, stop in pairwise(sizes.searchsorted(limits).tolist()):
        if stop - start > N_NODES:
            groups.append((sizes[done:start], times[done:start]))
            groups.append(_interpolate(sizes[start:stop], times[start:stop]))
            done = stop
    groups.append((sizes[done:], times[done:]))
    nodes, weights = zip(*groups, strict=True)
    return np.concatenate(nodes), np.concatenate(weights, dtype=np.float64)


def pair_terms(sizes: Integers, other_sizes: Integers, n_items: int, context: Context) -> Floats:
    """N times what a cluster and one on the other side add to the expected MI, for all sizes."""
    terms = np.empty((len(sizes), len(other_sizes)))
    context.map(
        lambda rows: _kernels.emi.mean_deviances(sizes[rows], other_sizes, n_items, terms[rows]),
        pool.spans(len(sizes), 1 + _PAIRS_PER_TASK // len(other_sizes)),
    )
    return terms


def _sums_over_truth(
    truth: tuple[Integers, Floats], pred_sizes: Integers, overlaps: Overlaps
) -> Sequence[Sequence[float]]:
    """Each predicted size's terms, summed over all true sizes, and over all but the smallest."""
    terms = pair_terms(pred_sizes, truth[0], overlaps.n_items, overlaps.context) * truth[1]
    return np.add.reduce(terms, 1).tolist(), np.add.reduce(terms[:, 1:], 1).tolist()


def _remembered_sums(
    truth: tuple[Integers, Floats], pred_sizes: Integers, overlaps: Overlaps
) -> Sequence[Sequence[float]]:
    """`_sums_over_truth`, with those that earlier runs against the same truth have computed."""
    if (memo := overlaps.context.memo) is None:
        return _sums_over_truth(truth, pred_sizes, overlaps)
    key = overlaps.n_items, truth[0].tobytes(), truth[1].tobytes()
    if key not in memo and len(memo) >= _MOST_TRUTHS:
        memo.clear()
    known, wanted = memo.setdefault(key, {}), pred_sizes.tolist()
    sums = list(map(known.get, wanted))
    if None in sums:
        missing = [place for place, found in enumerate(sums) if found is None]
        computed = _sums_over_truth(truth, pred_sizes[missing], overlaps)
        for place, whole, rest in zip(missing, *computed, strict=True):
            sums[place] = whole, rest
        if len(known) < _MOST_SIZES:
            known.update(zip(wanted, sums, strict=True))
    return list(zip(*sums, strict=True))


@shared
def chance(overlaps: Overlaps) -> tuple[float, tuple[float, float]]:
    """The expected MI, and the expected conditional entropy of each side."""
    n_items = overlaps.n_items
    histograms = size_histogram(overlaps, TRUE), size_histogram(overlaps, PRED)
    pred_sizes, pred_weights = condense(*histograms[PRED], n_items)
    whole, rest = _remembered_sums(condense(*histograms[TRUE], n_items), pred_sizes, overlaps)
    weights = pred_weights.tolist()
    expected_mi = math.fsum(map(mul, weights, whole)) / n_items

    def left_in(side: int) -> float:
        # A singleton on the other side leaves no entropy. Keeping singletons out of both terms
        # avoids the cancellation in entropy - expected_mi.
        sizes, times = histograms[1 - side]
        if sizes[0] > 1:
            return entropy(overlaps, side) - expected_mi
        grouped = map(mul, weights[1:], whole[1:]) if side == TRUE else map(mul, weights, rest)
        n_grouped = n_items - int(times[0])
        return (entropy(overlaps, side) * n_grouped - math.fsum(grouped)) / n_items

    return expected_mi, (left_in(TRUE), left_in(PRED))


def emi(overlaps: Overlaps) -> float:
    return chance(overlaps)[0]


def ami(overlaps: Overlaps, method: AverageMethod) -> float:
    """(MI - EMI) / (average entropy - EMI), each difference taken between conditional entropies."""
    if overlaps.identical:
        return 1.0
    expected_mi, expected = chance(overlaps)
    side = TRUE if expected[TRUE] <= expected[PRED] else PRED
    if expected[side] == 0:  # One cluster, or only singletons: every relabelling scores the same.
        return 0.0
    if method == "geometric":
        root = math.sqrt(entropy(overlaps, TRUE) * entropy(overlaps, PRED))
        denominator = (math.prod(expected) + expected_mi * sum(expected)) / (root + expected_mi)
    else:
        denominator = average(*expected, method)
    return min(1.0, (expected[side] - conditional_entropy(overlaps, side)) / denominator)
