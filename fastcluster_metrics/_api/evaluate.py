"""Counting and scoring one pair of labellings."""

import math
from collections.abc import Iterable, Iterator
from functools import wraps
from typing import Any, cast

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.dispatch import Mode, check_counting
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.per_cluster import partners
from fastcluster_metrics._metrics.sums import Function
from fastcluster_metrics._registry import DEFAULT_METRICS
from fastcluster_metrics._results.contingency import Contingency, unwrapped
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.pairs import count_labels
from fastcluster_metrics._scoring.request import (
    COUNTED_ALREADY,
    label_request,
    policies_of,
)
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned

from .accumulator import Accumulator, counted


def takes_a_table(function: Function) -> Function:
    """Tell a caller who passes labels how to make the table."""

    @wraps(function)
    def checked(*tables: Any, **options: Any) -> Any:
        tables = tuple(x.contingency() if isinstance(x, Accumulator) else x for x in tables)
        if tables and not isinstance(tables[0], Contingency):
            raise TypeError(
                f"{function.__name__} takes one Contingency, not a {type(tables[0]).__name__}. "
                f"Call {function.__name__}(contingency(true, pred))."
            )
        return function(*tables, **options)

    return cast(Function, checked)


def _count(true: Any, pred: Any, *options: Any) -> Table:
    is_counted = isinstance(true, Table | Contingency | Accumulator)
    if is_counted or (pred is None and not isinstance(true, Iterator)):
        raise TypeError(
            "Pass two labellings, true and pred, or one iterator of (true, pred) chunks, such as "
            "iter(loader). To be scored, an Accumulator or a Contingency may also stand alone, "
            "such as Contingency.from_counts(counts). Options are keyword-only."
        )
    table = count_labels(true, pred, *options)
    table.findings.warn()
    return table


def table_of(true: Any, pred: Any, weights: Any, *options: Any) -> Table:
    """The table that was passed, or else that of the labels."""
    true = counted(true)
    if not isinstance(true, Table) or pred is not None:
        return _count(true, pred, weights, *options)
    if weights is not None:
        raise ValueError(COUNTED_ALREADY)
    return true


def contingency(
    true: Any,
    pred: Any = None,
    /,
    *,
    sample_weight: Any = None,
    align: Align = None,
    mode: Mode = "auto",
    chunk_size: int | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Contingency:
    """Count how many items each true cluster shares with each predicted one.

    The table is sparse, and serves every metric. Items with a null label (None, NaN, NA or masked)
    are kept apart in it, and scoring decides how they count.

    Parameters
    ----------
    true, pred : array-like, mapping, iterator or file
        A label for each item: numbers, str or bytes. They may be sequences or columns of one
        length; arrays of one shape, in memory, stored or in Dask; mappings from id to label; paths
        or `Labels`; or iterators of chunks. `true` alone may be an iterator of (true, pred) chunks.
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    mode : {"auto", "batch", "stream"}, default="auto"
        "auto" streams what is not in memory, "batch" loads it, and "stream" always streams. The
        table is the same.
    chunk_size : int, optional
        About how many items to read at a time. Giving it makes "auto" stream.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Contingency
        The same table for any order of the items. No items give an empty one.

    Raises
    ------
    ValueError
        If the two sides differ in length, shape or index, a label is infinite, or two arrays look
        like one-hot rows, colour images, ids with labels, or a batch of instance masks.
    TypeError
        If a label is of another type, such as a date or a list.

    Warns
    -----
    UserWarning
        If one side repeats an id with the same label, or two xarrays seem to be in other units.

    See Also
    --------
    evaluate : Score the table, or the labels themselves.
    Accumulator : Count chunks as they arrive.

    Examples
    --------
    >>> contingency(["a", "a", "b"], [7, 9, 9]).to_dense().tolist()
    [[1, 1], [0, 1]]
    """
    check_counting(align, mode, chunk_size)
    context = Context(n_threads, progress)
    return Contingency(_count(true, pred, sample_weight, align, context, mode, chunk_size))


def evaluate(
    true: Any,
    pred: Any = None,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    mode: Mode = "auto",
    chunk_size: int | None = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Score a clustering against the truth, with every metric computed from one count.

    Parameters
    ----------
    true, pred : array-like, mapping, iterator or file
        A label for each item: numbers, str or bytes. They may be sequences or columns of one
        length; arrays of one shape, in memory, stored or in Dask; mappings from id to label; paths
        or `Labels`; or iterators of chunks. `true` alone may be an iterator of (true, pred) chunks,
        a `Contingency` or an `Accumulator`.
    metrics : str or iterable of str, default=("ari", "ami", "nmi", "acc")
        The names listed under Notes, or "all".
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    mode : {"auto", "batch", "stream"}, default="auto"
        "auto" streams what is not in memory, "batch" loads it, and "stream" always streams. The
        table is the same.
    chunk_size : int, optional
        About how many items to read at a time. Giving it makes "auto" stream.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Scores
        A mapping from each metric to its value, with `n_items`, `coverage` and `options`.

    Raises
    ------
    ValueError
        If no item is left to score, some are unassigned under the policy "raise", the two sides
        differ in length, shape or index, or a label is infinite. Also if the input looks like
        something else than a clustering, such as probabilities: the message says how to go on.
    TypeError
        If a label is of another type, such as a date or a list.

    Warns
    -----
    UserWarning
        If one side repeats an id with the same label, or two xarrays seem to be in other units.

    See Also
    --------
    evaluate_many : Score many runs against one truth.
    evaluate_internal : Judge a clustering that has no truth.

    Notes
    -----
    Higher is better, unless the list says otherwise. The manual's page on metrics has each
    definition, its range and its value at 0/0.

    From pairs of items
        ``rand``, ``ari`` (adjusted Rand index), ``fowlkes_mallows``, ``pair_precision``,
        ``pair_recall``, ``pair_f1``, ``pair_jaccard``, ``pair_correlation``,
        ``adjusted_fowlkes_mallows``, and ``adapted_rand_error``, where lower is better
    From information
        ``mi``, ``nmi`` (normalised), ``ami`` (adjusted for chance), ``homogeneity``,
        ``completeness``, ``v_measure``, ``reduced_nmi``
    From information, where lower is better
        ``vi`` (variation of information), its parts ``vi_split`` and ``vi_merge``, and the
        normalised distances ``nvi`` and ``nid``
    From information, and ranking nothing
        ``entropy_true``, ``entropy_pred``, ``emi`` (the MI expected by chance)
    From the overlaps of clusters
        ``purity``, ``inverse_purity``, ``bcubed_precision``, ``bcubed_recall``, ``bcubed_f1``,
        ``cluster_precision``, ``cluster_recall``, ``cluster_f1``, ``element_centric``, ``best_iou``
    From the best one-to-one matching of clusters
        ``acc`` (accuracy), ``nca`` (normalised clustering accuracy), ``psi`` (pair sets index),
        ``npa`` (normalised pivoted accuracy), ``matched_iou``
    The numbers of clusters, which rank nothing
        ``n_true_clusters``, ``n_pred_clusters``

    Examples
    --------
    >>> evaluate([0, 0, 1, 1], ["a", "a", "a", "b"])["acc"]
    0.75

    Mappings join by id, and here the prediction lacks one:

    >>> true, pred = {"a": 0, "b": 0, "c": 1, "d": 1}, {"c": 7, "a": 5, "b": 5}
    >>> evaluate(true, pred, metrics=["ari", "purity"], unassigned="singletons")
    ari      0.571429
    purity   1.000000
    4 items, coverage 0.75
    ids only in the truth: 1; only in the run: 0
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    context = Context(n_threads, progress)
    is_plain = sample_weight is None and align is None and chunk_size is None and mode == "auto"
    if is_plain and not progress and (scores := request.score_small(true, pred, context)):
        return scores
    check_counting(align, mode, chunk_size)
    table = table_of(true, pred, sample_weight, align, context, mode, chunk_size, request.policies)
    return request.score(table, context)


@takes_a_table
def best_match(
    table: Contingency,
    /,
    *,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    n_threads: int | None = None,
) -> dict[Label | None, Label | None]:
    """Find the one-to-one matching of clusters behind ``acc``, which has most items right.

    Parameters
    ----------
    table : Contingency
        The result of `contingency`.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.

    Returns
    -------
    dict
        From predicted label to true label. Every cluster on the side that has fewer gets a partner,
        if need be one that it shares no item with.

    Notes
    -----
    Unassigned items scored as a "cluster" go by a noise label, or else None. As "singletons"
    they have no label, so their pairs are left out.

    References
    ----------
    H. W. Kuhn (1955), "The Hungarian method for the assignment problem", Naval Research Logistics
    Quarterly 2.

    Examples
    --------
    >>> best_match(contingency(["cat", "cat", "dog"], [1, 1, 0]))
    {0: 'dog', 1: 'cat'}
    """
    policies = policies_of(noise_true, noise_pred, unassigned)
    return partners(unwrapped(table), policies, False, Context(n_threads))
