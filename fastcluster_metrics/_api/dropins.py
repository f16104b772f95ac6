"""scikit-learn's clustering scores, under their own names and signatures."""

import math
from numbers import Real
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.pairing import pair_by_position, warn_if_fractional
from fastcluster_metrics._metrics import chance, information, matching, pairs
from fastcluster_metrics._metrics.conventions import AverageMethod, Conventions
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.counts import tally_of_counts
from fastcluster_metrics._table.overlaps import PRED, TRUE, Overlaps
from fastcluster_metrics._table.tally import Tally, in_label_order

_NAMES = "labels_true", "labels_pred"


def _count(labels_true: Any, labels_pred: Any, n_threads: int) -> Tally:
    paired = pair_by_position(labels_true, labels_pred, None, _NAMES, n_threads, flat=True)
    warn_if_fractional(paired.fractional, _NAMES)
    cells, true, pred = tally = count(paired, n_threads)
    if true.has_nulls or pred.has_nulls:
        sides = zip(_NAMES, (true, pred), (cells.row_sizes, cells.column_sizes), strict=True)
        found = [f"{sizes[0]:,} in {name}" for name, axis, sizes in sides if axis.has_nulls]
        raise ArgumentError(
            f"Some labels are null (None, NaN or masked): {' and '.join(found)}. Remove those "
            "items, or use evaluate with unassigned='drop', 'singletons' or 'cluster'."
        )
    return tally


def _overlaps(labels_true: Any, labels_pred: Any) -> Overlaps:
    n_threads = pool.thread_count(None)
    return Overlaps.of(_count(labels_true, labels_pred, n_threads).cells, n_threads)


def _overlaps_of_counts(contingency: Any) -> Overlaps:
    if isinstance(contingency, Contingency):
        raise ArgumentError("contingency must be a matrix. Score a Contingency with evaluate.")
    n_threads = pool.thread_count(None)
    return Overlaps.of(tally_of_counts(contingency, "contingency", n_threads).cells, n_threads)


def _non_negative(argument: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ArgumentError(f"{argument} must be a finite number, 0 or above, not {value!r}.")
    return float(value)


def rand_score(labels_true: Any, labels_pred: Any) -> float:
    """The share of pairs of items that both labellings join, or both separate. From 0 to 1.

    >>> rand_score([0, 0, 1, 1], [0, 0, 0, 1])
    0.5
    """
    return pairs.rand(_overlaps(labels_true, labels_pred))


def adjusted_rand_score(labels_true: Any, labels_pred: Any) -> float:
    """The Rand index corrected for chance: 1 if identical, near 0 if random, at least -0.5.

    >>> adjusted_rand_score([0, 0, 0, 1, 1, 1], [4, 4, 7, 8, 8, 9])
    0.375
    """
    return pairs.ari(_overlaps(labels_true, labels_pred))


def fowlkes_mallows_score(labels_true: Any, labels_pred: Any) -> float:
    """The geometric mean of the precision and the recall of pairs. From 0 to 1.

    >>> fowlkes_mallows_score([0, 0, 0, 0, 0], [0, 0, 1, 1, 1]) == 0.4**0.5
    True
    """
    return pairs.fowlkes_mallows(_overlaps(labels_true, labels_pred))


def pair_confusion_matrix(labels_true: Any, labels_pred: Any) -> Integers:
    """Ordered pairs of items, by whether the truth (row 1) and the prediction (column 1) join them.

    >>> pair_confusion_matrix([0, 0, 1], [0, 0, 0]).tolist()
    [[0, 4], [0, 2]]
    """
    total, both, true, pred = pairs.count_pairs(_overlaps(labels_true, labels_pred))
    unordered = [[total - true - pred + both, pred - both], [true - both, both]]
    # Past three billion items, only Python's integers hold the counts.
    ordered = [[2 * n_pairs for n_pairs in row] for row in unordered]
    return np.array(ordered, dtype=np.int64 if total < 2**62 else object)


def mutual_info_score(labels_true: Any, labels_pred: Any, *, contingency: Any = None) -> float:
    """The mutual information in nats, from 0 up. A `contingency` matrix replaces the labels.

    >>> round(mutual_info_score([0, 0, 1, 1], [1, 1, 0, 0]), 6)
    0.693147
    """
    if contingency is not None:
        overlaps = _overlaps_of_counts(contingency)
        return information.mi(overlaps) if overlaps.n_items else 0.0
    overlaps = _overlaps(labels_true, labels_pred)
    if not overlaps.n_items:
        raise ValueError("labels_true and labels_pred are empty. Pass at least one item.")
    return information.mi(overlaps)


def expected_mutual_information(contingency: Any, n_samples: int) -> float:
    """The mean mutual information, in nats, over all labellings with a matrix's cluster sizes.

    >>> round(expected_mutual_information([[3, 1], [2, 4]], 10), 6)
    0.061231
    """
    overlaps = _overlaps_of_counts(contingency)
    if n_samples != overlaps.n_items:
        raise ValueError(
            f"n_samples is {n_samples!r}, but contingency counts {overlaps.n_items} items. "
            "Pass the matrix's total."
        )
    return chance.emi(overlaps) if overlaps.n_items else 0.0


def normalized_mutual_info_score(
    labels_true: Any, labels_pred: Any, *, average_method: AverageMethod = "arithmetic"
) -> float:
    """The mutual information over the average of the two entropies. From 0 to 1.

    >>> round(normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 6)
    0.8
    """
    method = Conventions.of(average_method).average_method
    return information.nmi(_overlaps(labels_true, labels_pred), method)


def adjusted_mutual_info_score(
    labels_true: Any, labels_pred: Any, *, average_method: AverageMethod = "arithmetic"
) -> float:
    """The mutual information corrected for chance: 1 if identical, near 0 if random.

    >>> round(adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 6)
    0.571429
    """
    method = Conventions.of(average_method).average_method
    return chance.ami(_overlaps(labels_true, labels_pred), method)


def homogeneity_score(labels_true: Any, labels_pred: Any) -> float:
    """From 0 to 1, which means that no predicted cluster mixes true ones.

    >>> homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    return information.explained(_overlaps(labels_true, labels_pred), TRUE)


def completeness_score(labels_true: Any, labels_pred: Any) -> float:
    """From 0 to 1, which means that no true cluster is split.

    >>> completeness_score([0, 0, 1, 2], [0, 0, 1, 1])
    1.0
    """
    return information.explained(_overlaps(labels_true, labels_pred), PRED)


def v_measure_score(labels_true: Any, labels_pred: Any, *, beta: float = 1.0) -> float:
    """The harmonic mean of homogeneity and completeness, the latter weighted by `beta`. 0 to 1.

    >>> round(v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 6)
    0.8
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta)[2]


def homogeneity_completeness_v_measure(
    labels_true: Any, labels_pred: Any, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """The three scores from one count.

    >>> homogeneity_completeness_v_measure([0, 0, 1, 1], [0, 0, 0, 0])
    (0.0, 1.0, 0.0)
    """
    beta = _non_negative("beta", beta)
    overlaps = _overlaps(labels_true, labels_pred)
    return (
        information.explained(overlaps, TRUE),
        information.explained(overlaps, PRED),
        information.v_measure(overlaps, beta),
    )


def clustering_accuracy(labels_true: Any, labels_pred: Any) -> float:
    """The share of items that are right under the best one-to-one matching of clusters. 0 to 1.

    >>> clustering_accuracy([0, 0, 1, 1], ["b", "b", "b", "a"])
    0.75
    """
    overlaps = _overlaps(labels_true, labels_pred)
    return matching.acc(overlaps) if overlaps.n_items else 1.0


def contingency_matrix(
    labels_true: Any,
    labels_pred: Any,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: Any = np.int64,
) -> Any:
    """The counts, true clusters in rows: an array plus any `eps`, or a CSR matrix if `sparse`.

    >>> contingency_matrix(["a", "a", "b"], [7, 9, 9]).tolist()
    [[1, 1], [0, 1]]
    """
    if not isinstance(sparse, bool | np.bool_):
        raise ArgumentError(f"sparse must be True or False, not {sparse!r}.")
    if eps is not None:
        _non_negative("eps", eps)
        if sparse:
            raise ValueError("eps would fill every cell of a sparse matrix. Pass sparse=False.")
    n_threads = pool.thread_count(None)
    tally = in_label_order(_count(labels_true, labels_pred, n_threads), n_threads)
    if np.issubdtype(dtype, np.integer) and tally.cells.counts.max(initial=0) > np.iinfo(dtype).max:
        raise ValueError(
            f"dtype {np.dtype(dtype)} cannot hold the count {tally.cells.counts.max():,}. "
            "Choose a wider one."
        )
    table = Contingency._of(tally)
    if sparse:
        from scipy.sparse import csr_matrix

        return csr_matrix(table.to_sparse(), dtype=dtype)
    matrix: Array = table.to_dense().astype(dtype, copy=False)
    return matrix if eps is None else matrix + eps
