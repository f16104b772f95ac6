"""Scoring each image, batch or donor by itself."""

import math
from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._registry import DEFAULT_METRICS
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._scoring.groups import score_groups
from fastcluster_metrics._scoring.pairs import pair_once
from fastcluster_metrics._scoring.request import label_request
from fastcluster_metrics._table.policy import UNSTATED, Noise, RunNoise, Unassigned


def evaluate_groups(
    true: Any,
    pred: Any,
    /,
    *,
    groups: Any = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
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
    """Score each group of items by itself, such as each image, batch or donor, from one count.

    Each row has what `evaluate` gives for that group alone, within 1e-12. The labels are loaded
    whole, unless they are in files with a column of groups.

    Parameters
    ----------
    true, pred : array-like, mapping or file
        A label for each item, as for `evaluate`. Without `groups`, each index of the first axis is
        a group: pass a stack of images, or a list of images of any sizes.
    groups : array-like, mapping or file, optional
        The group of each item, laid out as the labels are; or the group of each entry of a list,
        or of each index of an array's first axes, such as the patient of each image. A pair of
        Series, one with each side's index, matches an id within its group.
    metrics : str or iterable of str, default=("ari", "ami", "nmi", "acc")
        The names that `evaluate` lists, or "all".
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
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Leaderboard
        A row for each group, named by its label or index, in ascending order. A group with nothing
        to score has NaN, and its reason in `Leaderboard.errors`.

    Raises
    ------
    ValueError
        If an item has no group and is not dropped, or for the causes that `evaluate` has.

    Examples
    --------
    >>> true, pred = [0, 0, 1, 1, 0, 0, 1, 1], [5, 5, 6, 6, 6, 6, 5, 6]
    >>> board = evaluate_groups(true, pred, groups=list("aaaabbbb"))
    >>> board.names, board["acc"].tolist()
    (('a', 'b'), [1.0, 0.75])
    """
    request = label_request(metrics, average_method, base, noise_true, noise_pred, unassigned)
    context = Context(n_threads, progress)
    check_align(align)
    pair = pair_once(true, pred, sample_weight, groups, align, request.policies, context, "apart")
    grouped, key = pair.grouped(context), getattr(groups, "name", None)
    grouped.findings.warn()
    assert pair.group_names is not None
    rows = score_groups(request, grouped, pair.group_names, context)
    return request.board(
        rows, (key if isinstance(key, str) and key else "group",), shares_items=False
    )
