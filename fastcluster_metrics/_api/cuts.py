"""Scoring every cut of a hierarchy, and every threshold of scored pairs."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._io.handle import Use
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels import trees
from fastcluster_metrics._labels.containers import as_array, computed, library_of
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_align, ids_of
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._scoring.cuts import count_by_leaf, score_cuts
from fastcluster_metrics._scoring.pairs import loaded
from fastcluster_metrics._scoring.request import (
    COUNTED_ALREADY,
    Request,
    label_request,
    nothing_to_score,
)
from fastcluster_metrics._table.hierarchy import Hierarchy
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned

from .accumulator import counted

DEFAULT_CUT_METRICS = ("ari", "ami", "nmi")


def evaluate_cuts(
    true: Any,
    tree: Any,
    /,
    *,
    at: int | Iterable[int] | None = None,
    metrics: str | Iterable[str] = DEFAULT_CUT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score every cut of a hierarchy, in nearly linear time whatever its shape.

    Each row has what `evaluate` gives for that cut, within 1e-10.

    Parameters
    ----------
    true : array-like, file or Contingency
        The true label of each leaf. Or a table whose predicted clusters are the leaves, as
        fragments are in an agglomeration: leaf i is then ``pred_clusters[i]``.
    tree : array-like of shape (n_leaves - 1, 4) or (n_merges, 2)
        A SciPy linkage matrix, the ``children_`` of scikit-learn's agglomerative clustering, or
        igraph's ``merges``. Cut k is the state after n_leaves - k rows. Heights are not read.
    at : int or iterable of int, optional
        Only the cuts with these numbers of clusters, in this order.
    metrics : str or iterable of str, default=("ari", "ami", "nmi")
        The names that `evaluate` lists, or "all". Those from a matching need `at`, as do
        ``best_iou`` and ``reduced_nmi``.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
        The predicted side is that of a table, and its unassigned items take part in no merge.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"position"}, optional
        Pair a Series of labels and one of weights in order, though their indexes differ.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each cut, named by its number of clusters, from 1 up, or from the number of a
        forest's roots. That number includes clusters whose items are all dropped, and
        ``n_pred_clusters`` does not.

    Raises
    ------
    ValueError
        If the tree is malformed or has another number of leaves, or for the causes that `evaluate`
        has.

    See Also
    --------
    evaluate_thresholds : The same for scored pairs.

    Examples
    --------
    >>> board = evaluate_cuts(["a", "a", "b", "b"], [[0, 1], [2, 3], [4, 5]])
    >>> board.best("ari"), board["ari"].round(3).tolist()
    (2, [0.0, 1.0, 0.571, 0.0])
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    context = Context(n_threads, progress)
    true, weights = _checked(true, sample_weight, at, align, request, context)
    if isinstance(true, Table):
        n_leaves, noun = (
            len(true.ordered()[2].labels),
            "predicted clusters that have items in the table",
        )
        table, leaves = true, np.arange(n_leaves)
    else:
        if asks_for_join(ids_of(true), align):
            raise ArgumentError(
                "A tree's leaves have no ids. Give a true label for each, in order. If true is in "
                "that order, pass align='position'."
            )
        labelling = _flat(true, context)
        n_leaves, noun = len(labelling.codes), "items of true"
        table, leaves = count_by_leaf(labelling, None, weights, align, context)
    if not table.n_items:
        raise nothing_to_score(0)
    children = trees.read_tree(tree, n_leaves, noun)
    n_roots = n_leaves - len(children)
    names = (
        np.arange(n_roots, n_leaves + 1) if at is None else _wanted(at, Integral, "whole numbers")
    )
    if at is not None and not n_roots <= names.min() <= names.max() <= n_leaves:
        raise ValueError(
            f"at must be numbers of clusters, from {n_roots} to {n_leaves}, not {at!r:.100}."
        )
    cuts = range(len(children) + 1)[::-1] if at is None else n_leaves - names
    hierarchy = Hierarchy(table, leaves, children, n_leaves, request.policies, context)
    return score_cuts(request, hierarchy, cuts, names, "n_clusters")


def evaluate_thresholds(
    true: Any,
    pairs: Any,
    similarities: Any,
    /,
    *,
    at: float | Iterable[float] | None = None,
    metrics: str | Iterable[str] = DEFAULT_CUT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Leaderboard:
    """Score every threshold of scored pairs, as in entity resolution, in nearly linear time.

    At a threshold, the clusters are the connected components of the pairs that are at least that
    similar. Each row has what `evaluate` gives for those, within 1e-10.

    Parameters
    ----------
    true : array-like, mapping, file or Contingency
        The true label of every item, whether or not it is in a pair. Or a table whose predicted
        clusters are what the pairs link.
    pairs : array-like or DataFrame of shape (n_pairs, 2)
        Ids, if `true` is a mapping or a pandas Series; predicted labels, if it is a table; and
        otherwise positions. A pair may be repeated, or link an item with itself.
    similarities : array-like of shape (n_pairs,)
        Higher for pairs that are more alike. For distances, pass their negatives.
    at : float or iterable of float, optional
        Only these thresholds, in this order. Each is compared in the precision of `similarities`.
    metrics : str or iterable of str, default=("ari", "ami", "nmi")
        The names that `evaluate` lists, or "all". Those from a matching need `at`, as do
        ``best_iou`` and ``reduced_nmi``.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
        The predicted side is that of a table, and its unassigned items take part in no merge.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "position" reads `pairs` as positions even if `true` has ids. "id" joins a Series of
        weights by its index, which must otherwise equal that of `true`.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each distinct similarity, named by it, from the lowest up.

    Raises
    ------
    ValueError
        If a similarity is NaN, a pair has an item that `true` lacks, or for the causes that
        `evaluate` has.

    See Also
    --------
    evaluate_cuts : The same for a hierarchy.

    Examples
    --------
    >>> true = {"a": 0, "b": 0, "c": 1, "d": 1}
    >>> pairs = [("a", "b"), ("b", "c"), ("c", "d")]
    >>> evaluate_thresholds(true, pairs, [0.9, 0.2, 0.8], metrics="pair_f1").best("pair_f1")
    0.8
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    context = Context(n_threads, progress)
    true, weights = _checked(true, sample_weight, at, align, request, context)
    pairs, similarities = computed([pairs, similarities])
    if isinstance(true, Table):
        missing, table = "not among the table's pred_clusters.", true
        ends, leaves, n_leaves = trees.pairs_by_id(
            pairs, true.ordered()[2].labels, missing, context
        )
    else:
        labelling, numbers = _flat(true, context), None
        if align == "position" or labelling.ids is None or library_of(labelling.ids) == "xarray":
            n_leaves = len(labelling.codes)
            ends = trees.pairs_by_position(pairs, n_leaves)
        else:
            ends, numbers, n_leaves = trees.pairs_by_id(pairs, labelling.ids, _UNKNOWN, context)
        table, leaves = count_by_leaf(labelling, numbers, weights, align, context)
    trees.check_same_rows(pairs, similarities)
    values = trees.read_similarities(similarities, len(ends))
    order = pool.interruptibly(values.argsort, len(values))
    values = values.take(order)
    if at is not None:
        names = _wanted(at, Real, "numbers")
        with np.errstate(over="ignore"):
            limits = names.astype(values.dtype) if values.dtype.kind == "f" else names
    elif len(values):
        names = limits = values[np.append(True, values[1:] != values[:-1])]
    else:
        raise ValueError("pairs is empty, so there is no threshold. Pass at= to score it anyway.")
    children, causes = trees.single_linkage(ends, order[::-1], n_leaves)
    cuts = causes.searchsorted(len(values) - values.searchsorted(limits))
    hierarchy = Hierarchy(table, leaves, children, n_leaves, request.policies, context)
    return score_cuts(request, hierarchy, cuts, names, "threshold")


_UNKNOWN = (
    "no id of true. If its truth is unknown, give it a null label and pass unassigned='drop'. If "
    "the pairs hold positions, pass align='position'."
)


def _checked(
    true: Any, weights: Any, at: Any, align: Align, request: Request, context: Context
) -> list[Any]:
    """The truth and the weights in memory, once the options are known to suit them."""
    check_align(align)
    if at is None and (slow := [x for x in request.metrics if METRICS[x].needs != "sums"]):
        raise ArgumentError(
            f"{', '.join(slow)} must be computed for each cut anew. Choose the "
            "cuts with at=, or choose other metrics."
        )
    true = counted(true)
    if isinstance(true, Table) and weights is not None:
        raise ValueError(COUNTED_ALREADY)
    if not isinstance(true, Table) and request.policies[PRED].noise is not None:
        raise ArgumentError("noise_pred names leaves of a table, but true is not a Contingency.")
    (true,) = loaded([true], [Use(context, align, request.policies[TRUE])])
    return computed([true, weights])


def _flat(true: Any, context: Context) -> Labelling:
    labelling = encode(true, "true", context)
    if len(shape := labelling.codes.shape) != 1:
        raise ValueError(
            f"true must be 1-D, not {shape}. Use .ravel(), in the order of the leaves."
        )
    return labelling


def _wanted(at: Any, kind: type, noun: str) -> Array:
    """The distinct values, in their order."""
    values = as_array(at).tolist() if hasattr(at, "__array__") else at
    values = list(values) if isinstance(values, Iterable) else [values]
    if not values or not all(
        isinstance(x, kind) and type(x) is not bool and x == x for x in values
    ):
        raise ArgumentError(f"at must be one or more {noun}, not {at!r:.100}.")
    return np.array(list(dict.fromkeys(values)))
