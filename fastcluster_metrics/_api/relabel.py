"""Giving a prediction the truth's labels."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.containers import computed
from fastcluster_metrics._labels.encoding import NAMES, encode_both, encode_weights
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._labels.values import Label, label_array
from fastcluster_metrics._metrics.per_cluster import partners
from fastcluster_metrics._scoring.pairs import loaded
from fastcluster_metrics._scoring.request import policies_of
from fastcluster_metrics._scoring.runs import uses_of
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned, Unstated


def relabel(
    true: Any,
    pred: Any,
    /,
    *,
    many_to_one: bool = False,
    unmatched: Label | Unstated | None = UNSTATED,
    noise_true: Noise = None,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    n_threads: int | None = None,
) -> Array:
    """Give each predicted cluster the label of its true partner.

    Parameters
    ----------
    true, pred : array-like, mapping or file
        A label for each item, as for `evaluate`. They are loaded whole.
    many_to_one : bool, default=False
        By default the partners are those of `best_match`, so the share of right labels is ``acc``.
        If true, each predicted cluster takes the true one that it shares most items with (the
        smallest, if several), and that share is ``purity``.
    unmatched : label or None, optional
        The label of a cluster that has no partner, and of an item that has no cluster. By default
        it is one that the truth lacks: -1, or "" among text, if that is free.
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
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.

    Returns
    -------
    numpy.ndarray
        A true label, or `unmatched`, for each item of `pred`, in its order and shape.

    Notes
    -----
    An item that is dropped for its unknown truth still gets its cluster's label, so a few labelled
    items can name the clusters of all.

    Examples
    --------
    >>> true, pred = ["cat", "cat", "cat", "dog"], [7, 7, 8, 9]
    >>> relabel(true, pred).tolist(), relabel(true, pred, many_to_one=True).tolist()
    (['cat', 'cat', '', 'dog'], ['cat', 'cat', 'cat', 'dog'])
    """
    policies, context = policies_of(noise_true, noise_pred, unassigned), Context(n_threads)
    check_align(align)
    given = loaded([true, pred], uses_of([true, pred], [sample_weight], policies, align, context))
    true, pred, weights = computed([*given, sample_weight])
    true, pred = encode_both(true, pred, NAMES, context)
    weights = None if weights is None else encode_weights(weights)
    table = count(pair(true, pred, weights, align, context), context)
    table.findings.warn()
    partner = partners(table, policies, many_to_one, context)
    positions, axis = by_position(pred, context)
    found: list[Any] = [None] * axis.has_nulls + list(map(partner.get, axis.labels.tolist()))
    if out := policies[PRED].positions(axis):  # As a cluster, the unassigned have one name.
        names = None, *policies[PRED].noise_labels
        name = next((partner[x] for x in names if x in partner), None)
        for position in out:
            found[position] = name
    known = by_position(true, context)[1].labels.tolist()  # with those of weight 0
    if policies[TRUE].rule == "cluster":  # True nulls may go by a noise label that no item has.
        known += policies[TRUE].noise_labels[:1]
    filler = _unused_label(known) if unmatched is UNSTATED else unmatched
    labels = np.array([filler if x is None else x for x in found], _dtype_of([*known, filler]))
    return labels.take(positions)


def _unused_label(labels: list[Label]) -> Label:
    candidates: Iterator[Label] = itertools.count(-1, -1)
    if labels and isinstance(first := labels[0], str | bytes):  # Numbers would come first.
        mark = "?" if isinstance(first, str) else b"?"
        candidates = (mark * length for length in itertools.count())
    elif label_array(labels).dtype == np.uint64:
        candidates = itertools.count(2**64 - 1, -1)
    taken = set(labels)
    return next(label for label in candidates if label not in taken)


def _dtype_of(labels: list[Any]) -> Any:
    """Integers or floats where those hold every label exactly, and otherwise objects."""
    labels = [x.item() if isinstance(x, np.generic) else x for x in labels]
    if not (dtype := label_array(labels).dtype).hasobject:
        return dtype
    are_floats = all(type(x) is float or (type(x) is int and abs(x) <= 2**53) for x in labels)
    return np.float64 if are_floats else object
