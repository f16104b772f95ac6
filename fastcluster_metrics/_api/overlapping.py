"""Scoring clusters that overlap."""

from collections.abc import Iterable
from typing import Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._covers.cover import Rule
from fastcluster_metrics._errors import AmbiguityError, check_choice, check_positive_integer
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.covers import Listed, ListedBy, count_if_by_item, listing_of
from fastcluster_metrics._labels.pairing import NAMES
from fastcluster_metrics._registry import DEFAULT_COVER_METRICS
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.request import Request, for_both_sides


def evaluate_overlapping(
    true: Any,
    pred: Any,
    /,
    *,
    metrics: str | Iterable[str] = DEFAULT_COVER_METRICS,
    unassigned: Rule | tuple[Rule, Rule] = "raise",
    n_items: int | None = None,
    listed_by: ListedBy | tuple[ListedBy, ListedBy] = None,
    n_threads: int | None = None,
    progress: bool = False,
) -> Scores:
    """Score a cover, whose clusters may overlap, against the true one.

    An empty cluster is ignored, a repeated one counts twice, and a member listed twice counts once.

    Parameters
    ----------
    true, pred : iterable of iterables, mapping of name to iterable, or sparse matrix
        The ids of each cluster's members. A SciPy matrix has a row for each item, whose id is the
        row's number, and a column of 0 and 1 for each cluster.
    metrics : str or iterable of str, default=("onmi", "omega", "average_f1")
        Some of those and "onmi_lfk", or "all".
    unassigned : {"raise", "keep", "drop"} or a pair of them, default="raise"
        How ids that a cover lacks count: they are refused, in no cluster there, or left out. A pair
        is for the ids that the truth lacks, and those that the prediction lacks. An empty row of a
        matrix is kept, unless the policy is "drop".
    n_items : int, optional
        The number of all items, where some are in neither cover. Dropped items are taken from it.
    listed_by : {"cluster", "item"} or a pair of them, optional
        Whether each entry is a cluster with its members, or an item with its clusters. By default
        it is a cluster, and a cover that looks otherwise is refused. A matrix always has a row for
        each item, and either value confirms that.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    Scores
        Each is 1 for equal covers. ``onmi`` is the overlapping NMI of McDaid and others, and
        ``onmi_lfk`` that of Lancichinetti and others. ``omega`` is 0 by chance, and is the ``ari``
        of partitions. ``average_f1`` is the mean of each cluster's best F1.

    Raises
    ------
    ValueError
        If a cover has no member, the two share no id, an id is null, an id in one cover only has no
        policy, `n_items` is too small, or a matrix holds other values than 0 and 1. Also if a cover
        looks like something else, such as each item's clusters, and `listed_by` is not given.

    Warns
    -----
    UserWarning
        At the start, if the work will take over about a minute of processor time.

    See Also
    --------
    from_clusters : Turn lists of members that do not overlap into labels for `evaluate`.

    Examples
    --------
    >>> true = [[0, 1, 2, 3], [3, 4, 5, 6], [6, 7, 8, 9]]
    >>> evaluate_overlapping(true, [[0, 1, 2], [2, 3, 4, 5, 6], [7, 8, 9], [0, 9]])
    onmi         0.494631
    omega        0.579439
    average_f1   0.800926
    10 items, coverage 1
    """
    request, context = Request.overlapping(metrics, unassigned), Context(n_threads, progress)
    if n_items is not None:
        check_positive_integer("n_items", n_items)
        n_items = int(n_items)
    covers, ways = (true, pred), for_both_sides("listed_by", listed_by)
    for way in filter(None, ways):
        check_choice("listed_by", way, ("cluster", "item"))
    listed = Listed.of(list(map(listing_of, covers, NAMES, ways)), context)
    for side, cover in enumerate(covers):
        if ways[side] is None:
            _check_not_by_item(listed, side, cover)
    return request.score_covers(listed, n_items, context)


def _check_not_by_item(listed: Listed, side: int, cover: Any) -> None:
    n_ids, has_keys = int(listed.is_listed[side].sum()), hasattr(cover, "keys")
    if not (n_clusters := count_if_by_item(listed.sides[side], n_ids, has_keys)):
        return
    cause = f"{NAMES[side]} would be {n_clusters:,} clusters of only {n_ids:,} ids."
    if library_of(cover) == "scipy":
        raise AmbiguityError(
            f"{cause} If it has a row for each cluster, pass its transpose.",
            {"If each of its columns is a cluster": {"listed_by": "cluster"}},
        )
    raise AmbiguityError(
        cause,
        {
            "If both covers give each item's clusters": {"listed_by": "item"},
            "If both give each cluster's members": {"listed_by": "cluster"},
            "If they differ, name the way of each: for example": {"listed_by": ("cluster", "item")},
        },
    )
