"""Giving a prediction the truth's labels."""

import itertools
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._labels.containers import computed
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._labels.pairing import NAMES, encode_both, encode_weights, pair
from fastcluster_metrics._labels.values import label_array
from fastcluster_metrics._metrics.per_cluster import partners
from fastcluster_metrics._table.cells import PRED, TRUE
from fastcluster_metrics._table.contingency import by_position
from fastcluster_metrics._table.policy import Noise, Unassigned

from .request import policies_of


def relabel(
    true: Any,
    pred: Any,
    /,
    *,
    many_to_one: bool = False,
    noise_true: Noise = None,
    noise_pred: Noise = None,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
) -> "np.ma.MaskedArray[Any, Any]":
    """Give each predicted cluster the label of its true partner.

    Parameters
    ----------
    true, pred : array-like or mapping
        A label for each item, as for `evaluate`. They are loaded whole.
    many_to_one : bool, default=False
        By default the partners are those of `best_match`, so the share of right labels is ``acc``.
        If true, each predicted cluster takes the true one that it shares most items with (the
        smallest, if several), and that share is ``purity``.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.

    Returns
    -------
    numpy.ma.MaskedArray
        A true label for each item of `pred`, in its order and shape. It is masked where a cluster
        has no partner, or an item no cluster. Under the mask is None, or among integers a number
        that is no true label.

    Notes
    -----
    NumPy's ``mean`` skips masked items, and they are all wrong. So the share of right labels is
    ``np.mean(result.filled() == true)``.

    An item that is dropped for its unknown truth still gets its cluster's label, so a few labelled
    items can name the clusters of all.

    Examples
    --------
    >>> true, pred = ["cat", "cat", "cat", "dog"], [7, 7, 8, 9]
    >>> relabel(true, pred).tolist(), relabel(true, pred, many_to_one=True).tolist()
    (['cat', 'cat', None, 'dog'], ['cat', 'cat', 'cat', 'dog'])
    """
    policies, context = policies_of(noise_true, noise_pred, unassigned), Context(n_threads)
    check_align(align)
    true, pred, weights = computed([true, pred, sample_weight])
    true, pred = encode_both(true, pred, NAMES, context)
    weights = None if weights is None else encode_weights(weights)
    table = count(pair(true, pred, weights, align, context), context)
    table._findings.warn()
    partner = partners(table, policies, many_to_one, context)
    positions, axis = by_position(pred, context)
    found: list[Any] = [None] * axis.has_nulls + list(map(partner.get, axis.labels.tolist()))
    if out := policies[PRED].positions(axis):  # They go by one name, if they are a cluster.
        names = None, *policies[PRED].noise_labels
        name = next((partner[x] for x in names if x in partner), None)
        for position in out:
            found[position] = name
    known = table.true_clusters
    if policies[TRUE].rule == "cluster":  # Its nulls may go by a noise label that no item has.
        known = label_array([*known.tolist(), *policies[TRUE].noise_labels[:1]])
    filler: Any = np.array(_no_label(known), known.dtype)  # NumPy takes a bare None for "?".
    labels = np.array([filler.item() if x is None else x for x in found], known.dtype)
    is_masked = np.array([label is None for label in found], bool)
    return np.ma.MaskedArray(labels.take(positions), is_masked.take(positions), fill_value=filler)


def _no_label(labels: Array) -> Any:
    """NumPy's functions often ignore a mask, so what lies under it must not be a true label."""
    if labels.dtype == object:
        return None
    taken, first = set(labels.tolist()), 2**64 - 1 if labels.dtype == np.uint64 else -1
    return next(number for number in itertools.count(first, -1) if number not in taken)
