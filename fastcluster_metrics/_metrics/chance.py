"""The information that random labellings with the same cluster sizes share, and AMI."""

import math
from itertools import pairwise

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
_MOST_TRUTHS, _MOST_TERMS = 8, 2**20  # What many runs remember stays under 64 MB.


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


def pair_terms(
    true_sizes: Integers, pred_sizes: Integers, n_items: int, context: Context
) -> Floats:
    """N times what one true and one predicted cluster add to the expected MI, for all sizes."""
    terms = np.empty((len(true_sizes), len(pred_sizes)))
    context.map(
        lambda rows: _kernels.emi.mean_deviances(
            true_sizes[rows], pred_sizes, n_items, terms[rows]
        ),
        pool.spans(len(true_sizes), 1 + _PAIRS_PER_TASK // len(pred_sizes)),
    )
    return terms


def _remembered_terms(true_sizes: Integers, pred_sizes: Integers, overlaps: Overlaps) -> Floats:
    """`pair_terms`, with the columns that earlier runs against the same truth have computed."""
    n_items, context = overlaps.n_items, overlaps.context
    if (memo := context.memo) is None:
        return pair_terms(true_sizes, pred_sizes, n_items, context)
    key = n_items, true_sizes.tobytes()
    if key not in memo and len(memo) >= _MOST_TRUTHS:
        memo.clear()
    known, wanted = memo.setdefault(key, {}), pred_sizes.tolist()
    columns = list(map(known.get, wanted))
    if missing := [place for place, column in enumerate(columns) if column is None]:
        terms = pair_terms(true_sizes, pred_sizes[missing], n_items, context)
        for place, column in zip(missing, terms.T, strict=True):
            columns[place] = column.tobytes()  # Bytes are the fastest to join.
        if len(known) * (len(true_sizes) + 16) < _MOST_TERMS:
            known.update(zip(wanted, columns, strict=True))
    return np.frombuffer(b"".join(columns)).reshape(len(wanted), -1).T.copy()


@shared
def chance(overlaps: Overlaps) -> tuple[float, tuple[float, float]]:
    """The expected MI, and the expected conditional entropy of each side."""
    n_items = overlaps.n_items
    histograms = size_histogram(overlaps, TRUE), size_histogram(overlaps, PRED)
    true_sizes, true_weights = condense(*histograms[TRUE], n_items)
    pred_sizes, pred_weights = condense(*histograms[PRED], n_items)
    terms = _remembered_terms(true_sizes, pred_sizes, overlaps)
    terms *= true_weights[:, None] * pred_weights
    expected_mi = float(np.add.reduce(terms, None)) / n_items

    def left_in(side: int) -> float:
        # A singleton on the other side leaves no entropy. Keeping singletons out of both terms
        # avoids the cancellation in entropy - expected_mi.
        sizes, times = histograms[1 - side]
        if sizes[0] > 1:
            return entropy(overlaps, side) - expected_mi
        grouped = terms[:, 1:] if side == TRUE else terms[1:]
        n_grouped = n_items - int(times[0])
        return (entropy(overlaps, side) * n_grouped - float(grouped.sum())) / n_items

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
