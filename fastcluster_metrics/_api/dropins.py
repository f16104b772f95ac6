"""scikit-learn's clustering scores, under their own names and signatures."""

import math
import sys
from numbers import Real
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.counts import read_counts
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import ArgumentError, OptionError, check_choice, warn
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.encoding import encode_both, encode_sortable
from fastcluster_metrics._labels.findings import FRACTIONAL, Findings
from fastcluster_metrics._metrics import information, pairs, set_matching
from fastcluster_metrics._metrics.information import AVERAGE_METHODS, AverageMethod
from fastcluster_metrics._metrics.small_sums import small_sums
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._results.contingency import Contingency
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.scored import ScoredTable
from fastcluster_metrics._table.small import rules_for_labels

_NAMES = "labels_true", "labels_pred"
_POLICIES = tuple(map(Policy, _NAMES))
_RULES = rules_for_labels(*_POLICIES)


def warn_of_fractions(findings: Findings) -> None:
    """scikit-learn scores them, with a warning."""
    for name in findings.fractional:
        warn(FRACTIONAL.format(name=name))


def _count(labels_true: Any, labels_pred: Any) -> tuple[Table, ScoredTable]:
    context = Context()
    true, pred = encode_both(labels_true, labels_pred, _NAMES, context, encode_sortable)
    for side in true, pred:
        if side.codes.ndim > 1:
            shape = side.codes.shape
            other = ", or use evaluate" if true.codes.shape == pred.codes.shape else ""
            raise ValueError(f"{side.name} must be 1-D, not {shape}. Use .ravel(){other}.")
    table = count(pair(true, pred, None, None, context), context)
    if table.findings.fractional:
        warn_of_fractions(table.findings)
    try:
        return table, ScoredTable.of(table, _POLICIES, context)
    except OptionError as error:
        raise error.in_function("evaluate") from None


def _sums(labels_true: Any, labels_pred: Any) -> TableSums:
    small = small_sums(labels_true, labels_pred, _RULES)
    return small or TableSums(_count(labels_true, labels_pred)[1])


def _sums_of_counts(contingency: Any) -> TableSums:
    if isinstance(contingency, Contingency):
        raise ArgumentError("contingency must be a matrix. Score a Contingency with evaluate.")
    table = Table(*read_counts(contingency, "contingency"))
    return TableSums(ScoredTable.of(table, _POLICIES, Context()))


def _non_negative(argument: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ArgumentError(f"{argument} must be a finite number, 0 or above, not {value!r}.")
    return float(value)


def rand_score(labels_true: Any, labels_pred: Any) -> float:
    """Compute the Rand index: the share of pairs of items on which the labellings agree.

    They agree on a pair if both put it in one cluster, or both separate it.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    float
        From 0 to 1, and symmetric. It is 1 for fewer than two items, and near 1 by chance when
        there are many clusters.

    See Also
    --------
    adjusted_rand_score : The same, corrected for chance.

    References
    ----------
    W. M. Rand (1971), "Objective criteria for the evaluation of clustering methods", Journal of the
    American Statistical Association 66.

    Examples
    --------
    >>> rand_score([0, 0, 1, 1], [0, 0, 0, 1])
    0.5
    """
    return float(pairs.rand(_sums(labels_true, labels_pred)))


def adjusted_rand_score(labels_true: Any, labels_pred: Any) -> float:
    """Compute the adjusted Rand index: the agreement on pairs of items, corrected for chance.

    ARI = (S - PQ/M) / ((P + Q)/2 - PQ/M), where of the M pairs of items, P share a true cluster, Q
    a predicted one, and S both.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    float
        From -0.5 to 1, and symmetric. It is near 0 for random labels, and 1 for identical
        partitions, including one cluster, all singletons and no items.

    See Also
    --------
    evaluate : Several metrics from one count, with weights, ids and noise.

    References
    ----------
    L. Hubert and P. Arabie (1985), "Comparing partitions", Journal of Classification 2.

    Examples
    --------
    >>> adjusted_rand_score([0, 0, 0, 1, 1, 1], [4, 4, 7, 8, 8, 9])
    0.375
    """
    return float(pairs.ari(_sums(labels_true, labels_pred)))


def fowlkes_mallows_score(labels_true: Any, labels_pred: Any) -> float:
    """Compute the Fowlkes-Mallows index: the geometric mean of pair precision and recall.

    It is S / sqrt(PQ), where P pairs of items share a true cluster, Q a predicted one, and S both.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    float
        From 0 to 1, and symmetric. It is 0 if either side is all singletons, even if both are.

    References
    ----------
    E. B. Fowlkes and C. L. Mallows (1983), "A method for comparing two hierarchical clusterings",
    Journal of the American Statistical Association 78.

    Examples
    --------
    >>> fowlkes_mallows_score([0, 0, 0, 0, 0], [0, 0, 1, 1, 1]) == 0.4**0.5
    True
    """
    return float(pairs.fowlkes_mallows(_sums(labels_true, labels_pred)))


def pair_confusion_matrix(labels_true: Any, labels_pred: Any) -> Integers:
    """Count the ordered pairs of items, by whether each labelling puts them in one cluster.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    numpy.ndarray of shape (2, 2)
        Row 1 has the pairs that the truth joins, and column 1 those that the prediction joins. The
        dtype is int64, or past three billion items Python's integers.

    References
    ----------
    L. Hubert and P. Arabie (1985), "Comparing partitions", Journal of Classification 2.

    Examples
    --------
    >>> pair_confusion_matrix([0, 0, 1], [0, 0, 0]).tolist()
    [[0, 4], [0, 2]]
    """
    both, split, merged, neither = counts = _sums(labels_true, labels_pred).pairs()
    unordered = [[neither, merged], [split, both]]
    # Past three billion items, only Python's integers hold the counts.
    ordered = [[2 * n_pairs for n_pairs in row] for row in unordered]
    return np.array(ordered, dtype=np.int64 if sum(counts) < 2**62 else object)


def mutual_info_score(labels_true: Any, labels_pred: Any, *, contingency: Any = None) -> float:
    """Compute the mutual information of two labellings, in nats.

    MI is the sum of (n/N) log(Nn/(ab)) over the cells, where a true cluster of size a and a
    predicted one of size b share n of the N items.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.
    contingency : array-like or SciPy sparse matrix, optional
        Whole counts, as `contingency_matrix` gives them. The labels are then ignored.

    Returns
    -------
    float
        From 0 to the smaller of the two entropies, and symmetric. Empty labels are an error.

    See Also
    --------
    normalized_mutual_info_score, adjusted_mutual_info_score : The same, on a fixed scale.

    References
    ----------
    N. X. Vinh, J. Epps and J. Bailey (2010), "Information theoretic measures for clusterings
    comparison", Journal of Machine Learning Research 11.

    Examples
    --------
    >>> round(mutual_info_score([0, 0, 1, 1], [1, 1, 0, 0]), 6)
    0.693147
    """
    if contingency is not None:
        sums = _sums_of_counts(contingency)
        return float(information.mi(sums)) if sums.n_items() else 0.0
    sums = _sums(labels_true, labels_pred)
    if not sums.n_items():
        raise ValueError("labels_true and labels_pred are empty. Pass at least one item.")
    return float(information.mi(sums))


def expected_mutual_information(contingency: Any, n_samples: int) -> float:
    """Compute the mean mutual information over all labellings with the same cluster sizes.

    Under such a shuffle, the number of items that two clusters share is hypergeometric.

    Parameters
    ----------
    contingency : array-like or SciPy sparse matrix
        Whole counts, of which only the sums of the rows and of the columns matter.
    n_samples : int
        The total of the counts. Any other number is an error.

    Returns
    -------
    float
        In nats, from 0 up. It is 0 if a side has one cluster, or there are no items.

    References
    ----------
    N. X. Vinh, J. Epps and J. Bailey (2010), "Information theoretic measures for clusterings
    comparison", Journal of Machine Learning Research 11.

    Examples
    --------
    >>> round(expected_mutual_information([[3, 1], [2, 4]], 10), 6)
    0.061231
    """
    sums = _sums_of_counts(contingency)
    if n_samples != sums.n_items():
        raise ValueError(
            f"n_samples is {n_samples!r}, but contingency counts {sums.n_items()} items. "
            "Pass the matrix's total."
        )
    return float(information.emi(sums)) if sums.n_items() else 0.0


def normalized_mutual_info_score(
    labels_true: Any, labels_pred: Any, *, average_method: AverageMethod = "arithmetic"
) -> float:
    """Compute the mutual information over the average of the two entropies.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How the two entropies are averaged.

    Returns
    -------
    float
        From 0 to 1, and symmetric. It is 1 for identical partitions, and otherwise 0 if a side has
        one cluster. It rises by chance with the number of clusters.

    See Also
    --------
    adjusted_mutual_info_score : The same, corrected for chance.

    References
    ----------
    N. X. Vinh, J. Epps and J. Bailey (2010), "Information theoretic measures for clusterings
    comparison", Journal of Machine Learning Research 11.

    Examples
    --------
    >>> round(normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 6)
    0.8
    """
    check_choice("average_method", average_method, AVERAGE_METHODS)
    return float(information.nmi(_sums(labels_true, labels_pred), average_method))


def adjusted_mutual_info_score(
    labels_true: Any, labels_pred: Any, *, average_method: AverageMethod = "arithmetic"
) -> float:
    """Compute the mutual information, corrected for chance.

    AMI = (MI - EMI) / (average entropy - EMI), where EMI is the `expected_mutual_information`.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How the two entropies are averaged.

    Returns
    -------
    float
        At most 1, and symmetric. It is near 0 for random labels, and negative for worse ones. It is
        1 for identical partitions, and otherwise 0 if a side is one cluster or all singletons.

    See Also
    --------
    evaluate : Several metrics from one count, with weights, ids and noise.

    References
    ----------
    N. X. Vinh, J. Epps and J. Bailey (2010), "Information theoretic measures for clusterings
    comparison", Journal of Machine Learning Research 11.

    Examples
    --------
    >>> round(adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 6)
    0.571429
    """
    check_choice("average_method", average_method, AVERAGE_METHODS)
    return float(information.ami(_sums(labels_true, labels_pred), average_method))


def homogeneity_score(labels_true: Any, labels_pred: Any) -> float:
    """Compute how far each predicted cluster holds only one true cluster.

    It is the mutual information over the entropy of the truth.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    float
        From 0 to 1, which means that no predicted cluster mixes true ones. It is 1 if the truth has
        one cluster.

    See Also
    --------
    completeness_score : The same, with the sides swapped.

    References
    ----------
    A. Rosenberg and J. Hirschberg (2007), "V-measure: a conditional entropy-based external cluster
    evaluation measure", EMNLP-CoNLL.

    Examples
    --------
    >>> homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    return float(information.explained(_sums(labels_true, labels_pred), TRUE))


def completeness_score(labels_true: Any, labels_pred: Any) -> float:
    """Compute how far each true cluster stays in one predicted cluster.

    It is the mutual information over the entropy of the prediction.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    float
        From 0 to 1, which means that no true cluster is split. It is 1 if the prediction has one
        cluster.

    See Also
    --------
    homogeneity_score : The same, with the sides swapped.

    References
    ----------
    A. Rosenberg and J. Hirschberg (2007), "V-measure: a conditional entropy-based external cluster
    evaluation measure", EMNLP-CoNLL.

    Examples
    --------
    >>> completeness_score([0, 0, 1, 2], [0, 0, 1, 1])
    1.0
    """
    return float(information.explained(_sums(labels_true, labels_pred), PRED))


def v_measure_score(labels_true: Any, labels_pred: Any, *, beta: float = 1.0) -> float:
    """Compute the weighted harmonic mean of homogeneity h and completeness c.

    V = (1 + beta) h c / (beta h + c). With beta = 1 it equals `normalized_mutual_info_score`.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.
    beta : float, default=1.0
        The weight of completeness. Above 1 it counts more than homogeneity.

    Returns
    -------
    float
        From 0 to 1. It is 1 for identical partitions, and 0 where h and c are both 0.

    References
    ----------
    A. Rosenberg and J. Hirschberg (2007), "V-measure: a conditional entropy-based external cluster
    evaluation measure", EMNLP-CoNLL.

    Examples
    --------
    >>> round(v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 6)
    0.8
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta)[2]


def homogeneity_completeness_v_measure(
    labels_true: Any, labels_pred: Any, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """Compute `homogeneity_score`, `completeness_score` and `v_measure_score` from one count.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.
    beta : float, default=1.0
        The weight of completeness. Above 1 it counts more than homogeneity.

    Returns
    -------
    homogeneity, completeness, v_measure : float
        Each from 0 to 1. All three are 1 for identical partitions, and for no items.

    References
    ----------
    A. Rosenberg and J. Hirschberg (2007), "V-measure: a conditional entropy-based external cluster
    evaluation measure", EMNLP-CoNLL.

    Examples
    --------
    >>> homogeneity_completeness_v_measure([0, 0, 1, 1], [0, 0, 0, 0])
    (0.0, 1.0, 0.0)
    """
    beta = _non_negative("beta", beta)
    sums = _sums(labels_true, labels_pred)
    return (
        information.explained(sums, TRUE),
        information.explained(sums, PRED),
        information.v_measure(sums, beta),
    )


def clustering_accuracy(labels_true: Any, labels_pred: Any) -> float:
    """Compute the share of items that are right under the best one-to-one matching of clusters.

    The sides may differ in their numbers of clusters. The surplus ones stay unmatched.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.

    Returns
    -------
    float
        From 0 to 1, and symmetric. It is 1 for identical partitions, and for no items.

    See Also
    --------
    best_match : The matching itself.

    References
    ----------
    H. W. Kuhn (1955), "The Hungarian method for the assignment problem", Naval Research Logistics
    Quarterly 2.

    Examples
    --------
    >>> clustering_accuracy([0, 0, 1, 1], ["b", "b", "b", "a"])
    0.75
    """
    sums = _sums(labels_true, labels_pred)
    return float(set_matching.acc(sums)) if sums.n_items() else 1.0


def contingency_matrix(
    labels_true: Any,
    labels_pred: Any,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: Any = np.int64,
) -> Any:
    """Count how many items each true cluster shares with each predicted one, as a matrix.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_items,)
        The true and the predicted label of each item, paired by position. No label may be null.
    eps : float, optional
        A number to add to every entry. It cannot be combined with `sparse`.
    sparse : bool, default=False
        Whether to return a sparse matrix.
    dtype : dtype, default=numpy.int64
        The type of the counts. One that is too narrow for them is an error.

    Returns
    -------
    numpy.ndarray or scipy.sparse.csr_matrix
        A row for each true cluster and a column for each predicted one, in the order of their
        labels. It is a ``csr_array`` if scikit-learn's ``sparse_interface`` is "sparray".

    See Also
    --------
    contingency : A sparse table that keeps the labels, and can be scored, added and saved.

    Examples
    --------
    >>> contingency_matrix(["a", "a", "b"], [7, 9, 9]).tolist()
    [[1, 1], [0, 1]]
    """
    if not isinstance(sparse, bool | np.bool_):
        raise ArgumentError(f"sparse must be True or False, not {sparse!r}.")
    if eps is not None:
        _non_negative("eps", eps)
        if sparse:
            raise ValueError("eps would fill every cell of a sparse matrix. Pass sparse=False.")
    table, scored = _count(labels_true, labels_pred)
    largest = scored.counts.max(initial=0)
    if np.issubdtype(dtype, np.integer) and largest > np.iinfo(dtype).max:
        raise ValueError(
            f"dtype {np.dtype(dtype)} cannot hold the count {largest:,}. Choose a wider one."
        )
    if sparse:
        return _sparse_type()(table.to_sparse(), dtype=dtype)
    matrix: Array = table.to_dense().astype(dtype, copy=False)
    return matrix if eps is None else matrix + eps


def _sparse_type() -> Any:
    """The type that scikit-learn is set to return. If it is not loaded, it has its default."""
    from scipy.sparse import csr_array, csr_matrix

    config = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
    return csr_array if config.get("sparse_interface") == "sparray" else csr_matrix
