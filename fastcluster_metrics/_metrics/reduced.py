"""Reduced mutual information (Jerdee, Kirkley and Newman).

It is what knowing the prediction saves in a code for the true labels. The factorials of the
definition cancel, and two code lengths remain.
"""

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._table.scored import ScoredTable, Side

from .chance import Histogram
from .exact import size_histogram
from .sums import one_if_identical
from .table_sums import TableSums

_N_GRID_POINTS = 25


@one_if_identical
def reduced_nmi(sums: TableSums) -> float:
    true, n_labels, n_items = sums.histogram(TRUE), sums.n_clusters(TRUE), sums.n_items()
    if n_labels in (1, n_items):
        return 0.0
    unaided = _code_length((np.array([n_items]), np.array([1])), true, n_labels)
    given_pred = _code_length(sums.histogram(PRED), _count_histogram(sums.scored), n_labels)
    return min(1.0, (unaided - given_pred) / (unaided - _code_length(true, true, n_labels)))


def _count_histogram(scored: ScoredTable) -> Histogram:
    """The cells are the clusters of the two sides' common refinement."""
    n_repeats = 0 if scored.repeats is None else int((scored.repeats - 1).sum())
    return size_histogram(Side(np.empty(0, np.int32), scored.counts, scored.n_isolated + n_repeats))


def _code_length(sizes: Histogram, counts: Histogram, n_labels: int) -> float:
    """The largest size is set beside the largest count, and so on down, since those cancel."""
    both = [(np.append(own[::-1], 0), times[::-1].cumsum()) for own, times in (sizes, counts)]
    ends = np.union1d(both[0][1], both[1][1])
    beside = [own.take(own_ends.searchsorted(ends)) for own, own_ends in both]
    terms = beside[0], beside[1], np.diff(ends, prepend=0)
    return _kernels.urn.shortest_length(terms, n_labels, np.empty(_N_GRID_POINTS))
